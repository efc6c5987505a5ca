"""When to warn and when to lock, live or for a recording. All times come from the caller."""

import math
from typing import NamedTuple

from gazeward_agent.lock.policy import RETRY_S, Cause, LockPolicy
from gazeward_agent.verdict import PASSWORD_WITHIN_S, EventMaker, Verdict
from gazeward_protocol.events import ANYONE, Choice, IdentityEvent, Reason, State
from gazeward_protocol.samples import StreamInfo

WARNING_S = 10.0
_ROUNDING_S = 1e-6
_NO_GAZE = {State.ABSENT: Cause.ABSENT, State.OFFLINE: Cause.OFFLINE}
# The reasons for `unsure` under which the agent would still notice a stranger or an empty chair
_WATCHED = {
    Reason.GATHERING,
    Reason.AFTER_GAP,
    Reason.GAZE_CHANGED,
    Reason.AMBIGUOUS,
    Reason.MANY_TRIES,
    Reason.UNFAMILIAR_SETUP,
    Reason.OTHER_EYE,
}
_TYPING_S = 5.0  # after which the imagined desktop gets the password


class Due(NamedTuple):
    """A warning if there is time left, and otherwise the order to lock."""

    cause: Cause
    left_s: float
    lasted_s: float


class LockRule:
    """Keeps the lock's time. Who is there is for the agent's events to say.

    The lock is due once a cause has lasted for its own time. If the cause changes, the lock is due
    at the latest after the longest of their times.
    """

    def __init__(self, policy: LockPolicy, now_s: float) -> None:
        self._policy = policy
        self.afresh(now_s, password=False)

    def afresh(self, now_s: float, *, password: bool) -> None:
        """Starts over with an open desktop. `password` says that it was seen to be unlocked."""
        self.is_locked = self._is_snoozed = False
        self._trust = Trust(now_s) if password and self._policy.trust_unlock else Trust()
        # Just after the password, a `rejected` may still be about whoever was locked out.
        self._is_stale = password
        self._retry_s = RETRY_S
        self._clear(now_s)

    def _clear(self, now_s: float) -> None:
        self._clear_s = self._seen_s = now_s
        self._spent_s: dict[Cause, float] = {}
        self._is_warned = False
        self.next_s = -math.inf  # no lock is due before then

    def locked(self) -> None:
        self.is_locked = True

    def locker_ended(self, now_s: float, *, worked: bool) -> None:
        """Sets the time of the next try, when nothing says that the screen is locked.

        Failures are retried soon, except after a try that worked. Then a failure most likely means
        "already locked", and a quick retry would come just after the password.
        """
        if self.is_locked:  # it has died, and left the screen open
            self.is_locked, self._retry_s = False, RETRY_S
        every_s = self._policy.every_s
        self._retry_s = every_s if worked else min(self._retry_s, every_s)
        self.next_s = now_s + self._retry_s
        self._retry_s *= 2

    def see(self, event: IdentityEvent, now_s: float, *, snoozed: bool = False) -> Due | None:
        if self.is_locked:
            return None
        self._is_stale |= self._is_snoozed and not snoozed  # whoever was here was allowed to be
        self._is_snoozed = snoozed
        cause = self._cause(event, now_s)
        return self.count(None if snoozed else cause, now_s)

    def count(self, cause: Cause | None, now_s: float) -> Due | None:
        """Counts the time since the last call towards this cause. None restarts the count."""
        if cause is None:
            self._clear(now_s)
            return None
        after_s, lasted_s = self._policy.after_s[cause], now_s - self._clear_s
        left_s = self._left_s(cause, now_s)
        if self._is_stale and cause is Cause.UNSURE:  # an old rejection: only its time is longer
            cause = Cause.STRANGER
        if left_s <= _ROUNDING_S:
            if now_s < self.next_s:
                return None
            self.next_s = math.inf  # until the caller says what became of it
            return Due(cause, 0.0, lasted_s)
        # A change of cause may have put off the lock that was warned of.
        self._is_warned &= left_s <= WARNING_S + _ROUNDING_S
        if left_s <= min(WARNING_S, after_s / 2) + _ROUNDING_S and not self._is_warned:
            self._is_warned = True
            return Due(cause, left_s, lasted_s)
        return None

    def _cause(self, event: IdentityEvent, now_s: float) -> Cause | None:
        is_trusted = self._trust.covers(event, now_s)
        if event.state in _NO_GAZE:
            return _NO_GAZE[event.state]
        if event.state is State.UNSURE or self._policy.is_satisfied_by(event):
            self._is_stale = False
            return Cause.UNSURE if event.state is State.UNSURE and not is_trusted else None
        if self._is_stale:
            return Cause.UNSURE
        self._trust.end()
        return Cause.STRANGER

    def _left_s(self, cause: Cause, now_s: float) -> float:
        spent_s, after_s = self._spent_s, self._policy.after_s
        if cause not in _NO_GAZE.values():  # pauses between trials do not add up to an empty chair
            spent_s |= {each: 0.0 for each in _NO_GAZE.values() if each in spent_s}
        # Time that nobody saw, such as a suspend, counts too.
        spent_s[cause] = spent_s.get(cause, 0.0) + now_s - self._seen_s
        self._seen_s = now_s
        longest_s = max(after_s[each] for each in spent_s)
        return min(after_s[cause] - spent_s[cause], longest_s - (now_s - self._clear_s))


