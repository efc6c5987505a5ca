"""The figures as tables of text, which the terminal and the page share."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from gazeward_trainer.datasets.pairing import grouped
from gazeward_trainer.evaluation.groups import MIN_GROUP, GroupResult
from gazeward_trainer.evaluation.model.streams import StreamResult
from gazeward_trainer.evaluation.model.windows import PairedTest, WindowResult
from gazeward_trainer.evaluation.papers.holland import FUSED, HollandResult
from gazeward_trainer.evaluation.papers.rigas import FUSIONS, RigasResult
from gazeward_trainer.evaluation.results import Figures
from gazeward_trainer.evaluation.statistics import Anova, Spread
from gazeward_trainer.evaluation.tiers import TierResult

NO_FIGURE = "-"
_FIGURE_NAMES = {"eer": "EER", "rank1": "Rank-1", "d_prime": "d′"}  # noqa: RUF001
_STREAM_KINDS = {"impostors": ": owners and impostors", "controls": ": takeovers and controls"}
_LAB_FIGURES = (
    "owners",
    "owners_verified_share",
    "median_time_to_verify_s",
    "impostors",
    "impostors_ever_verified_share",
)


class Table(NamedTuple):
    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # how many columns hold words; numbers follow


def number(value: float | None, digits: int = 2) -> str:
    return NO_FIGURE if value is None or math.isnan(value) else f"{value:.{digits}f}"


def percent(fraction: float, digits: int = 1) -> str:
    return number(100 * fraction, digits)


def _with_sd(spread: Spread) -> str:
    sd = "" if math.isnan(spread.sd) else f" ({percent(spread.sd)})"
    return percent(spread.mean) + sd


def _interval(ci95: tuple[float, float]) -> str:
    return NO_FIGURE if math.isnan(ci95[0]) else f"{percent(ci95[0])} to {percent(ci95[1])}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 3)


def overview(figures: Figures) -> str:
    if figures.given:
        return f"Scores of {figures.people} people, from {len(figures.given)} matcher(s)."
    text = f"{figures.recordings} recordings of {figures.people} people"
    text += f", {len(figures.skipped)} skipped."
    if figures.too_few_events:
        text += f" {len(figures.too_few_events)} hold too few events, and take the lowest score."
    if figures.model and not figures.model.people_left_out:
        text += " The model was fitted on none of these people."
    elif figures.model:
        text += (
            f" The model was fitted on {figures.model.people_left_out} of these people, who are"
            f" left out of its benchmarks; {figures.model.people_unseen} remain."
        )
    if figures.model and (colleagues := figures.settings.site_people):
        text += f" In each data set, {colleagues} people calibrate it instead of being tested."
    return text


def rigas_table(result: RigasResult, intervals: bool = False) -> Table:
    def cell(spread: Spread) -> str:
        return _interval(spread.ci95) if intervals else _with_sd(spread)

    title = f"CEM-B on {result.setting}: {result.people} people, galleries of {result.people // 2}"
    return Table(
        "95% intervals of those means" if intervals else f"{title}; % (SD)",
        ["Case", *(f"{figure} {name.upper()}" for figure in ("EER", "Rank-1") for name in FUSIONS)],
        [
            [case, *(cell(a.eer) for a in row.values()), *(cell(a.rank1) for a in row.values())]
            for case, row in result.accuracy.items()
        ],
    )


def anova_table(anovas: Iterable[Anova]) -> Table:
    rows = [
        [
            _FIGURE_NAMES.get(a.figure, a.figure),
            a.across,
            f"{a.df[0]}, {a.df[1]}",
            number(a.f),
            p_value(a.p),
        ]
        for a in anovas
    ]
    return Table("One-way ANOVAs", ["Figure", "Across", "df", "F", "p"], rows, labels=2)


def holland_summary(results: Iterable[HollandResult]) -> Table:
    rows = []
    for result in results:
        fused = result.features[FUSED]
        eer, rank1 = fused.accuracy.eer, fused.accuracy.rank1
        figures = [_with_sd(eer), _interval(eer.ci95), _with_sd(rank1), number(fused.d_prime.mean)]
        rows.append([str(result.setting), str(result.people), *figures])
    head = [
        "Data",
        "People",
        "EER % (SD)",
        "95% interval",
        "Rank-1 % (SD)",
        _FIGURE_NAMES["d_prime"],
    ]
    return Table("CEM-P, 14 features fused", head, rows)


def holland_table(result: HollandResult) -> Table:
    head = ["Feature", "Weight", _FIGURE_NAMES["d_prime"], "EER % (SD)", "Rank-1 % (SD)"]
    return Table(
        "Each feature. Entropy is in bits, and each p is the highest of any split",
        [*head, "Entropy", "p uniform", "p normal", "p runs"],
        [
            [
                name,
                number(feature.weight.mean if feature.weight else None, 0),
                number(feature.d_prime.mean),
                _with_sd(feature.accuracy.eer),
                _with_sd(feature.accuracy.rank1),
                number(feature.entropy_bits.mean),
                *map(p_value, feature.highest_p.values()),
            ]
            for name, feature in result.features.items()
        ],
    )


def group_tables(title: str, groups: Sequence[GroupResult]) -> list[Table]:
    """One table, or none if there are no groups."""
    rows = [[g.group, str(g.people), percent(g.eer), percent(g.rank1)] for g in groups]
    title = f"{title}, by group of {MIN_GROUP} or more"
    return [Table(title, ["Group", "People", "EER %", "Rank-1 %"], rows)] if rows else []


def length_name(seconds: float | None) -> str:
    return "as given" if seconds is None else f"{seconds:g} s"


def window_summaries(results: Sequence[WindowResult]) -> Iterator[Table]:
    """The EER and then Rank-1, with a column for each length of window."""
    lengths_s = list(dict.fromkeys(e.seconds for result in results for e in result.lengths))
    head = ["Data", "Matcher", "People", *map(length_name, lengths_s)]
    for figure in ("eer", "rank1") if results else ():
        rows = []
        for result in chain(*grouped(results, lambda result: result.setting).values()):
            rates = {length.seconds: getattr(length, figure) for length in result.lengths}
            cells = [percent(rates.get(seconds, math.nan)) for seconds in lengths_s]
            rows.append([str(result.setting), result.matcher, str(result.people), *cells])
        yield Table(f"The model on windows; {_FIGURE_NAMES[figure]} %", head, rows, labels=2)


def paired_tables(tests: Sequence[PairedTest]) -> Iterator[Table]:
    head = ["Window", "Matcher", "Against", "Difference", "95% interval", "p"]
    for setting, own in grouped(tests, lambda test: test.setting).items():
        rows = [
            [
                *(length_name(each.seconds), each.matcher, each.against),
                *(percent(each.eer_difference), _interval(each.ci95), number(each.p, 3)),
            ]
            for each in own
        ]
        title = f"Paired by person, {str(setting).rstrip(', ')}: EER in points; below 0 is better"
        yield Table(title, head, rows, labels=3)


def window_table(results: Sequence[WindowResult]) -> Table:
    """One setting's figures, with a row for each length of window and matcher."""
    first = results[0]
    fars = [far for far, frr in first.lengths[0].frr_at_far.items() if not math.isnan(frr)]
    title = f"{first.people} people against {first.gallery} enrolments"
    if not math.isnan(first.failure_to_enrol):
        title += f", with a failure to enrol of {percent(first.failure_to_enrol)}%"
    return Table(
        f"{title}; rates in %",
        [
            *("Window", "Matcher", "Genuine", "Impostor", "EER", "95% interval", "Rank-1"),
            *(f"FRR at FAR {100 * float(far):g}%" for far in fars),
            *("Cllr", "Least Cllr", "Not acquired"),
        ],
        [
            [
                *(length_name(length.seconds), result.matcher),
                *(f"{length.genuine:,}", f"{length.impostor:,}"),
                *(percent(length.eer), _interval(length.eer_ci95), percent(length.rank1)),
                *(percent(length.frr_at_far[far]) for far in fars),
                *(number(length.cllr), number(length.min_cllr), percent(length.failure_to_acquire)),
            ]
            for lengths in zip(*(result.lengths for result in results), strict=True)
            for result, length in zip(results, lengths, strict=True)
        ],
        labels=2,
    )


