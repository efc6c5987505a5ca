"""Jumping dots, and how closely the tracker saw them followed."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.trace import trace_of
from gazeward_protocol.samples import SampleBlock, concatenate

MAX_ERROR_DEG = 2.0

Place = tuple[float, float]  # shares of the display's width and height, from its top left
# From places to degrees, where the screen is measured and the dots are drawn on the whole of it
ToDegrees = Callable[[NDArray[np.float64]], NDArray[np.float64]]

_FIELD = ((0.2, 0.17), (0.8, 0.83))  # the tracker is least sure near the corners
_CENTRE = (0.5, 0.5)
# A tour makes each jump in each direction once, in under 30 s. The jumps are shares of the
# screen's width: about 0.6, 2, 5 and 15 degrees on a usual screen, which is 47 degrees wide.
_JUMPS, _DIRECTIONS = (0.012, 0.04, 0.11, 0.31), 8
_ASPECT = 1.6  # a usual screen's width over its height
_DWELL_S = (0.7, 1.0)  # varied, so that the eye cannot jump ahead of the dot
_SETTLED_S = 0.25  # the end of a dwell, by when the display has drawn and the eye has landed
_MIN_DOTS = 8
_MIN_CORRELATION = 0.8


@dataclass(frozen=True)
class DotAccuracy:
    error_deg: float | None  # the median over dots; None if gaze did not follow them
    absolute: bool  # otherwise it is what remains after fitting each axis's offset and gain

    @property
    def good(self) -> bool:
        return self.error_deg is not None and self.error_deg <= MAX_ERROR_DEG

    def __str__(self) -> str:
        if self.error_deg is None:
            return "The gaze did not follow the dots: calibrate the tracker, and follow each dot."
        basis = "" if self.absolute else " once offset and scale are allowed for"
        remedy = "." if self.good else f", which is over {MAX_ERROR_DEG:g}°: calibrate the tracker."
        return f"Gaze was {self.error_deg:.1f}° from the dots{basis}{remedy}"


class Dots:
    """Dots in a new random order each time. Samples move them on, so they wait when none come."""

    def __init__(self) -> None:
        self._random = np.random.default_rng()
        self._shown: list[Place] = []
        self._seen_deg: list[Place] = []
        self._places = _tours(self._random)
        self.place: Place = _CENTRE
        self._start_dwell()

    def push(self, block: SampleBlock) -> None:
        self._blocks.append(block)
        self._left_s -= len(block) / block.stream.rate_hz
        if self._left_s > 0:
            return
        trace = trace_of(concatenate(self._blocks)[-math.ceil(_SETTLED_S * block.stream.rate_hz) :])
        if np.isfinite(trace.x_deg).mean() >= 0.5:
            self._shown.append(self.place)
            self._seen_deg.append((np.nanmedian(trace.x_deg), np.nanmedian(trace.y_deg)))
        self.place = next(self._places)
        self._start_dwell()

    def accuracy(self, to_deg: ToDegrees | None) -> DotAccuracy:
        return accuracy_of(np.array(self._shown), np.array(self._seen_deg), to_deg)

    def _start_dwell(self) -> None:
        self._blocks: list[SampleBlock] = []
        self._left_s = self._random.uniform(*_DWELL_S)


def _tours(random: np.random.Generator) -> Iterator[Place]:
    """Endless places for the dot. A tour's jumps cancel out, so it ends at the centre again."""
    while True:
        turns = (np.arange(_DIRECTIONS) + random.uniform(-0.25, 0.25)) / _DIRECTIONS
        headings = np.column_stack([np.cos(math.tau * turns), np.sin(math.tau * turns)])
        jumps = np.vstack([size * random.uniform(0.95, 1.05) * headings for size in _JUMPS])
        yield from _tour(jumps * (1, _ASPECT), random)


def _tour(jumps: NDArray[np.float64], random: np.random.Generator) -> list[Place]:
    """The places that these jumps lead to in a random order; none if that meets a dead end."""
    places = [_CENTRE]
    while len(jumps):
        ends = places[-1] + jumps
        inside = np.flatnonzero(((ends >= _FIELD[0]) & (ends <= _FIELD[1])).all(axis=1))
        if not len(inside):
            return []
        x, y = ends[chosen := random.choice(inside)].tolist()
        places.append((x, y))
        jumps = np.delete(jumps, chosen, axis=0)
    return [*places[1:-1], _CENTRE]


def accuracy_of(
    shown: NDArray[np.float64], seen_deg: NDArray[np.float64], to_deg: ToDegrees | None
) -> DotAccuracy:
    """How far the gaze was from the dots. Without `to_deg`, after fitting offset and scale."""
    if len(shown) < _MIN_DOTS or not np.ptp(seen_deg, axis=0).all():
        return DotAccuracy(None, absolute=False)
    centred = (shown - 0.5) * (1, -1)  # y upwards, as gaze has it
    axes = list(zip(centred.T, seen_deg.T, strict=True))
    if min(np.corrcoef(dot, gaze)[0, 1] for dot, gaze in axes) < _MIN_CORRELATION:
        return DotAccuracy(None, absolute=False)
    fitted = [np.polyval(np.polyfit(dot, gaze, 1), dot) for dot, gaze in axes]
    due_deg = to_deg(shown) if to_deg else np.column_stack(fitted)
    return DotAccuracy(float(np.median(np.hypot(*(seen_deg - due_deg).T))), bool(to_deg))
