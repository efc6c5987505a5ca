"""Excerpts of a recording, and their times as a user should be told them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from gazeward_agent.matchers.extraction import Encoded
from gazeward_agent.signal.meter import USABLE_MS
from gazeward_agent.signal.tables import STEP_MS, STEPS, Floats
from gazeward_agent.signal.trace import UNKNOWN_GAP_MS
from gazeward_protocol.samples import SampleBlock

_PIECE_S = 5.0


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A span of one recording's gaze. `label` names the recording in messages."""

    label: str
    whole: Encoded
    start_ms: float
    end_ms: float

    def __str__(self) -> str:
        return f"{self.label} from {self.start_ms / 1000:.0f} to {self.end_ms / 1000:.0f} s"

    @cached_property
    def gaze(self) -> Encoded:
        return self.whole.during(self.start_ms, self.end_ms)


def time_in_file_ms(recording: SampleBlock, traced_ms: Floats) -> Floats:
    """Turn times of a trace, or of its events, into times since the recording's start.

    A trace counts each restart of the file's clock as a minute's pause, which is taken off here.
    """
    steps_ms = np.diff(recording.time_ms)
    restarts_ms = np.cumsum(np.where(steps_ms < 0, UNKNOWN_GAP_MS, steps_ms))[steps_ms < 0]
    restarts = np.searchsorted(restarts_ms - UNKNOWN_GAP_MS / 2, traced_ms)
    return np.asarray(traced_ms - UNKNOWN_GAP_MS * restarts)


def seen_s(gaze: Encoded) -> float:
    """For how long at least one eye was seen."""
    return float(_seen_ms(gaze).sum()) / 1000


def cut(label: str, gaze: Encoded) -> list[Excerpt]:
    """Cut the gaze into consecutive excerpts, each with about five seconds of a seen eye."""
    if not (total_s := seen_s(gaze)):
        return []
    starts_ms = next(iter(gaze.eyes.values()))[STEPS][_seen_ms(gaze) > 0, 0]
    parts = np.array_split(starts_ms, max(1, round(total_s / _PIECE_S)))
    edges_ms = [*(float(part[0]) for part in parts), float(starts_ms[-1]) + STEP_MS]
    return [Excerpt(label, gaze, *span) for span in pairwise(edges_ms)]


def windows(gaze: Encoded) -> list[Excerpt]:
    """Excerpts of ten seconds that overlap by half, so that any short visit nearly fills one."""
    return [replace(first, end_ms=second.end_ms) for first, second in pairwise(cut("", gaze))]


def longest_run(stretches: Sequence[Excerpt]) -> Excerpt:
    """Join the excerpts that follow one another, and return the longest that results."""
    runs = [stretches[0]]
    for each in stretches[1:]:
        if each.whole is runs[-1].whole and each.start_ms == runs[-1].end_ms:
            runs[-1] = replace(runs[-1], end_ms=each.end_ms)
        else:
            runs.append(each)
    return max(runs, key=lambda each: each.end_ms - each.start_ms)


def _seen_ms(gaze: Encoded) -> Floats:
    """The usable milliseconds in each step, of the eye that had more."""
    by_eye = [own[STEPS][:, USABLE_MS] for own in gaze.eyes.values()]
    return np.asarray(np.max(by_eye, axis=0, initial=0.0))