def tier_table(results: Sequence[TierResult]) -> Table:
    """One setting's figures, with a row for each tier."""
    people = {result.matcher: result.people for result in results}
    rows = []
    for tier, own in grouped(results, lambda result: str(result.tier)).items():
        rows.append([tier])
        for each in (result.accuracy for result in own):
            rows[-1] += [
                percent(each.eer.mean),
                percent(each.rank1.mean),
                percent(each.unscored, 0),
            ]
    who = ", ".join(f"{matcher} on {count} people" for matcher, count in people.items())
    head = [name for matcher in people for name in (f"{matcher} EER", "Rank-1", "Unscored")]
    return Table(f"Tiers of {results[0].setting}: {who}; %", ["Tier", *head], rows)


def liveness_table(figures: Mapping[str, Any]) -> Table:
    kinds = {
        "real_called_fake": "Real, called artificial",
        "fake_called_real": "Artificial, called real",
        "unseen_generator": "The same, generator left out of the fit",
        "unseen_dataset": "Real, called artificial, data set left out of the fit",
    }
    rows = [
        [kind, source, percent(share)]
        for key, kind in kinds.items()
        for source, share in figures[key].items()
    ]
    title = (
        f"SVM liveness, leaving out each of {figures['people']} people:"
        f" {percent(figures['accuracy'])}% correct"
    )
    return Table(title, ["Error", "Recordings", "%"], rows, labels=2)


