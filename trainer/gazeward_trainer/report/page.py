"""The full report: one HTML page that needs no other file."""

import base64
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import jinja2
import msgspec

from gazeward_trainer.datasets.pairing import grouped
from gazeward_trainer.evaluation.results import Evaluation, Figures
from gazeward_trainer.report import det, plots, tables
from gazeward_trainer.report.plots import Plot
from gazeward_trainer.report.tables import Table, number, p_value, percent


class Heading(NamedTuple):
    heading: str


_Part: TypeAlias = Heading | Table | Plot | str
Sections: TypeAlias = dict[str, list[_Part]]  # by study


def sections_of(evaluation: Evaluation) -> Sections:
    figures = evaluation.figures
    sections = {
        "rigas": _rigas(evaluation),
        "holland": _holland(figures),
        "windows": _windows(figures),
        "streams": (table for each in figures.streams for table in tables.stream_tables(each)),
        "labs": tables.lab_tables(figures),
        "sittings": map(tables.sitting_table, figures.sittings),
        "tiers": _tiers(figures),
        "liveness": map(tables.liveness_table, [figures.liveness] if figures.liveness else []),
    }
    return {study: found for study, parts in sections.items() if (found := list(parts))}


def as_html(figures: Figures, sections: Sections) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gazeward_trainer.report", ""), autoescape=True
    )
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return templates.get_template("page.html").render(
        figures=figures,
        overview=tables.overview(figures),
        settings=msgspec.json.encode(figures.settings, enc_hook=str).decode(),
        sections=sections,
    )


def _rigas(evaluation: Evaluation) -> Iterator[_Part]:
    fusion = evaluation.figures.settings.core.fusion.upper()
    for result in evaluation.figures.rigas:
        yield Heading(str(result.setting))
        yield tables.rigas_table(result)
        before, after = (result.accuracy[case]["sm"].eer.mean for case in ("C1", "C4"))
        change = f", a change of {(after - before) / before:+.0%}" if before else ""
        yield (
            f"Under SM, vigor and acceleration take the EER from {percent(before)}% to"
            f" {percent(after)}%{change}. The main sequence's mean b is"
            f" {result.b_avg_deg[0]:.1f}° across and {result.b_avg_deg[1]:.1f}° vertically."
            f" {percent(result.accuracy['C4']['sm'].unscored)}% of genuine pairs held too few"
            " events to score."
        )
        yield tables.rigas_table(result, intervals=True)
        yield plots.rigas_bars(result)
        yield plots.roc_and_cmc(result.curves, "Vertically averaged ROC, and CMC, under SM.")
        yield det.of_splits(result.curves)
        yield tables.anova_table(result.anovas)
        yield from tables.group_tables(f"C4 under {fusion}", result.groups)
        if people := evaluation.saccades[result.setting]:
            yield plots.main_sequences(people)
            yield plots.acceleration_profiles(people)


def _holland(figures: Figures) -> Iterator[_Part]:
    if effects := figures.holland_effects:
        yield tables.holland_summary(figures.holland)
        yield tables.anova_table(effects.anovas)
        yield (
            f"A feature's entropy and its d-prime correlate at r ="
            f" {number(effects.entropy_d_prime_r)} (p: {p_value(effects.entropy_d_prime_p)})."
        )
    for result in figures.holland:
        yield Heading(str(result.setting))
        yield tables.holland_table(result)
        yield plots.holland_scores(result)
        yield det.of_splits({"CEM-P": result.curves})
        yield from tables.group_tables("The fusion", result.groups)


def _windows(figures: Figures) -> Iterator[_Part]:
    if figures.windows:
        yield tables.window_summary(figures.windows)
    for setting, results in grouped(figures.windows, lambda result: result.setting).items():
        yield Heading(str(setting))
        yield tables.window_table(results)
        yield det.of_windows(results)
        for result in results:
            yield plots.window_curves(result)
            yield from tables.group_tables(f"{result.matcher}: the longest window", result.groups)


def _tiers(figures: Figures) -> Iterator[_Part]:
    for results in tables.tiers_by_setting(figures):
        yield Heading(str(results[0].setting))
        yield tables.tier_table(results)
        for matcher in dict.fromkeys(result.matcher for result in results):
            yield plots.tier_curves([result for result in results if result.matcher == matcher])
