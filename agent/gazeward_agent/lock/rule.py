"""When to warn and when to lock. Times are on the steady clock, and come from the caller."""

import math
from typing import NamedTuple

from gazeward_agent.lock.policy import RETRY_S, Cause, LockPolicy
from gazeward_agent.lock.trust import Trust
from gazeward_protocol.events import IdentityEvent, State

WARNING_S = 10.0
_ROUNDING_S = 1e-6
_NO_GAZE = {State.ABSENT: Cause.ABSENT, State.OFFLINE: Cause.OFFLINE}


class Due(NamedTuple):
    """A warning while there is time left, and otherwise the lock."""

    cause: Cause
    left_s: float
    lasted_s: float


class LockRule:
    """It only keeps time: the agent's events say who is there.

    The lock is due once a cause has had its own time. Changing between causes buys no more than
    the longest of their times.
    """

    def __init__(self, policy: LockPolicy, now_s: float) -> None:
        self._policy = policy
        self.afresh(now_s, password=False)

    def afresh(self, now_s: float, *, password: bool) -> None:
        """The desktop is open. `password`: it was seen to be unlocked."""
        self.is_locked = self._is_snoozed = False
        self._trust = Trust(now_s) if password and self._policy.trust_unlock else Trust()
        # The agent needs some seconds of the owner's gaze to take back its word on a stranger.
        self._is_stale = password
        self._retry_s = RETRY_S
        self._clear(now_s)

    def _clear(self, now_s: float) -> None:
        self._clear_s = self._seen_s = now_s
        self._spent_s: dict[Cause, float] = {}
        self._is_warned, self._next_s = False, -math.inf

    def locked(self) -> None:
        self.is_locked = True

    def locker_ended(self, now_s: float, *, worked: bool) -> None:
        """And nothing says whether the screen is locked.

        After one that worked, a failure most likely means "already locked", and a quick retry
        would come just after the password.
        """
        if self.is_locked:  # it has died, and left the screen open
            self.is_locked, self._retry_s = False, RETRY_S
        every_s = self._policy.every_s
        self._retry_s = every_s if worked else min(self._retry_s, every_s)
        self._next_s = now_s + self._retry_s
        self._retry_s *= 2

    def see(self, event: IdentityEvent, now_s: float, *, snoozed: bool = False) -> Due | None:
        if self.is_locked:
            return None
        self._is_stale |= self._is_snoozed and not snoozed  # whoever was here was allowed to be
        self._is_snoozed = snoozed
        cause = self._cause(event, now_s)
        if cause is None or snoozed:
            self._clear(now_s)
            return None
        after_s, lasted_s = self._policy.after_s[cause], now_s - self._clear_s
        left_s = self._left_s(cause, now_s)
        if self._is_stale and cause is Cause.UNSURE:  # it has that one's time, but is no doubt
            cause = Cause.STRANGER
        if left_s <= _ROUNDING_S:
            if now_s < self._next_s:
                return None
            self._next_s = math.inf  # until the caller says what became of it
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
