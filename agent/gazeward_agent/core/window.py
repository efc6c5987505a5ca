"""The rolling window of one stream, and the questions that the decision asks of it."""

from typing import NamedTuple

import numpy as np

from gazeward_agent.core.observing import STEPS, Tables, during, usable_s
from gazeward_agent.matchers.base import Floats, Rows
from gazeward_agent.scoring.profiles import Reference
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.survey import Step
from gazeward_agent.verdict import STEP_MS


class Evidence(NamedTuple):
    ratio: float  # NaN while there is too little gaze
    margin: float  # over the threshold for `verified`
    gaze_s: float
    similarities: Floats


class _Rolling:
    """Rows in time order, appended in place."""

    def __init__(self, width: int) -> None:
        self._store = np.empty((64, width))
        self._start = self._stop = 0

    @property
    def rows(self) -> Rows:
        return self._store[self._start : self._stop]

    def extend(self, rows: Rows) -> None:
        if self._stop + len(rows) > len(self._store):
            kept = self.rows
            self._store = np.empty((2 * (len(kept) + len(rows)) + 64, rows.shape[1]))
            self._store[: len(kept)] = kept
            self._start, self._stop = 0, len(kept)
        self._store[self._stop : self._stop + len(rows)] = rows
        self._stop += len(rows)

    def drop_before(self, time_ms: float) -> None:
        while self._start < self._stop and self._store[self._start, 0] < time_ms:
            self._start += 1


class Window:
    """Each saccade is in it once, so overlapping looks at it never count anything twice."""

    def __init__(self, scorer: Scorer, reference: Reference) -> None:
        self._scorer, self._reference = scorer, reference
        self._threshold = scorer.threshold(reference)
        self.is_strict = self._threshold > scorer.site.usual
        self._length_ms = scorer.settings.window_s * 1000
        self._rolling: dict[str, _Rolling] = {}
        self._tables: Tables = {}
        self.start_ms = self.end_ms = 0.0

    def add(self, step: Step, encoded: Tables) -> None:
        self.end_ms = step.start_ms + STEP_MS
        for name, rows in (*encoded.items(), (STEPS, np.array([step]))):
            if name not in self._rolling:
                self._rolling[name] = _Rolling(rows.shape[1])
            if len(rows):
                self._rolling[name].extend(rows)
        self.keep_since(self.end_ms - self._length_ms)

    def keep_since(self, time_ms: float) -> None:
        self.start_ms = max(self.start_ms, time_ms)
        for name, rolling in self._rolling.items():
            rolling.drop_before(self.start_ms)
            self._tables[name] = rolling.rows

    def weigh(self, since_ms: float | None = None) -> Evidence:
        """The whole window, or its end, against the enrolment."""
        tables = self._tables if since_ms is None else during(self._tables, since_ms)
        ratios, similarities = self._scorer.weigh(tables, [self._reference])
        ratio = float(ratios[0])
        return Evidence(ratio, ratio - self._threshold, usable_s(tables), similarities[0])

    def continuity(self, splits: list[tuple[float, float]]) -> list[float]:
        """For each (until, since): is the gaze since then from whoever looked until then?"""
        ratios: list[float] = self._scorer.continuity(
            self._tables, np.array(splits), self._reference
        ).tolist()
        return ratios
