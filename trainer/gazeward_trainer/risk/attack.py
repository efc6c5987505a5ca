"""Picking people out of a line-up: each piece of gaze goes to whoever's known recording fits best.

Nothing is refused for its quality here, since an attacker would refuse nothing.
"""

import random
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from gazeward_agent import registry
from gazeward_agent.matchers.base import Matcher
from gazeward_agent.matchers.extraction import Extracted, extract, extractors_of
from gazeward_agent.model import Model, load_model
from gazeward_agent.scoring.scorer import Scorer, window_edges_ms
from gazeward_agent.settings import CoreSettings
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.alterations import Alteration
from gazeward_trainer.datasets.pairing import Block, grouped, in_order, window_conditions
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.model.held_out import lab_among, unseen
from gazeward_trainer.metrics import lowest_for_nan
from gazeward_trainer.risk.remedies import AS_RECORDED, remedies_for

LENGTHS_S = (5.0, 20.0, None)  # None is the whole recording
LEAST_PEOPLE, MOST_PEOPLE = 4, 100
LONGEST_S = 600.0  # of one recording's samples
_MOST_WINDOWS = 8  # of one length, spread over a recording
_USUAL = CoreSettings()

_Windows = dict[float | None, list[tuple[float, float]]]  # their spans in ms, by length


class Rate(msgspec.Struct, frozen=True):
    """How often the right person came first. Each person counts once, however long they looked."""

    remedy: str
    seconds: float | None
    rate: float | None  # None if most of the gaze could not be scored, which shows no safety
    ci95: tuple[float, float] | None
    matcher: str  # the one that did best
    unscored: float  # the share of pieces with nothing to score; each counts as a guess


class LineUp(msgspec.Struct, frozen=True):
    dataset: str
    people: int  # in the data set
    known: int  # those in the line-up, so that chance is one in this many
    tested: int
    interval: str | None  # between the known and the tested recording; None for halves of one
    rates: list[Rate]


class Risk(msgspec.Struct, frozen=True):
    """What risk.json holds. Rates are fractions."""

    gazeward_version: str
    line_ups: list[LineUp]  # one for each data set or site
    notes: list[str]
    skipped: dict[str, str]  # each bad recording, and what is wrong with it


class _Side(NamedTuple):
    """The gaze that is known to be a person's, or the gaze that is tested."""

    gaze: Extracted
    windows: _Windows


def assess_risk(
    entries: Sequence[Entry], core: CoreSettings = _USUAL, workers: Workers | None = None
) -> Risk:
    model, risk = load_model(core.model), Risk(version("gazeward"), [], [], {})
    labelled = [entry for entry in entries if not entry.is_guessed]
    for dataset, own in grouped(labelled, lambda entry: entry.dataset).items():
        new = unseen(own, set(model.manifest.fitted_on))
        if seen := len(_people(own)) - len(_people(new)):
            risk.notes.append(
                f"{seen} people of {dataset} are left out, because the model was fitted on them and"
                " would flatter the attacker. To test them, give a --model that was not."
            )
        try:
            line_up = _line_up(new, _scorers(model, own), workers or Workers(), risk.skipped)
            risk.line_ups.append(msgspec.structs.replace(line_up, people=len(_people(own))))
        except GazewardError as error:
            risk.notes.append(f"Nothing was measured on {dataset}. {error}")
    if not risk.line_ups:
        raise GazewardError(" ".join([*risk.notes, "That does not show that the data is safe."]))
    return risk


def _people(entries: Iterable[Entry]) -> list[str]:
    return sorted({entry.person for entry in entries})


def _scorers(model: Model, entries: Sequence[Entry]) -> list[Scorer]:
    """Every built-in matcher that the model has."""
    has_network = "learned" in model.manifest.parts
    names = [name for name in registry.BUILT_IN if has_network or name != "fused"]
    return [Scorer(model, CoreSettings(matcher=name), lab_among(entries, model)) for name in names]


def _pairing(entries: Sequence[Entry]) -> tuple[Block, str | None]:
    """The known and the tested recordings, and the interval between them.

    Unless half of the people have two sessions, both are each person's first recording.
    """
    people = _people(entries)
    chosen = set(random.Random(0).sample(people, min(len(people), MOST_PEOPLE)))
    own = [entry for entry in in_order(entries) if entry.person in chosen]
    pairs = [(b, each.setting.interval) for each in window_conditions(own) for b in each.blocks]
    best = max(pairs, key=lambda pair: len(pair[0].probes), default=None)
    if best and len(best[0].probes) >= max(len(chosen) / 2, LEAST_PEOPLE):
        return best
    firsts = tuple(each[0] for each in grouped(own, lambda entry: entry.person).values())
    return Block(firsts, firsts), None


