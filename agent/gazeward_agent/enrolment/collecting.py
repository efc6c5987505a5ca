"""Collects excerpts of gaze from while one person was verified, for `refresh` to judge."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from gazeward_agent.signal.tables import STEP_MS
from gazeward_agent.store.archive import MAX_LATER_S
from gazeward_agent.verdict import Verdict
from gazeward_protocol.events import Reason, State
from gazeward_protocol.samples import SampleBlock, concatenate

MIN_GAZE_S = 20.0
SEQUEL_S = 30.0  # most swaps without a gap are noticed sooner

_MAX_UNJUDGED_S = 2.0  # a step or two; more means that the tracker's clock is stuck


class Excerpt(NamedTuple):
    user: str
    gaze: SampleBlock
    sequel: SampleBlock  # what came next: it shows that the person stayed, and is never stored
    has_password: bool = False  # its stretch is of whoever unlocked the screen


class Collector:
    """Follows a verifier's verdicts. An excerpt comes from one stretch, and holds no doubt."""

    def __init__(self, users: Collection[str]) -> None:
        self._users = users
        self._unjudged: list[SampleBlock] = []
        self._unjudged_s = 0.0
        self._steps: list[SampleBlock] = []
        self._user, self._stretch, self._has_password = "", "", False

    def push(self, block: SampleBlock, verdicts: Sequence[Verdict]) -> list[Excerpt]:
        """Takes a block and the verdicts that it led to. Returns any excerpts that are complete."""
        found = []
        if self._unjudged and block.stream != self._unjudged[0].stream:
            found += self.finish()
        self._unjudged.append(block)
        self._unjudged_s += len(block) / block.stream.rate_hz
        if not verdicts and self._unjudged_s <= _MAX_UNJUDGED_S:
            return found
        rest = concatenate(self._unjudged)
        # Verdicts are matched to samples by the tracker's clock, so it has to run forwards.
        if not verdicts or (np.diff(rest.time_ms) < 0).any():
            self._steps, verdicts, rest = [], [], rest[:0]
        for verdict in verdicts:
            end_ms = verdict.tracker_ms - 500.0 / block.stream.rate_hz
            start, stop = rest.time_ms.searchsorted([end_ms - STEP_MS, end_ms])
            found += self._follow(verdict, rest[start:stop])
            rest = rest[stop:]
        self._unjudged, self._unjudged_s = [rest], len(rest) / block.stream.rate_hz
        return found

    def finish(self) -> list[Excerpt]:
        """Returns the last excerpt, if any, when the stream has ended or the person has gone."""
        self._unjudged, self._unjudged_s = [], 0.0
        return self._close()

    def _follow(self, verdict: Verdict, step: SampleBlock) -> list[Excerpt]:
        if verdict.state is State.REJECTED or verdict.reason is Reason.GAZE_CHANGED:
            self._steps = []  # nobody knows just when the change was
        ended = self._close() if verdict.stretch != self._stretch else []
        if verdict.user not in (None, self._user):
            self._steps = []
        user, stretch = verdict.user, verdict.stretch
        if not (user and user in self._users and stretch and len(step)):
            return ended
        self._user, self._stretch, self._has_password = user, stretch, verdict.has_password
        self._steps.append(step)
        return self._close() if len(self._steps) >= _in_steps(MAX_LATER_S + SEQUEL_S) else ended

    def _close(self) -> list[Excerpt]:
        steps, self._steps = self._steps, []
        if (count := len(steps) - _in_steps(SEQUEL_S)) < _in_steps(MIN_GAZE_S):
            return []
        gaze = concatenate(steps[:count])[: int(MAX_LATER_S * steps[0].stream.rate_hz)]
        return [Excerpt(self._user, gaze, concatenate(steps[count:]), self._has_password)]


def _in_steps(seconds: float) -> int:
    return round(seconds * 1000 / STEP_MS)
