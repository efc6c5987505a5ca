"""When to warn and when to lock. Times are on the steady clock, and come from the caller."""

import math
from typing import NamedTuple

from gazeward_agent.lock.policy import RETRY_S, Cause, LockPolicy
from gazeward_agent.lock.suspicion import Suspicion
from gazeward_protocol.events import IdentityEvent

WARNING_S = 10.0
_ROUNDING_S = 1e-6


class Due(NamedTuple):
    """A warning while there is time left, and otherwise the lock."""

    cause: Cause
    left_s: float
    lasted_s: float


class LockRule:
    """Each cause uses up one allowance at its own pace, so changing between them buys no time."""

    def __init__(self, policy: LockPolicy, now_s: float) -> None:
        self._policy = policy
        self.afresh(now_s, password=False)

    def afresh(self, now_s: float, *, password: bool, is_certain: bool = True) -> None:
        """The desktop is open. `password`: it was seen to be unlocked.

        Only logind's word is certain: a locker may have ended and left a child holding the screen.
        """
        self.is_locked = self._is_snoozed = False
        self._suspicion = Suspicion(self._policy, now_s if password else None)
        self._retry_s = RETRY_S if is_certain else self._policy.every_s
        self._clear(now_s)

    def _clear(self, now_s: float) -> None:
        self._clear_s = self._seen_s = now_s
        self._spent, self._is_warned, self._next_s = 0.0, False, -math.inf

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
        if self._is_snoozed and not snoozed:
            self._suspicion.excuse()
        self._is_snoozed = snoozed
        cause = self._suspicion.cause(event, now_s)
        if cause is None or snoozed:
            self._clear(now_s)
            return None
        after_s = self._policy.after_s[cause]
        # Time that nobody saw, such as a suspend, counts too.
        self._spent += (now_s - self._seen_s) / after_s if after_s else 1.0
        self._seen_s = now_s
        left_s, lasted_s = (1 - self._spent) * after_s, now_s - self._clear_s
        if left_s <= _ROUNDING_S:
            if now_s < self._next_s:
                return None
            self._next_s = math.inf  # until the caller says what became of it
            return Due(cause, 0.0, lasted_s)
        if left_s <= min(WARNING_S, after_s / 2) + _ROUNDING_S and not self._is_warned:
            self._is_warned = True
            return Due(cause, left_s, lasted_s)
        return None
