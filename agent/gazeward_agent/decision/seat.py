"""Who is at the tracker, stretch by stretch. The daemon, `verify` and the evaluation share it.

Nobody can be replaced at a tracker without the eye being lost. So a stretch earns `verified` by
all of its gaze, and keeps it. After a gap long enough for a swap, the next starts from nothing.
"""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from gazeward_agent.decision.changes import Verified, change_in
from gazeward_agent.decision.screening import GAP_MS, Screened, Screening, Seen
from gazeward_agent.decision.sitting import Sitting
from gazeward_agent.decision.states import (
    MIN_VERIFY_S,
    Observation,
    Obstacles,
    Phase,
    Standing,
    state_of,
    step,
)
from gazeward_agent.decision.stretch import Stretch
from gazeward_agent.decision.tries import Tries
from gazeward_agent.matchers.extraction import eyes_of
from gazeward_agent.scoring.gallery import Evidence, Gallery
from gazeward_agent.scoring.profiles import Profile, Summary
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import STEP_MS, Tables
from gazeward_agent.verdict import PASSWORD_WITHIN_S, Verdict
from gazeward_protocol.events import Reason, State
from gazeward_protocol.samples import StreamInfo

_SITTING_GAP_MS = 30_000.0
_REFERENCE_GAP_MS = 1_800_000.0  # after which verified stretches are forgotten
_FORGIVEN_S = 10.0  # of `verified`, after which earlier tries no longer count
# The gaze between two looks at a stretch, as a share of what it has, and at most
_LOOK_SHARE, _LOOK_S = 0.04, 2.0


@dataclass(frozen=True)
class Candidates:
    """Whom a seat may verify."""

    profiles: Mapping[str, Profile] = field(default_factory=dict)
    tries: Tries = field(default_factory=Tries)
    learners: Collection[str] = ()  # those for whom the password may vouch
    relief: float = 0.0  # taken off the threshold


@dataclass
class _Present:
    """The present stretch, and what has been found of it."""

    gaze: Stretch
    id: str
    standing: Standing
    evidence: Evidence | None = None
    follows: str | None = None  # the earlier stretch that it has matched
    has_password: bool = False
    doubted: str | None = None  # who was verified until the change that began it
    is_likely: bool = False  # no gap parts it from the password, or from somebody verified
    looked_s: float = 0.0  # its gaze at the last look
    verified_s: float = 0.0


