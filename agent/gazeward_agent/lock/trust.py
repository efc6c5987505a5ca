"""`--trust-unlock`: which stretch of gaze the password vouches for."""

import math

from gazeward_protocol.events import IdentityEvent, Reason, State

TRUST_WITHIN_S = 10.0  # of the unlock; a stretch that begins later may be anybody's
# With any other reason, a stranger would not be told from the owner, or nobody need be there.
_WATCHED = {
    Reason.GATHERING,
    Reason.AFTER_GAP,
    Reason.GAZE_CHANGED,
    Reason.AMBIGUOUS,
    Reason.MANY_TRIES,
    Reason.UNFAMILIAR_SETUP,
    Reason.OTHER_EYE,
}


class Trust:
    """Follows the one stretch that began with the password, and those that have matched it."""

    def __init__(self, password_s: float = -math.inf) -> None:
        self._until_s = password_s + TRUST_WITHIN_S
        self._stretch: str | None = None
        self._run_id, self._seen_s = "", -math.inf  # when that stretch last had gaze

    def covers(self, event: IdentityEvent, now_s: float) -> bool:
        """Take in an event. Returns whether its gaze is trusted."""
        if event.stretch is None or event.state in (State.ABSENT, State.OFFLINE):
            return False
        # A new agent knows no earlier stretch, but restarting it is no change of person.
        is_restart = event.run_id != self._run_id and now_s - self._seen_s <= TRUST_WITHIN_S
        is_successor = self._stretch is not None and event.follows == self._stretch
        if now_s <= self._until_s or is_restart or is_successor:
            self._stretch, self._until_s = event.stretch, -math.inf
        if event.stretch != self._stretch:
            return False
        self._run_id, self._seen_s = event.run_id, now_s
        return event.state is State.UNSURE and event.reason in _WATCHED

    def end(self) -> None:
        self._stretch, self._seen_s, self._until_s = None, -math.inf, -math.inf
