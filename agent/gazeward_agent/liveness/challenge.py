"""Dots that nobody can foresee, and the evidence that an eye went to them.

The evidence is a bet. From where the eye lands we state a density for where the dot is, and win
its ratio to the density that the dot was drawn from. Gaze that does not depend on the dots wins
nothing on average, however it was made, so by Ville's inequality it multiplies the stake by n with
a chance of at most 1 in n, whenever it stops. That holds for any values below; they decide only
how soon a real eye wins.
"""

import math
import random
from typing import NamedTuple

import numpy as np

from gazeward_agent.signal.tables import Floats

Place = tuple[float, float]  # shares of the screen's width and height, from its top left

DWELL_S = 1.0
LIVE_NATS = math.log(20_000)  # for each of two eyes

_FIELD = ((0.18, 0.82), (0.2, 0.8))  # the tracker is least sure near the corners
_MIN_JUMP = 0.12
_DENSITY = 1 / (math.prod(high - low for low, high in _FIELD) - math.pi * _MIN_JUMP**2)  # at most

_LANDED_S = 0.45  # after a display's lag, a person's reaction, and the saccade
_MIN_SEEN_S = 0.08
_MIN_LATENCY_S = 0.08  # no eye reacts sooner
_MIN_MOVE_DEG = 0.7
_MISS = 0.07  # the share of the stake that is kept back for a dot that the eye misses

# The screen's size is not known here, and nor is the tracker's error, so the bet is spread.
_WIDTHS_DEG = np.geomspace(20, 70, 7)
_ASPECT = 1.65
_ERRORS_DEG = (0.45, 1.1)
_OFFSET_DEG, _GAIN_ERRORS = 2.0, (0.1, 0.15)
_HYPOTHESES = 48


def next_place(before: Place | None, source: random.Random | None = None) -> Place:
    """By default from the system's secure source."""
    source = source or random.SystemRandom()
    while True:
        place = source.uniform(*_FIELD[0]), source.uniform(*_FIELD[1])
        if before is None or math.dist(place, before) >= _MIN_JUMP:
            return place


class Landing(NamedTuple):
    gaze_deg: Floats
    is_too_soon: bool

    @classmethod
    def of(cls, since_s: Floats, gaze_deg: Floats, rate_hz: float) -> "Landing | None":
        """From one eye's samples while one dot stood. None if it was shut or lost at the end."""
        seen = ~np.isnan(gaze_deg.sum(axis=1))
        landed, early = seen & (since_s >= _LANDED_S), seen & (since_s < _MIN_LATENCY_S)
        if landed.sum() < _MIN_SEEN_S * rate_hz:
            return None
        end_deg = np.median(gaze_deg[landed], axis=0)
        if not early.any():
            return cls(end_deg, False)
        first_deg, last_deg = np.linalg.norm(gaze_deg[early][[0, -1]] - end_deg, axis=1)
        return cls(end_deg, bool(last_deg < max(_MIN_MOVE_DEG, first_deg / 2)))


class DotBet:
    """One eye's bet. Each hypothesis has a screen, an error, and the dots that it takes for hits.

    It learns each axis's offset and gain from those hits, by Bayesian linear regression.
    """

    def __init__(self) -> None:
        widths, errors = (each.ravel() for each in np.meshgrid(_WIDTHS_DEG, _ERRORS_DEG))
        count = len(widths)
        self._per_deg = np.column_stack([1 / widths, -_ASPECT / widths])  # places count downwards
        self._variance = (errors[:, None] * self._per_deg) ** 2
        self._mean = np.tile([0.5, 1.0], (count, 2, 1))
        self._covariance = np.zeros((count, 2, 2, 2))
        self._covariance[..., 0, 0] = (_OFFSET_DEG * self._per_deg) ** 2
        self._covariance[..., 1, 1] = np.square(_GAIN_ERRORS)
        self._stakes = np.full(count, 1 / count)
        self._hits = np.zeros((count, 0), np.bool_)

    @property
    def nats(self) -> float:
        return math.log(self._stakes.sum())

    @property
    def hits(self) -> list[bool]:
        """For each dot, whether the likeliest hypothesis has the eye go there."""
        hits: list[bool] = self._hits[self._stakes.argmax()].tolist()
        return hits

    def add(self, place: Place, landing: Landing | None) -> None:
        missed = np.column_stack([self._hits, np.zeros(len(self._hits), np.bool_)])
        if landing is None or landing.is_too_soon:  # a blink is no bet at all
            self._hits, self._stakes = missed, self._stakes * (_MISS if landing else 1.0)
            return
        terms = np.stack([np.ones_like(self._per_deg), self._per_deg * landing.gaze_deg], axis=2)
        spread = np.einsum("haij,haj->hai", self._covariance, terms)
        variance = self._variance + (spread * terms).sum(axis=2)
        error = place - (self._mean * terms).sum(axis=2)
        density = (np.exp(-(error**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)).prod(
            axis=1
        )
        stakes = np.append(self._stakes * (1 - _MISS) * density / _DENSITY, self._stakes * _MISS)
        kept = stakes.argsort()[-_HYPOTHESES:]  # to give up the rest can only lose
        is_hit, old = kept < len(missed), kept % len(missed)
        step = (spread / variance[..., None])[old] * is_hit[:, None, None]
        self._mean = self._mean[old] + step * error[old, :, None]
        self._covariance = self._covariance[old] - step[..., None] * spread[old, :, None]
        self._per_deg, self._variance = self._per_deg[old], self._variance[old]
        self._stakes, self._hits = stakes[kept], missed[old]
        self._hits[:, -1] = is_hit