def _line_up(
    entries: Sequence[Entry], scorers: Sequence[Scorer], workers: Workers, skipped: dict[str, str]
) -> LineUp:
    block, interval = _pairing(entries)
    read = partial(_sides, [type(each.matcher) for each in scorers], interval is None)
    first = workers.extract(list(dict.fromkeys(block.entries)), partial(read, None), AS_RECORDED)
    skipped |= {entry.name: cause for entry, cause in first.failures.items()}
    gallery = [entry for entry in block.gallery if entry in first.results]
    people = [entry.person for entry in gallery]
    probes = [e for e in block.probes if e in first.results and e.person in people]
    if len(probes) < LEAST_PEOPLE:
        raise GazewardError(f"It needs readable recordings of {LEAST_PEOPLE} people or more.")
    windows, rates = [first.results[entry][-1].windows for entry in probes], []
    mates = [people.index(entry.person) for entry in probes]
    found, used = first.results, list(dict.fromkeys([*gallery, *probes]))
    for name, remedy in remedies_for(max(e[0].gaze.rate_hz for e in found.values())).items():
        if name != AS_RECORDED:
            found = workers.extract(used, partial(read, remedy), name).results
        known, tested = ([found[e][i].gaze for e in own] for i, own in ((0, gallery), (-1, probes)))
        tables = {each.matcher.name: _scores(each, known, tested, windows) for each in scorers}
        for seconds in LENGTHS_S:
            owners = np.repeat(mates, [len(each[seconds]) for each in windows])
            if len(set(owners)) >= LEAST_PEOPLE:
                own = {matcher: by_length[seconds] for matcher, by_length in tables.items()}
                rates.append(best_rate(name, seconds, own, owners))
    return LineUp(gallery[0].dataset, len(people), len(people), len(probes), interval, rates)


def _sides(
    matchers: Sequence[type[Matcher]],
    halve: bool,
    remedy: Alteration | None,
    recording: SampleBlock,
) -> list[_Side]:
    """The recording, or its two halves."""
    recording = recording[: round(LONGEST_S * recording.stream.rate_hz)]
    if len(recording) < recording.stream.rate_hz:
        raise GazewardError("It is shorter than a second.")
    parts = recording.split(-(-len(recording) // 2)) if halve else [recording]
    gazes = (extract(extractors_of(matchers), remedy(e) if remedy else e) for e in parts)
    return [
        _Side(each, {seconds: _spans(each, seconds) for seconds in LENGTHS_S}) for each in gazes
    ]


def _spans(gaze: Extracted, seconds: float | None) -> list[tuple[float, float]]:
    edges_ms = [0.0, np.inf] if seconds is None else window_edges_ms(gaze, seconds).tolist()
    spans = list(pairwise(edges_ms))
    return spans[:: -(-len(spans) // _MOST_WINDOWS) or 1]


def _scores(
    scorer: Scorer,
    known: Sequence[Extracted],
    tested: Sequence[Extracted],
    windows: Sequence[_Windows],
) -> dict[float | None, Floats]:
    """For each length, a row for each window and a column for each known person."""
    panel = scorer.panel([scorer.profile([each]).for_both_eyes() for each in known])
    rows: dict[float | None, list[Floats]] = {seconds: [] for seconds in LENGTHS_S}
    for gaze, own in zip(map(scorer.encoded, tested), windows, strict=True):
        for seconds, spans in own.items():
            rows[seconds] += [panel.weigh(scorer.summary(gaze.during(*s).eyes))[0] for s in spans]
    return {seconds: np.array(own) for seconds, own in rows.items()}


def best_rate(
    remedy: str, seconds: float | None, tables: dict[str, Floats], owners: NDArray[np.intp]
) -> Rate:
    """The rate of the matcher that does best. `owners` gives each row's right column."""
    tables = tables | {"all together": _together(tables.values())}
    rates = {name: _rate(lowest_for_nan(table), owners) for name, table in tables.items()}
    unscored = {name: float(np.isnan(t).all(axis=1).mean()) for name, t in tables.items()}
    best = max(rates, key=lambda name: (unscored[name] <= 0.5, rates[name]))
    if unscored[best] > 0.5:
        return Rate(remedy, seconds, None, None, best, min(unscored.values()))
    interval = _wilson_interval(rates[best], len(set(owners)))
    return Rate(remedy, seconds, rates[best], interval, best, unscored[best])


def _together(tables: Iterable[Floats]) -> Floats:
    """The sum of the matchers' scores, on one scale. It often does best on degraded gaze."""
    with warnings.catch_warnings(action="ignore"):  # a matcher may have no score at all
        scaled = np.array([(t - np.nanmedian(t, axis=0)) / np.nanstd(t) for t in tables])
    return np.where(np.isnan(scaled).all(axis=0), np.nan, np.nansum(scaled, axis=0))


def _rate(scores: Floats, owners: NDArray[np.intp]) -> float:
    """Among equal scores the attacker guesses, so gaze with no score at all counts as chance."""
    is_top = scores == scores.max(axis=1, keepdims=True)
    hits = is_top[np.arange(len(owners)), owners] / is_top.sum(axis=1)
    return float(np.mean([hits[owners == each].mean() for each in set(owners)]))


def _wilson_interval(rate: float, people: int) -> tuple[float, float]:
    """The 95% interval, as if each person gave one answer, since their windows are alike."""
    z2 = 1.96**2 / people
    middle, half = rate + z2 / 2, float(np.sqrt(z2 * rate * (1 - rate) + z2**2 / 4))
    return max((middle - half) / (1 + z2), 0.0), min((middle + half) / (1 + z2), 1.0)
