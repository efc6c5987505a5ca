"""Whether the person who began an experiment is still the one at the tracker.

The session is cut into parts at its breaks, since that is when people can swap. The first part is
enrolled, in memory only. Each later part is scored against it as a seat would score a stretch, and
is added to it if it matches.
"""

from dataclasses import dataclass, field

import numpy as np

from gazeward_agent.decision.screening import Screened, Screening, Seen
from gazeward_agent.decision.stretch import Stretch
from gazeward_agent.matchers.extraction import Extracted, joined, table_of
from gazeward_agent.scoring.gallery import Gallery
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import STEP_MS, STEPS, Tables, later
from gazeward_protocol.events import Answer
from gazeward_protocol.samples import Eye, StreamInfo

_SCORE_EVERY = 5  # saccades


@dataclass
class _Part:
    gaze: Stretch
    presumed: Answer  # until its own gaze decides: the last part's, if no break came between
    saccades: int = 0
    scored: int = 0  # its saccades when it was last scored
    is_match: bool = False
    tables: dict[Eye, list[Tables]] = field(default_factory=dict)  # kept of the first part only


class ParticipantSession:
    """One session. `answers` has one for each part so far, and only the last can still change."""

    def __init__(self, scorer: Scorer) -> None:
        scorer.require_thresholds()
        self.answers: list[Answer] = []
        self._scorer, self._levels = scorer, scorer.levels.stay
        self._part: _Part | None = None
        self._presumed = Answer.UNDECIDED  # for the next part
        self._reference: Profile | None = None
        self._reference_saccades = 0
        self._gallery = Gallery(scorer, {})
        self._now_ms = 0.0  # a clock of our own, since each stream's starts at 0

    def open(self, stream: StreamInfo) -> None:
        """Follow a new stream, which may be anybody's."""
        self.note_gap(np.inf)
        scorer, self._rate_hz = self._scorer, stream.rate_hz
        self._screening = Screening(stream, scorer.matcher.table(), scorer.settings.swap_s)
        self._offset_ms = self._now_ms + STEP_MS

    def note_gap(self, seconds: float) -> None:
        """No eye has been seen for this long."""
        if seconds < self._scorer.settings.swap_s:
            return
        levels, part = self._levels, self._part
        is_long = seconds >= levels.long_break_s
        # A part with too little gaze to judge goes on, as it must if every trial ends in a break.
        needed = levels.least_saccades if is_long else levels.part_saccades
        if part and (part.saccades >= needed or part.presumed is not Answer.UNDECIDED):
            self._end(part)
        elif part and is_long and not self._reference:  # two people must not be enrolled as one
            if part.tables and part.gaze.gaze_s >= self._scorer.levels.min_eye_s:
                self._end(part)
            else:
                self._part, self.answers[-1] = None, Answer.UNDECIDED
        self._presumed = Answer.UNDECIDED

    def take(self, seen: Seen) -> float | None:
        """Take one step. Returns how many seconds before its end there was usable gaze, if any."""
        now = self._screening.screen(seen, seen.keys())
        if not now.signal.is_supported:
            return None
        self.note_gap(now.step.gap_ms / 1000)
        if not (now.step.usable_ms or now.has_moved):
            return None
        part = self._add(now)
        if part.saccades >= self._levels.most_saccades:  # so that an unseen swap shows in the next
            self._end(part)
        elif part.saccades >= part.scored + _SCORE_EVERY:
            self._score(part)
        is_current = now.step.samples and now.step.usable_ms and not now.signal.stale
        return now.step.blind_ms / 1000 if is_current else None

    def _add(self, now: Screened) -> _Part:
        scorer, self._now_ms = self._scorer, now.step.start_ms + self._offset_ms
        if self._part is None:
            gaze = Stretch(scorer.matcher, scorer.settings.window_s, self._now_ms)
            self._part = _Part(gaze, self._presumed)
            self.answers.append(self._presumed if self._reference else Answer.SAME)
        part, step = self._part, now.step._replace(start_ms=self._now_ms)
        tables = {eye: later(own, self._offset_ms) for eye, own in now.tables.items()}
        part.gaze.add(step, tables)
        part.saccades += max(len(own[scorer.matcher.table()]) for own in tables.values())
        for eye, own in tables.items():
            if not self._reference and any(map(len, own.values())):
                part.tables.setdefault(eye, []).append(own | {STEPS: table_of([step])})
        return part

    def _score(self, part: _Part) -> None:
        levels, part.scored = self._levels, part.saccades
        if not self._reference or part.saccades < levels.least_saccades:
            return
        part.gaze.take_in(self._scorer.matcher.encoded)
        if not (evidence := self._gallery.weigh(part.gaze.summary())):
            return
        # A comparison is only as good as its smaller side.
        saccades = 1 / (1 / part.saccades + 1 / self._reference_saccades)
        part.is_match = evidence.score >= levels.same
        relief = levels.unbroken_relief if part.presumed is Answer.SAME else 0.0
        if evidence.score + relief < np.interp(saccades, levels.saccades, levels.different):
            self.answers[-1] = Answer.DIFFERENT
        else:
            self.answers[-1] = Answer.SAME if part.is_match else part.presumed

    def _end(self, part: _Part) -> None:
        scorer = self._scorer
        self._score(part)
        self._part, self._presumed = None, self.answers[-1]
        if not self._reference:
            eyes = {eye: joined(own) for eye, own in part.tables.items()}
            self._reference = scorer.profile([Extracted(self._rate_hz, self._now_ms, eyes)])
        elif part.is_match:
            self._reference = self._reference.plus(scorer.matcher, part.gaze.sums())
        else:
            return
        self._reference_saccades += part.saccades
        self._gallery = Gallery(scorer, {"": self._reference})