class Seat:
    """With `encoded`, the tables that it is given have been through the matcher's `encoded`."""

    def __init__(self, scorer: Scorer, stream: StreamInfo, *, encoded: bool = False) -> None:
        self._scorer, self._stream = scorer, stream
        self._encode: Callable[[Tables], Tables] = dict if encoded else scorer.matcher.encoded
        self._screening = Screening(stream, scorer.matcher.table(), scorer.settings.swap_s)
        self._sitting = Sitting(scorer)
        self._now_ms, self._password_ms = 0.0, -math.inf
        self._gallery: Gallery | None = None
        self._present = self._opened(Standing())
        self.expect(scorer, Candidates())

    def expect(self, scorer: Scorer, candidates: Candidates, barred: Reason | None = None) -> None:
        """Verify any of these people, on the gaze from now on, unless that is `barred`."""
        # The person has not changed, so whatever the lock knows of the stretch still holds.
        last = self._present
        self._begin(Standing())
        self._present.id, self._present.follows = last.id, last.follows
        tracked, profiles = eyes_of(self._stream), candidates.profiles
        people = {
            name: each.for_verifying(tracked)
            for name, each in profiles.items()
            if each.is_enough and not barred
        }
        self.eyes = [eye for eye in tracked if any(eye in own.eyes for own in people.values())]
        if people:
            scorer.require_thresholds()
        self._scorer, self._candidates = scorer, candidates
        self._gallery = Gallery(scorer, people) if people else None
        unmet = None if people else Reason.BAD_ENROLMENT if profiles else Reason.NO_USER
        self._obstacles = Obstacles(barred, unmet)
        self._on_other_eye = {name for name in people if not profiles[name].has_enough_of(tracked)}

    def note_password(self) -> None:
        """Whoever is at the tracker, or is about to be, has just unlocked the screen."""
        self._present.has_password = bool(self._present.gaze.gaze_s)
        self._password_ms = -math.inf if self._present.has_password else self._now_ms

    def judge(self, seen: Seen, alarm: Reason | None = None) -> Verdict:
        """One step. An `alarm` says why its gaze is not that of a living eye."""
        user = self._present.standing.user
        # An eye that is not enrolled can keep nobody verified.
        eyes = self._gallery.references[user].eyes if self._gallery and user is not None else ()
        now = self._screening.screen(seen, eyes or self.eyes or seen.keys())
        self._now_ms = now.step.start_ms
        if now.signal.is_supported:
            self._follow_gap(now.step.gap_ms)
            self._take(now)
        if alarm and self._gallery:
            self._gallery.forget()  # whatever matched may have been the copy
            self._present.standing = Standing()
            self._begin(Standing(Phase.REJECTED, alarm))
        return self._verdict(now, alarm)

    def _opened(self, standing: Standing, gaze: Stretch | None = None) -> _Present:
        gaze = gaze or Stretch(self._scorer.matcher, self._scorer.settings.window_s, self._now_ms)
        return _Present(gaze, f"{self._stream.stream_id}@{gaze.start_ms:.0f}", standing)

    def _begin(self, standing: Standing, rest: Stretch | None = None) -> None:
        """End the present stretch. The next has no gaze, or the `rest` after a change in it."""
        last, self._present = self._present, self._opened(standing, rest)
        if not last.gaze.gaze_s:
            return
        last.gaze.take_in(self._encode)
        sums = last.gaze.sums()
        self._sitting.end_stretch(sums, last.gaze.gaze_s, last.id, matched=bool(last.follows))
        if rest:
            self._present.doubted = last.standing.user
            self._present.is_likely = (
                last.is_likely or last.has_password or last.standing.user is not None
            )
        if self._gallery and last.evidence:
            self._keep(self._gallery, last, last.evidence, last.gaze.older if rest else sums)

    def _keep(self, gallery: Gallery, last: _Present, evidence: Evidence, sums: Summary) -> None:
        """Remember a stretch that has ended, as far as it is known whose it was."""
        levels, user = self._scorer.levels, evidence.user
        is_verified = last.standing.user == user
        if is_verified and evidence.margin >= levels.join + min(self._extra(last, user), 0.0):
            gallery.add(user, sums)
        elif (
            is_verified or last.is_likely or last.has_password
        ) and evidence.score >= levels.relent:
            gallery.add_likely(user, sums)

    def _follow_gap(self, gap_ms: float) -> None:
        present = self._present
        if gap_ms >= self._scorer.settings.swap_s * 1000:
            if present.gaze.gaze_s or present.standing.phase is Phase.REJECTED:
                self._begin(Standing(reason=Reason.AFTER_GAP))
        elif gap_ms >= GAP_MS:
            gaps_ms = present.gaze.gaps_ms
            # One gap is seen at each step for which it lasts.
            if gaps_ms and present.gaze.gaze_s_before(max(gaps_ms)) == present.gaze.gaze_s:
                del gaps_ms[max(gaps_ms)]
            gaps_ms[self._now_ms] = gap_ms
        if gap_ms >= _SITTING_GAP_MS and self._sitting.began_ms is not None:
            self._sitting = Sitting(self._scorer)
        if gap_ms >= _REFERENCE_GAP_MS and self._gallery:
            self._gallery.forget()

    def _take(self, now: Screened) -> None:
        present = self._present
        if now.step.usable_ms and not present.gaze.gaze_s:
            present.has_password = self._now_ms - self._password_ms <= PASSWORD_WITHIN_S * 1000
            self._password_ms = -math.inf
        present.gaze.add(now.step, now.tables)
        gaze_s = present.gaze.gaze_s
        between_s = _LOOK_S if present.standing.user is not None else _LOOK_SHARE * gaze_s
        if now.has_moved and gaze_s - present.looked_s >= min(between_s, _LOOK_S):
            self._look(now.step.tracker_ms)

    def _look(self, tracker_ms: float) -> None:
        """Compute the LLRs of the stretch so far, and then its standing."""
        present, gallery = self._present, self._gallery
        present.gaze.take_in(self._encode)
        if (at_ms := change_in(present.gaze, self._scorer, self._verified())) is not None:
            was_rejected = present.standing.phase is Phase.REJECTED
            standing = present.standing if was_rejected else Standing(reason=Reason.GAZE_CHANGED)
            # The moment is only roughly known, so the gaze around it is nobody's.
            fresh_ms = max(at_ms, present.gaze.ago_ms(self._scorer.levels.fresh_s))
            self._begin(standing, present.gaze.split(at_ms, fresh_ms))
            present = self._present
        gaze, gaze_s = present.gaze.summary(), present.gaze.gaze_s
        present.evidence = evidence = gallery.weigh(gaze) if gallery else None
        if evidence:
            extra = self._extra(present, evidence.user)
            if self._has_returned(evidence, gaze):
                extra = self._candidates.tries.penalty - self._scorer.levels.return_relief
            seen = Observation(evidence, gaze_s, extra)
            present.standing = step(present.standing, seen, self._scorer.levels)
            self._link(evidence, gaze)
            self._count_tries(evidence, min(gaze_s - present.looked_s, 2 * _LOOK_S))
        self._sitting.weigh(gaze, gaze_s, present.standing.user, tracker_ms)
        present.looked_s = gaze_s

    def _verified(self) -> Verified | None:
        user, evidence = self._present.standing.user, self._present.evidence
        if user is None or not (self._gallery and evidence):
            return None
        return Verified(self._gallery.likely[user], evidence.shift, self._score_since)

    def _score_since(self, time_ms: float) -> float:
        """Of the latest gaze against the verified person's enrolment alone."""
        gaze, user = self._present.gaze.summary_since(time_ms), self._present.standing.user
        evidence = self._gallery.weigh(gaze, enrolled_only=True) if self._gallery else None
        return evidence.score if evidence and evidence.user == user else -math.inf

    def _has_returned(self, evidence: Evidence, gaze: Summary) -> bool:
        """Whether all the gaze since a change shows that it was none."""
        present, user = self._present, evidence.user
        if not self._gallery or user != present.doubted or present.standing.user is not None:
            return False
        llr = self._scorer.sameness(gaze, self._gallery.likely[user].summary(gaze))
        return llr - evidence.shift >= self._scorer.levels.return_llr

    def _extra(self, present: _Present, user: str) -> float:
        """How much higher than usual the threshold is for this stretch."""
        candidates, levels = self._candidates, self._scorer.levels
        is_long = present.gaze.gaze_s >= levels.password_s
        if present.has_password and is_long and user in candidates.learners:
            return -levels.password_relief
        early = levels.early_extra(present.gaze.gaze_s)
        return candidates.tries.penalty + early - candidates.relief

    def _link(self, evidence: Evidence, gaze: Summary) -> None:
        """For a lock that trusts an earlier stretch: find out whether this one matches it."""
        present, sitting, scorer = self._present, self._sitting, self._scorer
        is_open = sitting.earlier_id and not present.follows and present.gaze.gaze_s >= MIN_VERIFY_S
        if not is_open or present.standing.phase is Phase.REJECTED:
            return
        score = scorer.sameness(gaze, sitting.earlier) - evidence.shift
        if score >= scorer.threshold + scorer.levels.follow:
            present.follows = sitting.earlier_id

    def _count_tries(self, evidence: Evidence, lately_s: float) -> None:
        present, tries = self._present, self._candidates.tries
        if present.standing.user is None:
            tries.spend(lately_s, evidence.margin, present.gaze.gaze_s)
            return
        present.verified_s += lately_s
        if present.verified_s >= _FORGIVEN_S:
            tries.clear()

    def _verdict(self, now: Screened, alarm: Reason | None) -> Verdict:
        present, obstacles = self._present, self._obstacles
        evidence, standing, began_ms = present.evidence, present.standing, self._sitting.began_ms
        if self._gallery and standing.phase is Phase.GATHERING:
            obstacles = Obstacles(
                is_ambiguous=bool(evidence and evidence.margin >= 0 > evidence.lead),
                has_many_tries=self._candidates.tries.penalty > 0,
                has_look_alike=bool(evidence and evidence.has_look_alike),
                is_other_eye=bool(evidence and evidence.user in self._on_other_eye),
            )
        state, reason, is_shown = state_of(now.signal, standing, obstacles)
        evidence = evidence if is_shown else None
        log_odds = evidence.score - self._gallery.log_size if evidence and self._gallery else 0.0
        if standing.phase is Phase.REJECTED:
            log_odds = min(log_odds, 0.0)
        has_confidence = self._gallery and is_shown and not alarm
        return Verdict(
            (now.step.start_ms + STEP_MS) / 1000,
            now.step.tracker_ms,
            state,
            reason,
            now.quality,
            evidence.score if evidence else None,
            0.5 + 0.5 * math.tanh(log_odds / 2) if has_confidence else 0.0,
            present.looked_s if evidence else 0.0,
            evidence.similarities if evidence else {},
            standing.user if state is State.VERIFIED else None,
            evidence.margin if evidence else None,
            None if began_ms is None else f"{self._stream.stream_id}@{began_ms:.0f}",
            present.id if present.gaze.gaze_s else None,
            present.follows,
            present.has_password,
        )
