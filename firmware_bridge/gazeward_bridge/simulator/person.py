"""A simulated person: the traits that stay the same from one sitting to the next."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

Pair = tuple[float, float]


@dataclass(frozen=True)
class Person:
    """Pairs are (leftwards, rightwards) for saccades, and (x, y) for noise and drift."""

    # Main sequence: a saccade of 3 degrees lasts this long, and a larger one by this power longer.
    duration_ms: Pair
    duration_power: float
    peak_at: Pair  # when speed peaks, as a share of the duration
    pointedness: float  # of the speed profile
    curvature: Pair  # sideways bow, as a share of the amplitude
    # After a saccade the pupil wobbles in the iris, and the eye glides on or back.
    wobble_deg: Pair
    wobble_hz: float
    wobble_decay_ms: float
    glide_deg: Pair
    glide_ms: float
    fixation_ms: float
    fixation_spread: float
    stride_deg: float
    regressions: float  # share of reading saccades that go back
    undershoot: float
    drift_deg_s: Pair
    wander_deg: float  # the random part of drift, in one second
    noise_deg2_hz: Pair  # power density at 100 Hz
    noise_slope: float
    tremor_hz: float
    tremor_gain: float
    blinks_per_min: float
    blink_ms: float

    @classmethod
    def numbered(cls, number: int) -> "Person":
        """Draw the traits from ranges that resemble those of GazeBase's readers."""
        shares = _shares(number)

        def draw(low: float, high: float) -> float:
            return low + (high - low) * next(shares)

        def pair(low: float, high: float) -> Pair:
            return draw(low, high), draw(low, high)

        duration_ms, noise_deg2_hz = draw(25, 38), 10 ** -draw(5.9, 6.6)
        return cls(
            duration_ms=(duration_ms * draw(0.88, 1.12), duration_ms * draw(0.88, 1.12)),
            duration_power=draw(0.36, 0.52),
            peak_at=pair(0.3, 0.5),
            pointedness=draw(3.5, 6.0),
            curvature=pair(-0.07, 0.07),
            wobble_deg=pair(0.0, 0.55),
            wobble_hz=draw(28, 60),
            wobble_decay_ms=draw(7, 16),
            glide_deg=pair(-0.2, 0.2),
            glide_ms=draw(25, 80),
            fixation_ms=draw(170, 250),
            fixation_spread=draw(0.28, 0.42),
            stride_deg=draw(1.8, 3.2),
            regressions=draw(0.06, 0.25),
            undershoot=draw(0.03, 0.14),
            drift_deg_s=pair(-0.5, 0.5),
            wander_deg=draw(0.05, 0.2),
            noise_deg2_hz=(noise_deg2_hz, noise_deg2_hz * draw(0.7, 3.0)),
            noise_slope=draw(1.25, 1.6),
            tremor_hz=draw(55, 110),
            tremor_gain=draw(0.0, 1.0),
            blinks_per_min=draw(5, 22),
            blink_ms=draw(70, 160),
        )


def _shares(number: int) -> Iterator[float]:
    """Where in its range each trait lies.

    Independent draws make lookalikes. Here a row of a Hadamard matrix picks each trait's end, so
    that any two of 32 consecutive people are at opposite ends in half of their traits.
    """
    own, common = np.random.default_rng([0, number]), np.random.default_rng(0)
    for column in itertools.cycle(range(1, 32)):
        side = (-1) ** ((number & column).bit_count() + int(common.integers(2)))
        yield 0.5 + side * own.uniform(0.3, 0.5)
