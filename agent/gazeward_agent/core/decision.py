"""Stage 3: every change of state. Levels are natural logs of likelihood ratios.

Only the enrolment can grant `verified`. The gaze of a moment ago, which is the better reference,
can only take it away, so nobody can drift into being the reference.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from gazeward_agent.core.tries import Tries
from gazeward_agent.core.window import Evidence, Window
from gazeward_agent.signal.survey import Step
from gazeward_agent.verdict import STEP_MS
from gazeward_protocol.events import Reason, State

GAP_MS = 2000.0 - STEP_MS  # so that no `verified` still stands 2 s after the eye was lost
LONG_GAP_MS = 30_000.0
LAPSE_MS = 4000.0  # of an eye that makes no usable saccade

MIN_VERIFY_S = 3.0  # the liveness guard needs about two to notice a playback
MIN_REJECT_S = 5.0
HOLD = -1.5  # `verified` stays down to this margin...
HOLD_MS = 60_000.0  # ...for this long
REJECT = -6.0
COMEBACK, COMEBACK_MS = 2.0, 8000.0  # the margin that the latest gaze alone needs
DOUBT, CHANGE, AGREE = -1.0, -4.0, 2.5  # of continuity
RECENT_MS = (3500.0, 6000.0, 10_000.0, 16_000.0, 24_000.0)
MIN_EARLIER_MS = 2000.0
SETTLED_MS = 10_000.0  # of `verified`, after which earlier tries are forgiven


class Outcome(NamedTuple):
    state: State
    reason: Reason
    evidence: Evidence | None = None
    odds: float = -math.inf  # that this is the enrolled person, as a log


@dataclass
class _Doubt:
    """Someone else may have sat down."""

    reason: Reason
    first_ms: float  # gaze up to here is the owner's
    last_ms: float  # the latest chance to swap
    ratio: float = 0.0


class Decider:
    def __init__(self, window: Window, tries: Tries) -> None:
        self._window, self._tries = window, tries
        self._forget()

    def _forget(self, before_ms: float = 0.0) -> None:
        self._window.keep_since(before_ms)
        self._standing = State.UNSURE
        self._objection = Reason.MISMATCH  # why, while the standing is `rejected`
        self._evidence: Evidence | None = None
        self._doubt: _Doubt | None = None
        self._cleared_ms = self._verified_ms = 0.0
        self._weighed_ms = before_ms
        self._started = self._changed = False

    def step(self, step: Step, fresh: bool, idle_ms: float, alarm: Reason | None) -> Outcome:
        """`fresh`: the step brought saccades. `idle_ms`: for how long the eye has made none."""
        if step.gap_ms >= LONG_GAP_MS:
            self._forget(step.start_ms)
        elif step.gap_ms >= GAP_MS:
            self._suspect(Reason.AFTER_GAP, step.start_ms)
        if alarm:
            self._forget(self._window.end_ms)  # whatever matched was the copy
            self._standing, self._objection = State.REJECTED, alarm
            return Outcome(State.REJECTED, alarm)
        if idle_ms >= LAPSE_MS:
            self._suspect(Reason.NO_MOVEMENT, self._window.end_ms)
        elif fresh:
            self._weigh()
            self._count_tries()
        return self._outcome()

    def is_pressing(self) -> bool:
        """Whether half a second sooner matters: the window is young, or there is a new doubt."""
        since_ms = self._doubt.last_ms if self._doubt else self._window.start_ms
        return self._window.end_ms - since_ms < COMEBACK_MS

    def _weigh(self) -> None:
        self._evidence = evidence = self._window.weigh()
        if self._clears(evidence, 0.0 if self._standing is not State.REJECTED else COMEBACK):
            self._standing, self._cleared_ms = State.VERIFIED, self._window.end_ms
        elif self._standing is State.VERIFIED and not self._holds(evidence):
            self._standing = State.UNSURE
        if _refutes(evidence):
            self._standing, self._objection = State.REJECTED, Reason.MISMATCH
        if self._doubt:
            self._settle(self._doubt)
        if self._standing is State.VERIFIED and not self._doubt:
            self._watch()
        elif self._evidence:
            self._try_comeback()

    def _clears(self, evidence: Evidence, extra: float) -> bool:
        return evidence.gaze_s >= MIN_VERIFY_S and evidence.margin >= extra + self._tries.penalty

    def _holds(self, evidence: Evidence) -> bool:
        lately = self._window.end_ms - self._cleared_ms <= HOLD_MS
        return lately and evidence.margin >= HOLD + self._tries.penalty

    def _watch(self) -> None:
        """Look for a takeover at each of a few points in the recent past."""
        window = self._window
        points = [window.end_ms - each for each in RECENT_MS]
        splits = [(each, each) for each in points if each - window.start_ms >= MIN_EARLIER_MS]
        if not splits:
            return
        ratios = zip(window.continuity(splits), points, strict=False)
        if low := [(ratio, since_ms) for ratio, since_ms in ratios if ratio <= DOUBT]:
            ratio, since_ms = min(low)
            self._doubt = _Doubt(Reason.GAZE_CHANGED, since_ms, since_ms, ratio)

    def _suspect(self, reason: Reason, since_ms: float) -> None:
        if self._doubt:
            self._doubt.reason, self._doubt.last_ms, self._doubt.ratio = reason, since_ms, 0.0
        elif self._evidence:
            self._doubt = _Doubt(reason, since_ms, since_ms)

    def _settle(self, doubt: _Doubt) -> None:
        """Gaze since the doubt must agree with what came before it, or stand by itself."""
        window = self._window
        if self._standing is not State.VERIFIED:
            # Nobody's gaze is a reference yet, so only the latest chance to swap matters.
            doubt.first_ms = doubt.last_ms
            return
        splits = [(doubt.first_ms, doubt.first_ms), (doubt.first_ms, doubt.last_ms)]
        whole, latest = window.continuity(splits)
        doubt.ratio = 0.0 if math.isnan(whole + latest) else min(whole, latest)
        if doubt.ratio <= CHANGE:
            self._forget(window.end_ms)
            self._changed = True
        elif doubt.ratio >= AGREE:
            self._doubt = None
        elif self._clears(alone := window.weigh(doubt.last_ms), 0.0):
            self._begin_again(doubt.last_ms, alone)

    def _try_comeback(self) -> None:
        """The owner need not wait until someone else's gaze has left the window."""
        since_ms = self._window.end_ms - COMEBACK_MS
        since_ms = max(since_ms, self._doubt.last_ms) if self._doubt else since_ms
        if since_ms > self._window.start_ms:
            latest = self._window.weigh(since_ms)
            if self._clears(latest, COMEBACK):
                self._begin_again(since_ms, latest)

    def _begin_again(self, since_ms: float, evidence: Evidence) -> None:
        self._window.keep_since(since_ms)
        self._standing, self._cleared_ms = State.VERIFIED, self._window.end_ms
        self._evidence, self._doubt = evidence, None

    def _count_tries(self) -> None:
        lately_ms = min(self._window.end_ms - self._weighed_ms, 2 * STEP_MS)
        self._weighed_ms = self._window.end_ms
        if self._standing is State.VERIFIED and not self._doubt:
            self._verified_ms += lately_ms
            self._changed = False
            if self._verified_ms >= SETTLED_MS:
                self._tries.clear()
            return
        if not self._started:
            self._tries.start()
        self._started = True
        self._tries.spend(lately_ms / 1000)

    def _outcome(self) -> Outcome:
        evidence, doubt = self._evidence, self._doubt
        odds = 0.0 if evidence is None or math.isnan(evidence.ratio) else evidence.ratio
        if self._standing is State.REJECTED:
            return Outcome(State.REJECTED, self._objection, evidence, min(odds, 0.0))
        if doubt and self._standing is State.VERIFIED:
            return Outcome(State.UNSURE, doubt.reason, evidence, min(odds, doubt.ratio))
        if self._standing is State.VERIFIED:
            return Outcome(State.VERIFIED, Reason.MATCH, evidence, odds)
        waiting = Reason.UNFAMILIAR_SETUP if self._window.is_strict else Reason.GATHERING
        return Outcome(
            State.UNSURE, Reason.GAZE_CHANGED if self._changed else waiting, evidence, odds
        )


def _refutes(evidence: Evidence) -> bool:
    return evidence.ratio <= REJECT and evidence.gaze_s >= MIN_REJECT_S