class Trust:
    """For --trust-unlock: follows the stretch that began with the password, and its successors."""

    def __init__(self, password_s: float = -math.inf) -> None:
        self._until_s = password_s + PASSWORD_WITHIN_S
        self._stretch: str | None = None
        self._run_id, self._seen_s = "", -math.inf  # when that stretch last had gaze

    def covers(self, event: IdentityEvent, now_s: float) -> bool:
        """Take in an event. Returns whether its gaze is trusted."""
        if event.stretch is None or event.state in (State.ABSENT, State.OFFLINE):
            return False
        # A new agent knows no earlier stretch, but restarting it is no change of person.
        is_restart = event.run_id != self._run_id and now_s - self._seen_s <= PASSWORD_WITHIN_S
        is_successor = self._stretch is not None and event.follows == self._stretch
        if now_s <= self._until_s or is_restart or is_successor:
            self._stretch, self._until_s = event.stretch, -math.inf
        if event.stretch != self._stretch:
            return False
        self._run_id, self._seen_s = event.run_id, now_s
        return event.state is State.UNSURE and event.reason in _WATCHED

    def end(self) -> None:
        self._stretch, self._seen_s, self._until_s = None, -math.inf, -math.inf


class Lock(NamedTuple):
    at_s: float
    cause: Cause


class ImaginedDesktop:
    """A desktop that starts open, and gets the password 5 s after each lock."""

    def __init__(self, policy: LockPolicy) -> None:
        self.locks: list[Lock] = []
        self._rule, self._event_maker = LockRule(policy, 0.0), EventMaker("")
        self._choice = Choice(policy.user) if policy.user else ANYONE

    @property
    def is_locked(self) -> bool:
        return self._rule.is_locked

    def unlock(self, now_s: float) -> None:
        self._rule.afresh(now_s, password=True)

    def see(self, verdict: Verdict, stream: StreamInfo) -> bool:
        """Follow one more verdict. Returns whether the password was given just then."""
        now_s = verdict.stream_s
        if is_given := self.is_locked and now_s >= self.locks[-1].at_s + _TYPING_S:
            self.unlock(now_s)
        event = self._event_maker.event(verdict, stream, self._choice, now_s, 0.0)
        if (due := self._rule.see(event, now_s)) and not due.left_s:
            self._rule.locked()
            self.locks.append(Lock(now_s, due.cause))
        return is_given
