"""An imagined desktop, to find out when a recording would have locked the screen."""

from typing import NamedTuple

from gazeward_agent.lock.policy import Cause, LockPolicy
from gazeward_agent.lock.rule import LockRule
from gazeward_agent.verdict import Narrator, Verdict
from gazeward_protocol.choice import ANYONE, Choice
from gazeward_protocol.samples import StreamInfo

PASSWORD_S = 5.0


class Lock(NamedTuple):
    at_s: float
    cause: Cause


class ImaginedDesktop:
    """A desktop that starts open, and gets the password 5 s after each lock."""

    def __init__(self, policy: LockPolicy) -> None:
        self.locks: list[Lock] = []
        self._rule, self._narrator = LockRule(policy, 0.0), Narrator("")
        self._choice = Choice(policy.user) if policy.user else ANYONE

    @property
    def is_locked(self) -> bool:
        return self._rule.is_locked

    def unlock(self, now_s: float) -> None:
        self._rule.afresh(now_s, password=True)

    def see(self, verdict: Verdict, stream: StreamInfo) -> bool:
        """Follow one more verdict. Returns whether the password was given just then."""
        now_s = verdict.stream_s
        if is_given := self.is_locked and now_s >= self.locks[-1].at_s + PASSWORD_S:
            self.unlock(now_s)
        event = self._narrator.event(verdict, stream, self._choice, now_s, 0.0)
        if (due := self._rule.see(event, now_s)) and not due.left_s:
            self._rule.locked()
            self.locks.append(Lock(now_s, due.cause))
        return is_given
