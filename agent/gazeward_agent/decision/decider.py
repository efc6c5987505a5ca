"""Every change of state that depends on who is looking. Levels are log-likelihood ratios.

Only the enrolment can grant `verified`. The gaze of a moment ago, which is the better reference,
can only take it away, so nobody can drift into being the reference.
"""

import math
from functools import partial
from typing import NamedTuple

from gazeward_agent.decision.changes import Changes, Priors
from gazeward_agent.decision.gallery import Evidence, Gallery
from gazeward_agent.decision.tries import Tries
from gazeward_agent.decision.window import Window
from gazeward_agent.verdict import STEP_MS
from gazeward_protocol.events import Reason, State

MIN_VERIFY_S = 4.0  # the liveness guard needs this long to notice a noisy loop of 2 s
MIN_REJECT_S = 5.0
HOLD = -2.0  # `verified` stays down to this margin...
HOLD_MS = 60_000.0  # ...for this long
REJECT = -4.5
COMEBACK, COMEBACK_S = 2.0, 8.0  # the margin that the latest gaze alone needs
PRIORS = Priors(
    (2.0, 3.5, 6.0, 10.0, 16.0, 24.0), unbroken=-1.8, gap=0.1, long_gap=3.0, suspect=2.5
)
CHANGED = -6.0  # gaze that disagrees this much is not weighed together with what came before
FORGIVEN_MS = 10_000.0  # of unbroken `verified`, after which earlier tries no longer count
_LUCKY_S, _LUCK = 10.0, 3.0  # the first seconds of a window are the luckiest, and cost more tries
_PRESSING = -3.0


class Outcome(NamedTuple):
    state: State
    reason: Reason
    evidence: Evidence | None = None
    odds: float = -math.inf  # that this is the enrolled person, as a log


