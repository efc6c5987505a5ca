"""A stretch: gaze with no gap in it long enough for a swap, and no sign of one."""

from bisect import bisect_left
from collections.abc import Callable, Mapping

import numpy as np

from gazeward_agent.matchers.base import Matcher
from gazeward_agent.matchers.extraction import joined
from gazeward_agent.scoring.profiles import Summary, added
from gazeward_agent.signal.meter import Step
from gazeward_agent.signal.tables import STEP_MS, Rows, Tables, between, during
from gazeward_protocol.samples import Eye

LAPSE_MS = 4000.0  # for how long a saccade speaks for whoever is there
_SPARE_ROWS = 256


class Stretch:
    """Its latest `window_s` are kept saccade by saccade, and all that is older as sums.

    Lengths count only time with an eye, so that the pauses between trials age nothing.
    """

    def __init__(self, matcher: Matcher, window_s: float, start_ms: float) -> None:
        self._matcher, self._window_s, self.start_ms = matcher, window_s, start_ms
        self.gaze_s = 0.0
        self.older: Summary = {}
        self.gaps_ms: dict[float, float] = {}  # the lengths of those in the window, by their ends
        self._window: dict[Eye, Tables] = {}
        self._rooms: dict[tuple[Eye, str], Rows] = {}  # each table of the window, and spare rows
        self._waiting: dict[Eye, list[Tables]] = {}
        self._starts_ms: list[float] = []  # of the window's steps with an eye
        self._before_s: list[float] = []  # the gaze before each of those

    def add(self, step: Step, tables: Mapping[Eye, Tables]) -> None:
        """The tables wait for `take_in`, since many steps cost hardly more to encode than one."""
        if step.usable_ms:
            self._starts_ms.append(step.start_ms)
            self._before_s.append(self.gaze_s)
            self.gaze_s += step.usable_ms / 1000
        for eye, own in tables.items():
            if any(map(len, own.values())):
                self._waiting.setdefault(eye, []).append(own)

    def take_in(self, encode: Callable[[Tables], Tables]) -> None:
        """Encode what has been added, and move the window on."""
        for eye, parts in self._waiting.items():
            for name, rows in encode(joined(parts)).items():
                self._append(eye, name, rows)
        self._waiting = {}
        if over := bisect_left(self._before_s, self.gaze_s - self._window_s):
            start_ms = self._starts_ms[over]
            self.older = added(self._matcher, self.older, self._sums(start_ms))
            self._trim(start_ms)

    def window(self) -> dict[Eye, Tables]:
        """The latest tables of the eyes that still move. A lost eye says nothing of now."""
        table, lately_ms = self._matcher.table(), self.ago_ms(LAPSE_MS / 1000)
        return {
            eye: own
            for eye, own in self._window.items()
            if len(own[table]) and own[table][-1, 0] >= lately_ms
        }

    def summary(self) -> Summary:
        """All of its gaze, in the eyes that still move."""
        found = {}
        for eye, tables in self.window().items():
            found[eye] = self._matcher.summary([tables])
            if eye in self.older:
                found[eye] = self._matcher.added(found[eye], self.older[eye])
        return found

    def summary_since(self, time_ms: float) -> Summary:
        """The same, of the gaze since a moment in the window."""
        return {
            e: self._matcher.summary([during(own, time_ms)]) for e, own in self.window().items()
        }

    def sums(self) -> Summary:
        """All of its gaze, to be added to other gaze."""
        return added(self._matcher, self.older, self._sums(np.inf))

    def ago_ms(self, seconds: float) -> float:
        """The moment since which there has been this much gaze, or else the window's start."""
        place = max(bisect_left(self._before_s, self.gaze_s - seconds + STEP_MS / 2000) - 1, 0)
        return self._starts_ms[place] if self._starts_ms else self.start_ms

    def gaze_s_before(self, time_ms: float) -> float:
        place = bisect_left(self._starts_ms, time_ms)
        return self._before_s[place] if place < len(self._before_s) else self.gaze_s

    def split(self, end_ms: float, start_ms: float) -> "Stretch":
        """End this one at a moment in the window, and return a new one from the same or a later."""
        rest, before_s = (
            Stretch(self._matcher, self._window_s, start_ms),
            self.gaze_s_before(start_ms),
        )
        rest._window, rest.gaps_ms = self._window, self.gaps_ms
        rest._starts_ms = list(self._starts_ms)
        rest._before_s = [each - before_s for each in self._before_s]
        rest.gaze_s, self.gaze_s = self.gaze_s - before_s, self.gaze_s_before(end_ms)
        rest._trim(start_ms)
        self._window = {eye: during(own, 0.0, end_ms) for eye, own in self._window.items()}
        self._rooms = {}  # their later rows are the other stretch's now
        return rest

    def _append(self, eye: Eye, name: str, more: Rows) -> None:
        """Add to one table of the window, which is copied only when it has no spare rows left."""
        tables = self._window.setdefault(eye, {})
        rows = tables.get(name, more[:0])
        room, count = self._rooms.get((eye, name), rows), len(rows) + len(more)
        if len(room) < count:
            room = self._rooms[eye, name] = np.empty((count + _SPARE_ROWS, more.shape[1]))
            room[: len(rows)] = rows
        room[len(rows) : count] = more
        tables[name] = room[:count]

    def _sums(self, until_ms: float) -> Summary:
        table = self._matcher.table()
        parts = {eye: between(own[table], -np.inf, until_ms) for eye, own in self._window.items()}
        return {eye: self._matcher.sums(rows) for eye, rows in parts.items() if len(rows)}

    def _trim(self, start_ms: float) -> None:
        gone = bisect_left(self._starts_ms, start_ms)
        del self._starts_ms[:gone], self._before_s[:gone]
        kept = {eye: during(own, start_ms) for eye, own in self._window.items()}
        for (eye, name), room in self._rooms.items():
            self._rooms[eye, name] = room[len(self._window[eye][name]) - len(kept[eye][name]) :]
        self._window = kept
        self.gaps_ms = {end: length for end, length in self.gaps_ms.items() if end > start_ms}
