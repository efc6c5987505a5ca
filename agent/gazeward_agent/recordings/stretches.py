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


class FileClock:
    """Turns times of a trace, or of its verdicts, into times since the file's start.

    A trace counts each restart of the file's clock as a minute's pause, which is taken off here.
    """

    def __init__(self) -> None:
        self._last_ms, self._traced_ms = np.empty(0), 0.0  # of the latest sample
        self._restarts_s: list[float] = []

    def follow(self, block: SampleBlock) -> SampleBlock:
        """Take note of the file's next block, and return it."""
        time_ms = np.append(self._last_ms, block.time_ms)
        steps_ms = np.diff(time_ms)
        traced_ms = self._traced_ms + np.cumsum(np.where(steps_ms < 0, UNKNOWN_GAP_MS, steps_ms))
        self._restarts_s += ((traced_ms[steps_ms < 0] - UNKNOWN_GAP_MS) / 1000).tolist()
        self._last_ms, self._traced_ms = time_ms[-1:], traced_ms.max(initial=self._traced_ms)
        return block

    def in_file_s(self, traced_s: float) -> float:
        pause_s = UNKNOWN_GAP_MS / 1000
        return traced_s - sum(min(max(traced_s - each, 0.0), pause_s) for each in self._restarts_s)

    def in_file(self, part: Excerpt) -> Excerpt:
        """The excerpt with the times to tell a user, by which its gaze can no longer be found."""
        start_s, end_s = self.in_file_s(part.start_ms / 1000), self.in_file_s(part.end_ms / 1000)
        return replace(part, start_ms=1000 * start_s, end_ms=1000 * end_s)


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
