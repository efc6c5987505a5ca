"""A live enrolment: it takes blocks of gaze, and says what to show. It does no input or output."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from gazeward_agent.enrolment.colleagues import SAT_ALREADY
from gazeward_agent.enrolment.dots import Dots, Place, ToDegrees
from gazeward_agent.enrolment.quality import accepted_s
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Reason, Source, State
from gazeward_protocol.reasons import explain
from gazeward_protocol.samples import SampleBlock, StreamInfo, concatenate

Task = Literal["reading", "dots", "passive"]


# Each task of a sitting, with the seconds of usable gaze at which it is over
GUIDED: Mapping[Task, float] = {"reading": 60.0, "dots": 90.0}
PASSIVE: Mapping[Task, float] = {"passive": 90.0}
CHECK_S = 60.0  # the most that the final check takes; it ends as soon as it has a verdict


_BLINK_MS = 1000.0  # lost samples are kept for this long, so that a blink stays a blink
_LONG_GAP_MS = 10_000.0  # long enough to change seats
_MIN_PART_S = 15.0  # the least that can be told from someone else's gaze
_MAX_KEPT_S = 600.0
_UNUSABLE = {Reason.NO_EYE, Reason.POOR_SIGNAL, Reason.UNSUPPORTED_RATE, Reason.NO_MOVEMENT}


class View(msgspec.Struct, frozen=True, tag="recording"):
    """What to show the person now."""

    task: Task
    checking: bool
    usable_s: float
    needed_s: float
    advice: str | None
    dot: Place | None


class Recorded(NamedTuple):
    parts: dict[str, SampleBlock]
    notes: list[str]
    doubts: list[str]


class GuidedRecording:
    """Collects usable gaze for each task. With `check`, it then tries fresh gaze against that.

    With `colleagues`, the sitting fails as soon as that verifier recognises the person.
    """

    def __init__(
        self,
        scorer: Scorer,
        ends_s: Mapping[Task, float],
        *,
        check: bool,
        allow_replay: bool,
        to_deg: ToDegrees | None = None,
        colleagues: Verifier | None = None,
    ) -> None:
        self.recorded: Recorded | None = None
        self._scorer, self._ends_s, self._to_deg = scorer, ends_s, to_deg
        self._check, self._allow_replay, self._colleagues = check, allow_replay, colleagues
        self._guided = "passive" not in ends_s
        self._start(None)

    def _start(self, stream: StreamInfo | None, why: str | None = None) -> None:
        self._restarted = f"{why}, so this has begun again." if why and self._usable_s else None
        self._stream = stream
        self._monitor = Verifier(self._scorer)
        self._checker: Verifier | None = None
        self._dots = Dots()
        self._parts: dict[str, SampleBlock] = {}
        self._blocks: list[SampleBlock] = []
        self._advice: str | None = None
        self._task, *self._later_tasks = self._ends_s
        self._usable_s: float = 0.0
        self._kept_s = self._checked_s = 0.0
        self._last_eye_ms = -math.inf

    def view(self) -> View:
        task = next(iter(self._ends_s)) if self._checker else self._task
        return View(
            task,
            checking=self._checker is not None,
            usable_s=round(self._usable_s, 1),
            needed_s=max(self._ends_s.values()),
            advice=self._advice or self._restarted,
            dot=self._dots.place if task == "dots" else None,
        )

    def push(self, block: SampleBlock) -> None:
        """Takes the next block. Raises GazewardError once the sitting has failed."""
        if block.stream.source is not Source.LIVE and not self._allow_replay:
            raise GazewardError(
                f"This gaze is {block.stream.source}, not live: use a tracker, or for a test "
                "pass --allow-replay."
            )
        if block.stream != self._stream:
            self._start(block.stream, "The stream was restarted")
        earlier = self._colleagues.push(block) if self._colleagues else []
        if any(each.state is State.VERIFIED for each in earlier):
            raise GazewardError(SAT_ALREADY)
        for verdict in self._monitor.push(block):
            self._advice = str(explain(verdict.reason)) if verdict.reason in _UNUSABLE else None
        valid = np.isfinite(block.gaze_deg.sum(axis=2)).sum(axis=1) > 0
        usable_s = 0.0 if self._advice else float(valid.sum() / block.stream.rate_hz)
        if usable_s:
            if self._usable_s and abs(block.time_ms[0] - self._last_eye_ms) > _LONG_GAP_MS:
                self._after_long_gap()
            self._last_eye_ms = block.time_ms[valid][-1]
        if self._checker:
            self._try(self._checker, block, usable_s)
        elif usable_s or abs(block.time_ms[0] - self._last_eye_ms) < _BLINK_MS:
            self._collect(block, usable_s)

    def _after_long_gap(self) -> None:
        """Starts over, or begins a new part, since somebody else may be sitting there now."""
        if self._guided:
            self._start(self._stream, "The eye was away for a while")
        elif sum(len(each) / each.stream.rate_hz for each in self._blocks) >= _MIN_PART_S:
            self._end_part()  # an experiment has breaks; the parts are compared before saving

    def _collect(self, block: SampleBlock, usable_s: float) -> None:
        self._blocks.append(block)
        self._usable_s += usable_s
        self._kept_s += len(block) / block.stream.rate_hz
        if self._kept_s > _MAX_KEPT_S:
            raise GazewardError(str(explain(Reason.POOR_SIGNAL)))
        if self._usable_s > _MIN_PART_S:
            self._restarted = None
        if self._task == "dots":
            self._dots.push(block)
        if self._usable_s < self._ends_s[self._task]:
            return
        self._end_part()
        if self._later_tasks:
            self._task = self._later_tasks.pop(0)
            return
        recordings = list(self._parts.values())
        accepted_s(prepared := list(map(self._scorer.prepare, recordings)))
        if self._check:
            # Without the cohort, since this person may be in it already.
            expected = Expected.of({"": self._scorer.profile(prepared)}, recordings)
            self._checker = Verifier(self._scorer.at_site({}), expected)
        else:
            self._finish([], [])

    def _end_part(self) -> None:
        label = f"the gaze on the {self._task}" if self._guided else f"part {len(self._parts) + 1}"
        self._parts[label], self._blocks = concatenate(self._blocks), []

    def _try(self, checker: Verifier, block: SampleBlock, usable_s: float) -> None:
        self._checked_s += usable_s
        for verdict in checker.push(block):
            if verdict.state is State.VERIFIED:
                self._finish([f"Fresh gaze was verified after {self._checked_s:.0f} s."], [])
                return
            if verdict.state is State.REJECTED:
                raise GazewardError(
                    f"The check on fresh gaze failed ({verdict.reason}), so nothing was saved. "
                    "Start again, with one person at the tracker throughout."
                )
        if self._checked_s >= CHECK_S:
            doubt = f"Fresh gaze was not verified in {CHECK_S:.0f} s, nor may it be later."
            self._finish([], [doubt])

    def _finish(self, notes: list[str], doubts: list[str]) -> None:
        if self._guided:
            accuracy = self._dots.accuracy(self._to_deg)
            (notes if accuracy.good else doubts).insert(0, str(accuracy))
        self.recorded = Recorded(self._parts, notes, doubts)
