"""Weighs a stream's gaze against the gallery, and follows the phase that this leads to.

Only the enrolment can grant `verified`. The gaze of a moment ago, which is the better reference,
can only take it away, so nobody can drift into being the reference.
"""

from functools import partial

from gazeward_agent.decision.changes import Changes
from gazeward_agent.decision.gallery import Evidence, Gallery
from gazeward_agent.decision.states import Cue, Phase, Standing, after
from gazeward_agent.decision.tries import Tries
from gazeward_agent.decision.window import Window
from gazeward_agent.scoring.levels import Levels
from gazeward_agent.signal.tables import STEP_MS
from gazeward_protocol.events import Reason

MIN_VERIFY_S = 4.0  # the liveness guard needs this long to notice a noisy loop of 2 s
FORGIVEN_MS = 10_000.0  # of unbroken `verified`, after which earlier tries no longer count
_PRESSING = -3.0  # log odds of a change


class Decider:
    """Judges the gaze that comes into `window` from now on."""

    def __init__(self, window: Window, gallery: Gallery, tries: Tries, levels: Levels) -> None:
        self._window, self._gallery, self._tries, self._levels = window, gallery, tries, levels
        self._changes = Changes(window, levels.takeover)
        self._phase, self._weighed_ms = Phase.GATHERING, window.end_ms
        self.forget(window.end_ms)

    def forget(self, before_ms: float, cue: Cue = Cue.BREAK) -> None:
        """Whoever is there now is not taken for who was there until then."""
        self._changes.begin(before_ms)
        self._phase, self._objection = after(self._phase, cue), Reason.MISMATCH
        self.evidence: Evidence | None = None
        self._cleared_ms = self._verified_ms = 0.0

    def note_change(self, at_ms: float) -> None:
        """The sitting has changed. A verified person has the better test, with the enrolment."""
        if self._phase is not Phase.MATCHED:
            self._changes.begin(at_ms)
        if self._objection is Reason.MISMATCH:
            self._phase = after(self._phase, Cue.NEW_SITTING)

    def note_gap(self, at_ms: float, length_ms: float, reason: Reason) -> None:
        self._changes.note_gap(at_ms, length_ms, reason)

    def alarm(self, reason: Reason) -> None:
        self.forget(self._window.end_ms, Cue.MISMATCH)  # whatever matched was the copy
        self._objection = reason

    def is_pressing(self) -> bool:
        """Whether half a second sooner matters: the window is young, or a change is in the air."""
        near = self._phase is Phase.MATCHED and self._changes.likeliest.log_odds > _PRESSING
        return near or self._window.gaze_s(self._changes.start_ms) < self._levels.comeback_s

    def weigh(self) -> None:
        """Take in fresh saccades."""
        evidence = self._since(self._changes.start_ms)
        cue = self._cue(evidence) if evidence else Cue.WEAK
        if cue in (Cue.WEAK, Cue.PLAUSIBLE) and evidence and self._has_disagreed():
            cue = Cue.CHANGE
        self._phase, self.evidence = after(self._phase, cue), evidence
        if evidence is None:
            return
        if cue is Cue.MISMATCH:
            self._objection = Reason.MISMATCH
        elif cue in (Cue.MATCH, Cue.CLEAR_MATCH):
            self._cleared_ms = self._window.end_ms
        lately_ms = self._window.ago_ms(self._levels.comeback_s)
        if self._phase is not Phase.MATCHED:
            self._begin_if_clear(lately_ms, self._levels.comeback)
        if self._phase is Phase.MATCHED:
            self._watch()
        if self._phase is Phase.MATCHED and self._gallery.log_size:
            self._look_for_colleague(lately_ms)
        self._count_tries(evidence)

    @property
    def standing(self) -> Standing:
        evidence = self.evidence
        return Standing(
            self._phase,
            objection=self._objection,
            doubt=self._changes.likeliest.reason if self._is_doubted() else None,
            is_ambiguous=bool(evidence and evidence.margin >= 0 > evidence.lead),
            has_many_tries=self._tries.penalty > 0,
            is_strict=bool(evidence and evidence.user in self._gallery.strict),
        )

    @property
    def log_odds(self) -> float:
        """That this is the enrolled person."""
        log_odds = self.evidence.llr - self._gallery.log_size if self.evidence else 0.0
        if self._phase in (Phase.REJECTED, Phase.REPLACED):
            return min(log_odds, 0.0)
        return min(log_odds, -self._changes.likeliest.log_odds) if self._is_doubted() else log_odds

    def _since(self, time_ms: float) -> Evidence | None:
        window, is_whole = self._window, time_ms == self._changes.start_ms
        return self._gallery.weigh(window.since(time_ms), window.gaze_s(time_ms), is_whole)

    def _cue(self, evidence: Evidence) -> Cue:
        levels = self._levels
        if evidence.llr <= levels.reject and evidence.gaze_s >= levels.reject_s:
            return Cue.MISMATCH
        if self._clears(evidence, 0.0):
            return Cue.CLEAR_MATCH if self._clears(evidence, levels.comeback) else Cue.MATCH
        lately = self._window.end_ms - self._cleared_ms <= levels.hold_s * 1000
        same = self.evidence and self.evidence.user == evidence.user and evidence.lead >= 0
        holds = lately and same and evidence.margin >= levels.hold + self._tries.penalty
        if holds and self._phase is Phase.MATCHED:
            return Cue.NEAR
        return (
            Cue.PLAUSIBLE if evidence.llr >= 0 and evidence.gaze_s >= levels.reject_s else Cue.WEAK
        )

    def _clears(self, evidence: Evidence, extra: float) -> bool:
        enough = evidence.gaze_s >= MIN_VERIFY_S and evidence.lead >= 0
        return enough and evidence.margin >= extra + self._tries.penalty

    def _begin_if_clear(self, since_ms: float, extra: float) -> bool:
        """An owner need not wait until gaze that may be someone else's has left the window."""
        alone = self._since(since_ms) if since_ms > self._changes.start_ms else None
        if alone is None or not self._clears(alone, extra):
            return False
        self.forget(since_ms, Cue.CLEAR_MATCH)
        self._cleared_ms, self.evidence = self._window.end_ms, alone
        return True

    def _watch(self) -> None:
        """The latest gaze must agree with what came before it, or stand by itself."""
        while self.evidence:
            change = self._changes.update(partial(self._gallery.continuity, self.evidence.user))
            if change.log_odds <= 0 or not self._begin_if_clear(change.at_ms, 0.0):
                break
        if self._changes.likeliest.llr <= self._levels.changed:
            self.forget(self._window.end_ms, Cue.CHANGE)

    def _look_for_colleague(self, since_ms: float) -> None:
        """Recognising the next person is surer than noticing a change."""
        latest, whole = self._since(since_ms), self.evidence
        if latest and whole and latest.user != whole.user and latest.lead >= 0 and latest.llr > 0:
            self.forget(since_ms, Cue.CHANGE)

    def _is_doubted(self) -> bool:
        return self._phase is Phase.MATCHED and self._changes.likeliest.log_odds > 0

    def _has_disagreed(self) -> bool:
        """The start of a trial is in doubt too, but only for want of gaze."""
        return self._is_doubted() and self._changes.likeliest.llr < self._levels.takeover.unbroken

    def _count_tries(self, evidence: Evidence) -> None:
        lately_ms = min(self._window.end_ms - self._weighed_ms, 2 * STEP_MS)
        self._weighed_ms = self._window.end_ms
        matched = self._phase is Phase.MATCHED
        if matched and not self._is_doubted():
            self._verified_ms += lately_ms
            if self._verified_ms >= FORGIVEN_MS:
                self._tries.clear()
        elif not matched or self._has_disagreed():
            self._verified_ms = 0.0
            self._tries.spend(lately_ms / 1000, evidence.margin, evidence.gaze_s)
