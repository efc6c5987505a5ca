"""Extracted recordings cut and joined as a tracker would have given them, with no samples."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from gazeward_agent.matchers.extraction import Extracted, best_tables, joined, table_of
from gazeward_agent.signal.meter import USABLE_MS, Step
from gazeward_agent.signal.tables import STEP_MS, STEPS, Rows, Tables, during, later
from gazeward_protocol.samples import Eye

_Gaze = TypeVar("_Gaze", bound=Extracted)
_TRACKER_MS, _BLIND_MS, _GAP_MS = map(Step._fields.index, ("tracker_ms", "blind_ms", "gap_ms"))


def end_ms(gaze: Extracted) -> float:
    """Where its last whole step ends."""
    steps = best_tables(gaze)[STEPS]
    return float(steps[-1, 0]) + STEP_MS if len(steps) else 0.0


def after_gaze_ms(gaze: Extracted, seconds: float) -> float:
    """The moment by which the eye has been seen for this long, or else the end."""
    steps = best_tables(gaze)[STEPS]
    count = int(steps[:, USABLE_MS].cumsum().searchsorted(seconds * 1000)) + 1
    return float(steps[count, 0]) if count < len(steps) else end_ms(gaze)


def part(gaze: _Gaze, start_ms: float, stop_ms: float = math.inf) -> _Gaze:
    """The gaze between these times, on a clock of its own that starts at 0."""
    stop_ms = min(stop_ms, end_ms(gaze))
    eyes = {e: _later(during(own, start_ms, stop_ms), -start_ms) for e, own in gaze.eyes.items()}
    return type(gaze)(gaze.rate_hz, stop_ms - start_ms, eyes)


def spliced(runs: Sequence[_Gaze], gap_s: float) -> _Gaze:
    """Join the runs, with no eye for `gap_s` between them. All must have the same eyes."""
    parts: dict[Eye, list[Tables]] = {eye: [] for eye in runs[0].eyes}
    at_ms = 0.0
    for place, run in enumerate(runs):
        gap_ms = gap_s * 1000 if place else 0.0
        for eye, own in parts.items():
            tables = _later(during(run.eyes[eye], 0.0, end_ms(run)), at_ms + gap_ms)
            if place:
                tables[STEPS] = _after_gap(tables[STEPS], at_ms, gap_ms)
            own.append(tables)
        at_ms += gap_ms + end_ms(run)
    return type(runs[0])(runs[0].rate_hz, at_ms, {eye: joined(own) for eye, own in parts.items()})


def _later(tables: Tables, by_ms: float) -> Tables:
    moved = later(tables, by_ms)
    moved[STEPS][:, _TRACKER_MS] = moved[STEPS][:, 0] + STEP_MS
    return moved


def _after_gap(steps: Rows, lost_ms: float, gap_ms: float) -> Rows:
    """Put a gap's steps before these, and count their time without an eye from its start."""
    for column in (_BLIND_MS, _GAP_MS):
        since_ms = steps[:, 0] + STEP_MS * (steps[:, _BLIND_MS] == np.inf) - lost_ms
        steps[:, column] = np.where(steps[:, column] == np.inf, since_ms, steps[:, column])
    if len(steps):
        steps[0, _GAP_MS] = max(steps[0, _GAP_MS], gap_ms)
    empty = (
        Step(lost_ms + ms - STEP_MS, lost_ms + ms, 1, 0, 0, ms, ms, math.nan, 0, 0, 0, 0)
        for ms in np.arange(STEP_MS, gap_ms + 1, STEP_MS).tolist()
    )
    return np.vstack([table_of(empty), steps])
