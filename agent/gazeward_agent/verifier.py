"""The whole pipeline, which takes blocks of samples and gives a verdict every half second."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from gazeward_agent.decision.seat import Candidates, Seat
from gazeward_agent.decision.tries import Tries
from gazeward_agent.liveness.guard import Enrolled, History, LivenessGuard
from gazeward_agent.matchers.extraction import (
    ExtractedStep,
    StreamExtractor,
    eyes_of,
    joined,
    table_of,
    traces_of,
)
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.meter import Step
from gazeward_agent.signal.steps import Batcher
from gazeward_agent.signal.tables import STEPS, Tables
from gazeward_agent.verdict import Verdict
from gazeward_protocol.events import Reason, Source
from gazeward_protocol.samples import Eye, SampleBlock, StreamInfo

_BULK_S = 2.0  # blocks this long come from a file, so their saccades are encoded all at once


@dataclass(frozen=True)
class Expected(Candidates):
    """Whom to verify: one person, any of several, or by default nobody."""

    enrolled: Enrolled | None = None  # their enrolments' gaze, so that a playback of it is refused
    history: History | None = None  # with one, gaze that repeats an earlier stream is refused too
    barred: Reason | None = None  # why nobody can be verified
    live_only: bool = False

    @classmethod
    def of(
        cls,
        profiles: Mapping[str, Profile],
        recordings: Iterable[SampleBlock],
        tries: Tries | None = None,
        history: History | None = None,
    ) -> "Expected":
        enrolled = Enrolled(traces_of(recordings))
        return cls(
            profiles, Tries() if tries is None else tries, enrolled=enrolled, history=history
        )

    def admits(self, stream: StreamInfo | None) -> bool:
        return not self.live_only or stream is None or stream.source is Source.LIVE

    def barred_on(self, stream: StreamInfo | None) -> Reason | None:
        return self.barred or (None if self.admits(stream) else Reason.NOT_LIVE)


class Verifier:
    """Judges one stream at a time. With nobody expected, it still follows signal and sitting.

    `on_encoded` is given each eye's encoded tables, with their steps, a block at a time.
    `on_verdict` is given each verdict before the next step is judged.
    """

    def __init__(
        self,
        scorer: Scorer,
        expected: Expected | None = None,
        on_encoded: Callable[[Eye, Tables], None] | None = None,
        on_verdict: Callable[[Verdict, StreamInfo], None] | None = None,
    ) -> None:
        self._on_encoded, self._on_verdict = on_encoded, on_verdict
        self._stream: StreamInfo | None = None
        self._unseen_ms, self._unseen_steps = 0.0, 0
        self.expect(scorer, expected or Expected())

    def expect(self, scorer: Scorer, expected: Expected) -> None:
        """Start afresh with these people. `scorer` may differ from the last only in its cohort."""
        self._scorer, self._expected = scorer, expected
        self.alarm: Reason | None = None  # the guard's, at the latest step
        if self._stream:
            self._watch()

    def push(self, block: SampleBlock) -> list[Verdict]:
        """The verdicts for the steps that this block completes. A new stream starts afresh."""
        if block.stream != self._stream:
            self._open(block.stream, len(block) / block.stream.rate_hz)
        if not (due := self._batcher.push(block, self._due_ms)):
            return []
        by_eye = [each.push(due) for each in self._extractors.values()]
        self._due_ms: float = next(iter(self._extractors.values())).due_ms
        if not by_eye[0]:
            return []
        if self._is_bulk:
            by_eye = list(map(self._encoded, self._extractors, by_eye))
        alarms = self._alarms(dict(zip(self._extractors, by_eye, strict=True)))
        return list(map(self._verdict, alarms, *by_eye))

    def interrupt(self, seconds: float) -> None:
        """Report that this much real time passed without samples, whatever the tracker says."""
        self._unseen_ms += seconds * 1000
        self._unseen_steps = 2  # the step under way began before the gap
        self._expected.tries.rest(seconds)

    def note_password(self) -> None:
        """Whoever is at the tracker has just unlocked the screen."""
        if self._stream:
            self._seat.note_password()

    def _encoded(self, eye: Eye, moments: list[ExtractedStep]) -> list[ExtractedStep]:
        """Encode all of a block's steps in one call, which is several times quicker."""
        tables = self._scorer.matcher.encoded(joined([each.tables for each in moments]))
        if self._on_encoded:
            self._on_encoded(eye, tables | {STEPS: table_of(each.step for each in moments)})
        for name, rows in tables.items():
            stop = 0
            for each in moments:
                start, stop = stop, stop + len(each.tables[name])
                each.tables[name] = rows[start:stop]
        return moments

    def _open(self, stream: StreamInfo, block_s: float) -> None:
        self._is_bulk = bool(self._on_encoded) or block_s >= _BULK_S
        extractors = self._scorer.extractors
        self._extractors = {
            eye: StreamExtractor(extractors, stream, eye) for eye in eyes_of(stream)
        }
        self._batcher, self._due_ms = Batcher(), -np.inf
        self._seat = Seat(self._scorer, stream, encoded=self._is_bulk)
        self._stream, self.alarm = stream, None
        self._unseen_ms, self._unseen_steps = 0.0, 0
        self._watch()

    def _watch(self) -> None:
        """Tell the seat whom to expect, and give each eye that counts a liveness guard."""
        expected, barred = self._expected, self._expected.barred_on(self._stream)
        self._seat.expect(self._scorer, expected, barred)
        self._guards: dict[Eye, LivenessGuard] = {}
        # A history is kept even if nobody can be verified, since checks rely on it.
        remembers = expected.history is not None and expected.admits(self._stream)
        if eyes := self._seat.eyes or (list(self._extractors) if remembers else []):
            enrolled, history = expected.enrolled or Enrolled([]), expected.history or History()
            self._guards = {eye: LivenessGuard(enrolled, history, i) for i, eye in enumerate(eyes)}

    def _verdict(self, alarm: Reason | None, *moments: ExtractedStep) -> Verdict:
        """Judge one step, given each eye's part of it."""
        self.alarm, seen = alarm, {}
        for place, eye in enumerate(self._extractors):
            step, _, tables = moments[place]
            seen[eye] = self._after_unseen(step, tables) if self._unseen_steps else (step, tables)
        if self._unseen_steps:
            self._unseen_steps -= 1
            self._unseen_ms = self._unseen_ms if self._unseen_steps else 0.0
        verdict = self._seat.judge(seen, alarm)
        if self._on_verdict and self._stream:
            self._on_verdict(verdict, self._stream)
        return verdict

    def _after_unseen(self, step: Step, tables: Tables) -> tuple[Step, Tables]:
        """The step with the time that `interrupt` reported as a gap in it."""
        if self._unseen_steps == 2:  # its saccades may be from before the gap
            tables = {name: rows[:0] for name, rows in tables.items()}
        return step._replace(gap_ms=max(step.gap_ms, self._unseen_ms + step.blind_ms)), tables

    def _alarms(self, by_eye: Mapping[Eye, list[ExtractedStep]]) -> list[Reason | None]:
        """For each step, the first reason that any eye's guard gives."""
        alarms: list[Reason | None] = []
        for place in range(len(next(iter(by_eye.values())))):
            alarm, first = None, None
            for eye, guard in self._guards.items():
                trace = by_eye[eye][place].trace
                # Some sources give one eye twice, and the second would be taken for a replay.
                if first is None or not np.array_equal(first, trace.x_deg):
                    reason, first = guard.push(trace), trace.x_deg
                    alarm = alarm or reason
            alarms.append(alarm)
        return alarms