def stream_tables(result: StreamResult, study: str = "Streams") -> Iterator[Table]:
    """A table for each set of scenarios that share their figures."""
    title = f"{study} of {result.dataset}, {result.interval}, {result.matcher}"
    for names in dict.fromkeys(map(tuple, result.scenarios.values())):
        own = {key: found for key, found in result.scenarios.items() if tuple(found) == names}
        rows = [_stream_row(name, [found[name] for found in own.values()]) for name in names]
        kind = "".join(words for name, words in _STREAM_KINDS.items() if name in names)
        yield Table(title + kind, ["", *own], rows)


def lab_tables(figures: Figures) -> Iterator[Table]:
    """For each matcher and scenario, a row for each data set, and their mean."""
    head = ["", "Owners", "Verified, %", "Median time, s", "Impostors", "Verified, %"]
    for matcher, means in figures.over_labs.items():
        for scenario, mean in means.items():
            rows = [
                [
                    f"{each.dataset}, {each.interval}",
                    *(
                        _stream_row(name, [each.scenarios[scenario][name]])[1]
                        for name in _LAB_FIGURES
                    ),
                ]
                for each in figures.labs
                if each.matcher == matcher
            ]
            owners, impostors, most = (_stream_row(n, [value])[1] for n, value in mean.items())
            rows += [["Mean", "", owners, "", "", impostors], ["Worst", "", "", "", "", most]]
            yield Table(f"Labs, {matcher}: {scenario}", head, rows)


def _stream_row(name: str, values: Sequence[float | None]) -> list[str]:
    """A row's label and cells. The unit is read from the end of the figure's name."""
    if name.endswith("_share"):
        label = f"{name.removesuffix('_share')}, %"
        cells = [NO_FIGURE if value is None else percent(value) for value in values]
    else:
        label = re.sub("_(s|people)$", r", \1", name)
        label += ", streams" if name in ("owners", "impostors") else ""
        cells = [str(value) if isinstance(value, int) else number(value, 1) for value in values]
    return [label.replace("_", " ").capitalize(), *cells]
