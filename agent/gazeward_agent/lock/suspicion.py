"""What, if anything, speaks for locking the screen at this event."""

import math

from gazeward_agent.lock.policy import Cause, LockPolicy
from gazeward_protocol.events import IdentityEvent, Reason, State

TRUST_WITHIN_S = 10.0  # of the unlock; a sitting that is first known later may be anybody's
CHANGED_S = 10.0  # an owner's own `gaze_changed` has nearly always passed by then
_LEFT_S = 25.0  # a little under the gap that begins a new sitting, whoever comes back
# With these, `sitting` would not show a change of person, or nobody need be there at all.
_UNWATCHED = {
    Reason.NOT_LIVE,
    Reason.NO_MOVEMENT,
    Reason.POOR_SIGNAL,
    Reason.UNSUPPORTED_RATE,
    Reason.UNKNOWN,
}
_NO_GAZE = {State.ABSENT: Cause.ABSENT, State.OFFLINE: Cause.OFFLINE}


class Suspicion:
    """Holds for one stretch of an unlocked desktop. Times are on the steady clock.

    `unlocked_s` is when a password began that stretch, if one did.
    """

    def __init__(self, policy: LockPolicy, unlocked_s: float | None = None) -> None:
        self._policy = policy
        self._trust_until_s = -math.inf
        if unlocked_s is not None and policy.trust_unlock:
            self._trust_until_s = unlocked_s + TRUST_WITHIN_S
        self._settled_s = self._trust_until_s
        self._trusted: str | None = None  # a sitting
        self._owners: IdentityEvent | None = None  # the last whose sitting was verified or trusted
        self._was_verified = False
        self._gaze_s = -math.inf  # when there last was any
        self._changed_s: float | None = None  # seconds of gaze since it stopped being the owner's
        self._is_stranger = False
        # The agent needs some seconds of the owner's gaze to take back its word on a stranger.
        self._is_stale = unlocked_s is not None

    def excuse(self) -> None:
        """Whoever has been here was allowed to be. That passes no trust on to them."""
        if self._is_stranger or self._changed_s is not None:
            self._trusted = None
        self._owners, self._changed_s = None, None
        self._was_verified, self._is_stranger, self._is_stale = False, False, True

    def cause(self, event: IdentityEvent, now_s: float) -> Cause | None:
        if event.sitting and now_s <= self._trust_until_s:
            self._trusted, self._trust_until_s = event.sitting, -math.inf
        if event.state in _NO_GAZE:
            return Cause.STRANGER if self._is_stranger else _NO_GAZE[event.state]
        since_s, self._gaze_s = now_s - self._gaze_s, now_s
        if since_s >= _LEFT_S or (self._owners and self._owners.stream_id != event.stream_id):
            self._owners = None
        if event.state is State.UNSURE:
            self._is_stale = False
            return self._unsure(event, min(since_s, 1.0), now_s)
        if self._policy.is_satisfied_by(event):
            self._owners, self._was_verified, self._changed_s = event, True, None
            self._is_stale = self._is_stranger = False
            return None
        if self._is_stale:
            return Cause.UNSURE
        self._trusted, self._is_stranger = None, True
        return Cause.STRANGER

    def _unsure(self, event: IdentityEvent, lately_s: float, now_s: float) -> Cause | None:
        if self._changed_s is not None:
            self._changed_s += lately_s
        # The reason stays until somebody is verified, so by itself it may be from before the lock.
        elif event.reason is Reason.GAZE_CHANGED and self._was_verified:
            self._changed_s = 0.0
        owners = self._owners and self._owners.sitting
        is_another = bool(owners) and event.sitting not in (None, owners)
        # At a shared rig the next person may be welcome, and needs time to be verified.
        is_shared = event.anyone and self._policy.user is None
        if (is_another or (self._changed_s or 0.0) >= CHANGED_S) and not is_shared:
            self._is_stranger = True
        if self._is_stranger:
            return Cause.STRANGER
        if event.sitting and event.sitting == self._trusted:
            # A swap behind the locked screen may get its own sitting only after the password.
            if event.reason is not Reason.GAZE_CHANGED or now_s > self._settled_s:
                self._owners = event
            if self._changed_s is None and event.reason not in _UNWATCHED:
                return None
        return Cause.UNSURE
