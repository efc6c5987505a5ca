"""When an action is due. No clock or process is touched here."""

import math
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gazeward_agent.lock.policy import GRACE_S, MAX_S, Cause, LockPolicy
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import IdentityEvent, State

UNVERIFIED = "unverified"


@dataclass(frozen=True)
class Rule:
    states: frozenset[State]
    user: str | None  # None: whoever the agent verifies
    after_s: float
    every_s: float  # infinite for once only

    @classmethod
    def of(
        cls,
        when: Collection[str] = (),
        user: str | None = None,
        after_s: float | None = None,
        every_s: float | None = None,
        *,
        once: bool = False,
    ) -> "Rule":
        """The rule that these options ask for, with the defaults filled in."""
        unverified = UNVERIFIED in when or not when
        states = {State(word) for word in when if word != UNVERIFIED}
        if unverified:
            states |= set(State) - {State.VERIFIED}
        if after_s is None:
            after_s = GRACE_S if unverified else 0.0
        if every_s is None:
            every_s = max(after_s, GRACE_S)
        if not (0 <= after_s <= MAX_S and 1 <= every_s <= MAX_S):
            raise GazewardError(f"Give a delay of 0 to {MAX_S:.0f} s, and repeats of 1 s or more.")
        if user == "":
            raise GazewardError("--user is empty: give a name from `gazeward users list`.")
        user = user and unicodedata.normalize("NFC", user)  # as the agent spells it
        return cls(frozenset(states), user, after_s, math.inf if once else every_s)

    @property
    def is_guard(self) -> bool:
        """Whether only `verified` holds the action off."""
        return self.states == set(State) - {State.VERIFIED}

    def covers(self, event: IdentityEvent) -> bool:
        somebody_else = event.state is State.VERIFIED and self.user not in (None, event.user)
        return (State.UNSURE if somebody_else else event.state) in self.states

    def __str__(self) -> str:
        whom = self.user or "whoever the agent expects"
        if self.is_guard:
            return f"after {self.after_s:g} s without verifying {whom}"
        return f"after {self.after_s:g} s of {' or '.join(sorted(self.states))}, for {whom}"


def lock_policy(
    user: str | None,
    after_s: float | None,
    own_s: Mapping[Cause, float],
    every_s: float | None = None,
    *,
    trust_unlock: bool,
) -> LockPolicy:
    """The screen lock that these options ask for. With no `after_s`, each cause has its default."""
    rule = Rule.of(user=user, after_s=after_s, every_s=every_s)
    return LockPolicy.of(rule.user, after_s, own_s, rule.every_s, trust_unlock=trust_unlock)


@dataclass
class Spell:
    """An unbroken stretch of the states that a rule covers."""

    since_s: float
    due_s: float


class Timer:
    """Times are on the steady clock. An event's own times can be stepped, so none is read."""

    def __init__(self, rule: Rule, now_s: float) -> None:
        self._rule = rule
        self._spell: Spell | None = None
        self._clear_s = now_s
        self._verified: str | None = None  # at the last event

    def spell(self, event: IdentityEvent, now_s: float) -> Spell | None:
        """The spell that this event begins or continues, if any."""
        verified = event.user if event.state is State.VERIFIED else None
        if self._rule.user is None and verified and self._verified not in (None, verified):
            self._spell = None  # one person's `verified` does not continue another's
        self._verified = verified
        if not self._rule.covers(event):
            self._spell, self._clear_s = None, now_s
        elif self._spell is None:
            # Time that nobody saw, such as a suspend, is time without verification.
            since_s = self._clear_s if self._rule.is_guard else now_s
            self._spell = Spell(since_s, since_s + self._rule.after_s)
        return self._spell
