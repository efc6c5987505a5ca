"""What the user asks of the lock."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import IdentityEvent, State

GRACE_S = 30.0
UNSURE_S = 60.0  # outside reading, an owner often needs half of this to be verified
RETRY_S = 2.0
MAX_S = 86_400.0
MAX_SNOOZE_MINUTES = 120
_CAUSES = {
    "stranger": "a stranger",
    "absent": "an empty chair",
    "unsure": "gaze that is not verified",
    "offline": "a tracker or agent that is off",
}


class Cause(StrEnum):
    """Why the screen would lock. Each has an option, such as --absent-after."""

    STRANGER = "stranger"
    ABSENT = "absent"
    UNSURE = "unsure"
    OFFLINE = "offline"

    @property
    def in_words(self) -> str:
        return _CAUSES[self]


@dataclass(frozen=True)
class LockPolicy:
    user: str | None  # None: whoever the agent verifies
    after_s: Mapping[Cause, float]
    every_s: float  # between repeats, where nothing says whether the screen is still locked
    trust_unlock: bool = False

    @classmethod
    def of(
        cls,
        user: str | None = None,
        after_s: float | None = None,
        own_s: Mapping[Cause, float] | None = None,
        every_s: float | None = None,
        *,
        trust_unlock: bool = False,
    ) -> "LockPolicy":
        """A cause waits for its time in `own_s`, else `after_s`, else its default.

        A stranger locks at once, unless `own_s` says otherwise.
        """
        every_s = max(after_s or 0.0, GRACE_S) if every_s is None else every_s
        if not (0 <= (after_s or 0.0) <= MAX_S and 1 <= every_s <= MAX_S):
            raise GazewardError(f"Give a delay of 0 to {MAX_S:.0f} s, and repeats of 1 s or more.")
        if user == "":
            raise GazewardError("--user is empty: give a name from `gazeward users list`.")
        user = user and unicodedata.normalize("NFC", user)  # as the agent spells it
        times_s = dict.fromkeys(Cause, GRACE_S) | {Cause.UNSURE: UNSURE_S}
        if after_s is not None:
            times_s = dict.fromkeys(Cause, after_s)
        times_s |= {Cause.STRANGER: 0.0} | dict(own_s or {})
        for cause, seconds in times_s.items():
            if not 0 <= seconds <= MAX_S:
                raise GazewardError(f"Give --{cause}-after a delay of 0 to {MAX_S:.0f} s.")
        return cls(user, times_s, every_s, trust_unlock)

    def admits(self, user: str | None) -> bool:
        return self.user in (None, user)

    def is_satisfied_by(self, event: IdentityEvent) -> bool:
        return event.state is State.VERIFIED and self.admits(event.user)
