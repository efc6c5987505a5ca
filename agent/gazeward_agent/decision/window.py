"""The latest gaze of one stream, encoded, for each eye."""

from bisect import bisect_left
from collections.abc import Mapping

import numpy as np

from gazeward_agent.signal.meter import Step
from gazeward_agent.signal.tables import STEP_MS, Rows, Tables
from gazeward_protocol.samples import Eye

LAPSE_MS = 4000.0  # for how long a saccade speaks for whoever is there


class _Rolling:
    """Rows in time order, appended in place."""

    def __init__(self, width: int) -> None:
        self._store = np.empty((64, width))
        self._start = self._stop = 0
        self.rows = self._store[:0]

    def roll(self, rows: Rows, start_ms: float) -> None:
        """Rows that were handed out stay as they were."""
        if self._stop + len(rows) > len(self._store):
            kept = self.rows
            self._store = np.empty((2 * (len(kept) + len(rows)) + 64, rows.shape[1]))
            self._store[: len(kept)] = kept
            self._start, self._stop = 0, len(kept)
        self._store[self._stop : self._stop + len(rows)] = rows
        self._stop += len(rows)
        while self._start < self._stop and self._store[self._start, 0] < start_ms:
            self._start += 1
        self.rows = self._store[self._start : self._stop]


class Window:
    """Each saccade is in it once, so overlapping looks at it never count anything twice.

    Its length counts only steps with an eye, so that the pauses between trials age nothing.
    `lead` names the table whose rows are the eye's movements.
    """

    def __init__(self, length_s: float, lead: str) -> None:
        self._length, self._lead = round(length_s * 1000 / STEP_MS), lead
        self._rolling: dict[Eye, dict[str, _Rolling]] = {}
        self._starts_ms: list[float] = []  # of the steps with an eye
        self._before_ms: list[float] = []  # the stream's usable gaze before each of those
        self._usable_ms = 0.0
        self._since: dict[float, dict[Eye, Tables]] = {}  # asked for several times in a step
        self.start_ms = self.end_ms = 0.0

    def add(self, step: Step, encoded: Mapping[Eye, Tables]) -> None:
        self.end_ms = step.start_ms + STEP_MS
        if step.usable_ms:
            self._starts_ms.append(step.start_ms)
            self._before_ms.append(self._usable_ms)
            self._usable_ms += step.usable_ms
            del self._starts_ms[: -self._length], self._before_ms[: -self._length]
        self.start_ms = start_ms = self._starts_ms[0] if self._starts_ms else self.end_ms
        self._since.clear()
        for eye, tables in encoded.items():
            own = self._rolling.setdefault(eye, {})
            for name, rows in tables.items():
                if name not in own:
                    own[name] = _Rolling(rows.shape[1])
                own[name].roll(rows, start_ms)

    def ago_ms(self, seconds: float) -> float:
        """The moment since which there has been this much time with an eye, or else the start."""
        steps = round(seconds * 1000 / STEP_MS) or 1
        return self._starts_ms[-steps] if steps < len(self._starts_ms) else self.start_ms

    def gaze_s(self, since_ms: float) -> float:
        first = bisect_left(self._starts_ms, since_ms)
        return (
            (self._usable_ms - self._before_ms[first]) / 1000
            if first < len(self._starts_ms)
            else 0.0
        )

    def moves_since(self, time_ms: float) -> int:
        """Of the eye that made most."""
        leads = (own[self._lead].rows for own in self._rolling.values())
        return max((len(_from(rows, time_ms)) for rows in leads), default=0)

    def since(self, time_ms: float) -> dict[Eye, Tables]:
        """Of the eyes that still move. A lost eye's past says nothing of who is there now."""
        if time_ms in self._since:
            return self._since[time_ms]
        lately_ms = max(time_ms, self.ago_ms(LAPSE_MS / 1000))
        found = self._since[time_ms] = {}
        for eye, own in self._rolling.items():
            if len(lead := own[self._lead].rows) and lead[-1, 0] >= lately_ms:
                found[eye] = {name: _from(each.rows, time_ms) for name, each in own.items()}
        return found


def _from(rows: Rows, time_ms: float) -> Rows:
    if not len(rows) or rows[0, 0] >= time_ms:
        return rows
    return rows[rows[:, 0].searchsorted(time_ms) :]
