"""What the daemon does when a block of samples or a request comes, or when an event is due."""

import logging
import math

from gazeward_agent.daemon.announcer import SILENCE_S, Announcer, Arrival
from gazeward_agent.daemon.checks import Checks
from gazeward_agent.daemon.choices import Choices
from gazeward_agent.daemon.live_verifier import LiveVerifier
from gazeward_agent.daemon.pace import LagMeter
from gazeward_agent.daemon.refresher import Refresher
from gazeward_agent.logbook.audit import AuditLog
from gazeward_agent.verdict import NOBODY_THERE, PASSWORD_WITHIN_S, Verdict
from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.events import NOBODY, Choice, Reason, State
from gazeward_protocol.reasons import LAG_REMEDY
from gazeward_protocol.samples import SampleBlock
from gazeward_protocol.transport import clock

log = logging.getLogger(__name__)

# If steps come at least this far apart, the agent sleeps between them and lets the blocks queue up.
_STEP_APART_S = 0.43
_MIN_BLOCK_S = 0.01  # smaller ones might fill the queue meanwhile


class Agent:
    def __init__(
        self,
        live: LiveVerifier,
        announcer: Announcer,
        audit: AuditLog,
        choices: Choices,
        refresher: Refresher,
        checks: Checks,
        faults: Tally,
    ) -> None:
        self._live = live
        self._announcer = announcer
        self._audit = audit
        self._choices = choices
        self._refresher = refresher
        self._checks = checks
        self._faults = faults
        self._pace = LagMeter()
        self._block_s = clock.steady_s()  # when the latest block was sent
        self._eye_s = -math.inf  # when the tracker last saw an eye at the end of a block
        self._away_s = 0.0
        self._concluded_s, self._steps_on_time = -math.inf, 0
        self._password_s = -math.inf  # of an unlock that no gaze has followed yet
        self.may_sleep = False  # until an event is due. Waking costs more than judging a block.

    def begin(self, configured: Choice, *, must_be_enrolled: bool) -> None:
        """Take up the choice that an earlier run was given, or else the configured one."""
        configured = self._live.checked(configured, must_be_enrolled=False)
        try:
            kept = self._choices.standing()
            if kept is not None:
                kept = self._live.checked(kept, must_be_enrolled=False)
        except GazewardError as error:
            self._faults.add("unreadable choices", error)
            self._switch(NOBODY, "unreadable")
            return
        if kept is None:
            self._live.checked(configured, must_be_enrolled=must_be_enrolled)
            self._choices.discard()  # only now: a start that fails changes nothing
            self._switch(configured, "configured")
            return
        if configured not in (NOBODY, kept):
            log.warning(
                "Not expecting %s: `gazeward expect` has since chosen %s.", configured, kept
            )
        self._switch(kept, "kept")

    def expect(self, choice: Choice) -> None:
        choice = self._live.checked(choice, must_be_enrolled=True)
        try:
            self._choices.keep(choice)  # first, so that a crash cannot undo what apps have seen
        finally:
            self._switch(choice, "asked")

    def forgive(self) -> None:
        self._live.forgive()
        self._audit.note("forgive", user=self._live.choice.user)

    def note_password(self) -> None:
        """Credit an unlock to the next gaze, since people look at the keyboard as they type."""
        self._password_s = clock.steady_s()

    def take(self, block: SampleBlock, sent_s: float) -> bool:
        """Judge a block, and announce any verdicts. Returns whether there was one."""
        self._announcer.follow(block.stream, float(block.time_ms[0]), sent_s)
        unseen_s = self._note_arrival(block, sent_s)
        try:
            verdicts = self._live.push(block, unseen_s, sent_s - self._pace.lag_s)
        except Exception as error:  # whatever gaze can do to the core, the next block starts clean
            self._faults.add("failed blocks", repr(error))
            self._live.recover()
            self._withdraw(same_sitting=False)
            return False
        if not verdicts or self._conclude(block, sent_s, verdicts):
            self._refresher.push(block, verdicts)
            self._pass_on_password(sent_s, verdicts)
        if not self._pace.is_late:  # after the event, which must not wait for them
            self._checks.take(block, sent_s - self._pace.lag_s, unseen_s, verdicts)
        return bool(verdicts)

    def _conclude(self, block: SampleBlock, sent_s: float, verdicts: list[Verdict]) -> bool:
        """Announce the verdicts. Returns False, and announces none, if an enrolment has changed."""
        self._pace.settle()
        is_on_time = sent_s - self._concluded_s > _STEP_APART_S > 4 * self._pace.lag_s
        self._concluded_s, self._steps_on_time = sent_s, (self._steps_on_time + 1) * is_on_time
        # A quick replay that waits for us can seem to keep time for one step, but never for two.
        is_coarse = len(block) / block.stream.rate_hz >= _MIN_BLOCK_S
        self.may_sleep = self._steps_on_time >= 2 and is_coarse
        if self._follow_enrolment():
            return False
        # After a silence, all but the last describe the pause, which apps have lived through.
        first = -1 if self._announcer.is_silent else 0
        lag_s = self._pace.lag_s
        if self._pace.is_late:
            self._faults.add("late verdicts", f"The gaze is {lag_s:.1f} s old. {LAG_REMEDY}")
            verdicts[:] = map(_too_late, verdicts)
        for verdict in verdicts[first:]:
            self._announcer.announce(verdict, Arrival(block.stream, sent_s, self._eye_s, lag_s))
        return True

    def _pass_on_password(self, sent_s: float, verdicts: list[Verdict]) -> None:
        """Tell the seat of a recent unlock. Our own clock times it, as the tracker's may pause."""
        has_eye = verdicts and verdicts[-1].stretch and verdicts[-1].state not in NOBODY_THERE
        if has_eye and 0 <= sent_s - self._password_s <= PASSWORD_WITHIN_S:
            self._password_s = -math.inf
            self._live.note_password()

    def repeat(self) -> None:
        if not self._follow_enrolment():
            self._announcer.repeat()

    def _note_arrival(self, block: SampleBlock, sent_s: float) -> float:
        unseen_s = self._pace.follow(block.stream, float(block.time_ms[-1]), sent_s)
        self._away_s += sent_s - self._block_s - unseen_s  # the core rests the unseen part itself
        self._block_s = sent_s
        if not all(map(math.isnan, block.gaze_deg[-1, :, 0].tolist())):
            if self._away_s > SILENCE_S:  # whether the tracker was off or saw an empty chair
                self._live.rest(self._away_s)
            self._eye_s, self._away_s = sent_s - self._pace.lag_s, 0.0
        return unseen_s

    def _follow_enrolment(self) -> bool:
        """Start over if an enrolment has changed, and say so. It is asked before every event."""
        outdated = self._live.is_outdated()
        if outdated:
            self._start_over()
        return outdated

    def _switch(self, choice: Choice, why: str) -> None:
        self._live.choose(choice)
        self._audit.note("expect", user=choice.user, anyone=choice.anyone, why=why)
        self._start_over()

    def _start_over(self) -> None:
        self._withdraw()  # first, because reading enrolments takes a while
        self._live.start_over()
        self._refresher.follow(self._live.scorer, self._live.profiles)
        self._withdraw()

    def _withdraw(self, *, same_sitting: bool = True) -> None:
        reason = self._live.barred or Reason.GATHERING
        self._announcer.withdraw(self._live.choice, reason, same_sitting=same_sitting)


def _too_late(verdict: Verdict) -> Verdict:
    """`offline`, since old gaze says nothing of now. `rejected` stands, as apps may lock on it."""
    if verdict.state is State.REJECTED:
        return verdict
    return Verdict(
        verdict.stream_s, verdict.tracker_ms, State.OFFLINE, Reason.NO_SAMPLES, verdict.quality
    )
