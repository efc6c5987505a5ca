"""Raising the bar for someone who keeps trying, so that persistence buys no fresh draws."""

import math

import msgspec

_FREE_S = 180.0
_MAX_PENALTY = 3.0  # reached after an hour; most owners clear it, which is their way back
_START_S = 20.0  # the first seconds of a fresh window are the luckiest, so a start costs extra
_HALF_LIFE_S = 2 * 3600.0
_MAX_S = _FREE_S * math.exp(_MAX_PENALTY)


class Tries(msgspec.Struct):
    """Gaze that was not verified since the owner last was. It outlives streams and gaps."""

    unverified_s: float = 0.0

    @property
    def penalty(self) -> float:
        """n times the tries need n times the odds."""
        return math.log(max(self.unverified_s / _FREE_S, 1.0))

    def spend(self, seconds: float) -> None:
        self.unverified_s = min(self.unverified_s + seconds, _MAX_S)

    def start(self) -> None:
        self.spend(_START_S)

    def rest(self, seconds: float) -> None:
        self.unverified_s *= 0.5 ** (seconds / _HALF_LIFE_S)

    def clear(self) -> None:
        self.unverified_s = 0.0
