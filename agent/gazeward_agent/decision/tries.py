"""Raising the threshold for someone who keeps trying, so that persistence buys no fresh draws."""

import math

import msgspec

_FREE_S = 180.0
_MAX_PENALTY = 3.0
_NEAR = -2.5  # gaze with this margin might have been verified, with some luck
_LUCKY_S, _LUCK = 10.0, 3.0  # the first seconds of a stretch are the luckiest, and cost more
_CHECK_S = 30.0  # a failed check was a fresh draw, like the first 10 s of a stretch
_HALF_LIFE_S = 3600.0
_MAX_S = _FREE_S * math.exp(_MAX_PENALTY)


class Tries(msgspec.Struct):
    """Gaze that came near to being verified, since the owner last was. It outlives streams."""

    unverified_s: float = 0.0

    @classmethod
    def spent(cls) -> "Tries":
        """As many as count: what to assume if the count is lost."""
        return cls(_MAX_S)

    @property
    def penalty(self) -> float:
        """n times the tries need n times the odds."""
        return math.log(self.unverified_s / _FREE_S) if self.unverified_s > _FREE_S else 0.0

    @property
    def check_penalty(self) -> float:
        """In place of `penalty` for a check. Each is a fresh draw, so only the first is free."""
        return min(math.log1p(self.unverified_s / _CHECK_S), _MAX_PENALTY)

    def spend(self, seconds: float, margin: float, gaze_s: float = math.inf) -> None:
        """Gaze that is plainly someone else's had no chance, and costs the owner nothing."""
        seconds *= _LUCK if gaze_s < _LUCKY_S else 1.0
        near = math.exp(min(margin - _NEAR, 0.0))
        self.rest(seconds * (1 - near))
        self.unverified_s = min(self.unverified_s + seconds * near, _MAX_S)

    def fail_check(self) -> None:
        self.unverified_s = min(self.unverified_s + _CHECK_S, _MAX_S)

    def rest(self, seconds: float) -> None:
        self.unverified_s *= 0.5 ** (seconds / _HALF_LIFE_S)

    def clear(self) -> None:
        self.unverified_s = 0.0