class Decider:
    """Judges the gaze that comes into `window` from now on."""

    def __init__(self, window: Window, gallery: Gallery, tries: Tries) -> None:
        self._window, self._gallery, self._tries = window, gallery, tries
        self._changes = Changes(window, PRIORS)
        self._weighed_ms = window.end_ms
        self.forget(window.end_ms)

    def forget(self, before_ms: float) -> None:
        """Whoever is there now is not taken for who was there until then."""
        self._changes.begin(before_ms)
        self._standing, self._objection = State.UNSURE, Reason.MISMATCH
        self._evidence: Evidence | None = None
        self._cleared_ms = self._verified_ms = 0.0
        self._changed = False

    def note_change(self, at_ms: float) -> None:
        """The sitting has changed. A verified person has the better test, with the enrolment."""
        if self._standing is not State.VERIFIED:
            self._changes.begin(at_ms)

    def note_gap(self, at_ms: float, length_ms: float, reason: Reason) -> None:
        self._changes.note_gap(at_ms, length_ms, reason)

    def alarm(self, reason: Reason) -> Outcome:
        self.forget(self._window.end_ms)  # whatever matched was the copy
        self._standing, self._objection = State.REJECTED, reason
        return Outcome(State.REJECTED, reason)

    def is_pressing(self) -> bool:
        """Whether half a second sooner matters: the window is young, or a change is in the air."""
        near = self._standing is State.VERIFIED and self._changes.likeliest.odds > _PRESSING
        return near or self._window.gaze_s(self._changes.start_ms) < COMEBACK_S

    def weigh(self) -> None:
        """Take in fresh saccades."""
        before, evidence = self._evidence, self._since(self._changes.start_ms)
        if evidence is None:
            self._evidence = None
            if self._standing is State.VERIFIED:
                self._standing = State.UNSURE
            return
        self._evidence = evidence
        if self._clears(evidence, COMEBACK if self._standing is State.REJECTED else 0.0):
            self._standing, self._cleared_ms = State.VERIFIED, self._window.end_ms
        elif self._standing is State.VERIFIED and not self._holds(evidence, before):
            self._standing = State.UNSURE
        if evidence.ratio <= REJECT and evidence.gaze_s >= MIN_REJECT_S:
            self._standing, self._objection = State.REJECTED, Reason.MISMATCH
        if self._standing is not State.VERIFIED:
            self._begin_if_clear(self._window.ago_ms(COMEBACK_S), COMEBACK)
        if self._standing is State.VERIFIED:
            self._watch()
        if self._standing is State.VERIFIED and self._gallery.log_size:
            self._look_for_colleague()
        self._count_tries(evidence)

    def _since(self, time_ms: float) -> Evidence | None:
        return self._gallery.weigh(self._window.since(time_ms), self._window.gaze_s(time_ms))

    def _clears(self, evidence: Evidence, extra: float) -> bool:
        enough = evidence.gaze_s >= MIN_VERIFY_S and evidence.lead >= 0
        return enough and evidence.margin >= extra + self._tries.penalty

    def _holds(self, evidence: Evidence, before: Evidence | None) -> bool:
        lately = self._window.end_ms - self._cleared_ms <= HOLD_MS
        same = before is not None and before.user == evidence.user and evidence.lead >= 0
        return lately and same and evidence.margin >= HOLD + self._tries.penalty

    def _begin_if_clear(self, since_ms: float, extra: float) -> bool:
        """An owner need not wait until gaze that may be someone else's has left the window."""
        alone = self._since(since_ms) if since_ms > self._changes.start_ms else None
        if alone is None or not self._clears(alone, extra):
            return False
        self.forget(since_ms)
        self._standing, self._cleared_ms, self._evidence = (
            State.VERIFIED,
            self._window.end_ms,
            alone,
        )
        return True

    def _watch(self) -> None:
        """The latest gaze must agree with what came before it, or stand by itself."""
        while self._evidence:
            change = self._changes.update(partial(self._gallery.continuity, self._evidence.user))
            if change.odds <= 0 or not self._begin_if_clear(change.at_ms, 0.0):
                break
        if self._changes.likeliest.ratio <= CHANGED:
            self.forget(self._window.end_ms)
            self._changed = True

    def _look_for_colleague(self) -> None:
        """Recognising the next person is surer than noticing a change."""
        since_ms = self._window.ago_ms(COMEBACK_S)
        latest, whole = self._since(since_ms), self._evidence
        if latest and whole and latest.user != whole.user and latest.lead >= 0 and latest.ratio > 0:
            self.forget(since_ms)
            self._changed = True

    def _is_doubtful(self) -> bool:
        return self._changes.likeliest.odds > 0

    def _count_tries(self, evidence: Evidence) -> None:
        lately_ms = min(self._window.end_ms - self._weighed_ms, 2 * STEP_MS)
        self._weighed_ms = self._window.end_ms
        if self._standing is State.VERIFIED and not self._is_doubtful():
            self._verified_ms += lately_ms
            self._changed = False
            if self._verified_ms >= FORGIVEN_MS:
                self._tries.clear()
            return
        # The start of a trial is in doubt too, but only for want of gaze.
        if self._standing is not State.VERIFIED or self._changes.likeliest.ratio < PRIORS.unbroken:
            self._verified_ms = 0.0
            luck = _LUCK if evidence.gaze_s < _LUCKY_S else 1.0
            self._tries.spend(luck * lately_ms / 1000, evidence.margin)

    def outcome(self) -> Outcome:
        evidence, change = self._evidence, self._changes.likeliest
        odds = 0.0 if evidence is None else evidence.ratio - self._gallery.log_size
        if self._standing is State.REJECTED:
            return Outcome(State.REJECTED, self._objection, evidence, min(odds, 0.0))
        if self._standing is State.VERIFIED and self._is_doubtful():
            return Outcome(State.UNSURE, change.reason, evidence, min(odds, -change.odds))
        if self._standing is State.VERIFIED:
            return Outcome(State.VERIFIED, Reason.MATCH, evidence, odds)
        return Outcome(State.UNSURE, self._why_unsure(), evidence, odds)

    def _why_unsure(self) -> Reason:
        evidence = self._evidence
        if self._changed:
            return Reason.GAZE_CHANGED
        if evidence and evidence.margin >= 0 and evidence.lead < 0:
            return Reason.AMBIGUOUS
        if self._tries.penalty:
            return Reason.MANY_TRIES
        if evidence and self._gallery.is_strict(evidence.user):
            return Reason.UNFAMILIAR_SETUP
        return Reason.GATHERING
