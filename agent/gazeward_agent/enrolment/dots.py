"""Jumping dots, and how closely the tracker saw them followed."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.trace import trace_of
from gazeward_protocol.samples import SampleBlock, concatenate

MAX_ERROR_DEG = 2.0

Place = tuple[float, float]  # shares of the display's width and height, from its top left
# From places to degrees, where the screen is measured and the dots are drawn on the whole of it
ToDegrees = Callable[[NDArray[np.float64]], NDArray[np.float64]]

_FIELD = ((0.2, 0.22), (0.8, 0.78))  # the tracker is least sure near the corners
_MIN_JUMP = 0.1
_DWELL_S = (1.0, 1.4)  # varied, so that the eye cannot jump ahead of the dot
_SETTLED_S = 0.4  # the end of a dwell, by when the display has drawn and the eye has landed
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
    """A sequence that is new every time. Samples move it on, so it waits while none come."""

    def __init__(self) -> None:
        self._random = np.random.default_rng()
        self._shown: list[Place] = []
        self._seen_deg: list[Place] = []
        self.place: Place = (0.5, 0.5)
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
        before = self.place
        while math.dist(self.place, before) < _MIN_JUMP:
            x, y = self._random.uniform(*_FIELD)
            self.place = (float(x), float(y))
        self._start_dwell()

    def accuracy(self, to_deg: ToDegrees | None) -> DotAccuracy:
        return accuracy_of(np.array(self._shown), np.array(self._seen_deg), to_deg)

    def _start_dwell(self) -> None:
        self._blocks: list[SampleBlock] = []
        self._left_s = self._random.uniform(*_DWELL_S)


def accuracy_of(
    shown: NDArray[np.float64], seen_deg: NDArray[np.float64], to_deg: ToDegrees | None
) -> DotAccuracy:
    if len(shown) < _MIN_DOTS or not np.ptp(seen_deg, axis=0).all():
        return DotAccuracy(None, absolute=False)
    centred = (shown - 0.5) * (1, -1)  # y upwards, as gaze has it
    axes = list(zip(centred.T, seen_deg.T, strict=True))
    if min(np.corrcoef(dot, gaze)[0, 1] for dot, gaze in axes) < _MIN_CORRELATION:
        return DotAccuracy(None, absolute=False)
    if to_deg:
        due_deg, absolute = to_deg(shown), True
    else:
        fitted = [np.polyval(np.polyfit(dot, gaze, 1), dot) for dot, gaze in axes]
        due_deg, absolute = np.column_stack(fitted), False
    return DotAccuracy(float(np.median(np.hypot(*(seen_deg - due_deg).T))), absolute)
