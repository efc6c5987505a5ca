"""Telling tracker set-ups apart by their noise, which no setting or file header can misreport."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from gazeward_agent.compiled import kernel
from gazeward_agent.core.survey import COLOUR, NOISE_DEG
from gazeward_agent.matchers.base import Rows

MIN_RATE_HZ, MAX_RATE_HZ = 240.0, 2100.0
# The most noise with which safety has been measured, at 1000 Hz.
_MAX_NOISE_DEG = 0.3
# One filter level more or less moves the fine colour by 0.5 or more.
_COLOUR_TOLERANCE = 0.2
_FINE, _COARSE = COLOUR.start, COLOUR.start + 1


class Setup(NamedTuple):
    rate_hz: float
    colour_fine: float
    colour_coarse: float

    @classmethod
    def of(cls, rate_hz: float, steps: Rows) -> "Setup":
        return cls(rate_hz, *_mean_colour(steps))

    def resembles(self, other: "Setup") -> bool:
        return (
            _same_rate(self.rate_hz, other.rate_hz)
            and abs(self.colour_fine - other.colour_fine) <= 2 * _COLOUR_TOLERANCE
        )


class KnownSetup(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The range of colours that many people gave at one rate."""

    rate_hz: float
    colour_fine: tuple[float, float]
    colour_coarse: tuple[float, float]

    def covers(self, setup: Setup) -> bool:
        return (
            _same_rate(self.rate_hz, setup.rate_hz)
            and self.colour_fine[0] <= setup.colour_fine <= self.colour_fine[1]
            and self.colour_coarse[0] <= setup.colour_coarse <= self.colour_coarse[1]
        )


def known_setups(setups: Iterable[Setup]) -> list[KnownSetup]:
    """One range for each rate among these recordings' set-ups."""
    table = np.array([each for each in setups if np.isfinite(each).all()]).reshape(-1, 3)
    known = []
    for rate_hz in np.unique(table[:, 0].round()):
        low, high = np.percentile(table[table[:, 0].round() == rate_hz, 1:], (1, 99), axis=0)
        fine, coarse = np.c_[low - _COLOUR_TOLERANCE, high + _COLOUR_TOLERANCE].tolist()
        known.append(KnownSetup(float(rate_hz), (fine[0], fine[1]), (coarse[0], coarse[1])))
    return known


def is_known(setup: Setup, known: Sequence[KnownSetup]) -> bool:
    return any(each.covers(setup) for each in known)


def supports_rate(rate_hz: float) -> bool:
    return MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ


def noise_limit_deg(rate_hz: float) -> float:
    """A faster tracker may be noisier, since more of its noise lies above a saccade's band."""
    return _MAX_NOISE_DEG * math.sqrt(min(rate_hz, 1000.0) / 1000.0)


def usual_noise_deg(steps: Rows) -> float:
    """Of steps that include one with an eye."""
    return float(np.nanmedian(steps[:, NOISE_DEG]))


def _same_rate(a_hz: float, b_hz: float) -> bool:
    return abs(a_hz - b_hz) <= 0.02 * a_hz


@kernel
def _mean_colour(steps: Rows) -> tuple[float, float]:
    fine, coarse, count = 0.0, 0.0, 0.0
    for step in steps:
        if not np.isnan(step[NOISE_DEG]):
            fine, coarse, count = fine + step[_FINE], coarse + step[_COARSE], count + 1
    return fine / count, coarse / count
