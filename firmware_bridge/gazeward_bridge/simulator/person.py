"""A simulated person: the traits that stay from one sitting to the next, and where they look."""

import itertools
from collections.abc import Iterator

import numpy as np

Look = tuple[float, float, float]  # x and y in degrees, and for how many milliseconds

# The page and the field of dots have about the size that they have in GazeBase.
_LINE_START_DEG = -7.5
_LINE_END_DEG = (6.0, 9.5)
_LINES_DEG = np.arange(10.0, -14.0, -1.3)
_FIELD_DEG = np.array([15.0, 9.0])
_DOT_MS = 1000.0


class SimulatedPerson:
    """Traits from ranges that resemble those of GazeBase's readers.

    Pairs are (leftwards, rightwards) for saccades, and (x, y) for noise and drift.
    """

    def __init__(self, number: int) -> None:
        shares = _shares(number)

        def draw(low: float, high: float) -> float:
            return low + (high - low) * next(shares)

        def pair(low: float, high: float) -> tuple[float, float]:
            return draw(low, high), draw(low, high)

        duration_ms, noise_deg2_hz = draw(25, 38), 10 ** -draw(5.9, 6.6)
        # A saccade of 3 degrees lasts this long, and a larger one longer by this power of its size.
        self.duration_ms = [duration_ms * factor for factor in pair(0.88, 1.12)]
        self.duration_power = draw(0.36, 0.52)
        self.peak_at = pair(0.3, 0.5)  # when speed peaks, as a share of the duration
        self.pointedness = draw(3.5, 6.0)  # of the speed profile
        self.curvature = pair(-0.07, 0.07)  # sideways bow, as a share of the amplitude
        # After a saccade the pupil wobbles in the iris, and the eye glides on or back.
        self.wobble_deg, self.wobble_hz = pair(0.0, 0.55), draw(28, 60)
        self.wobble_decay_ms = draw(7, 16)
        self.glide_deg, self.glide_ms = pair(-0.2, 0.2), draw(25, 80)
        self.fixation_ms, self.fixation_spread = draw(170, 250), draw(0.28, 0.42)
        self.stride_deg = draw(1.8, 3.2)
        self.regressions = draw(0.06, 0.25)  # the share of reading saccades that go back
        self.undershoot = draw(0.03, 0.14)
        self.drift_deg_s = pair(-0.5, 0.5)
        self.wander_deg = draw(0.05, 0.2)  # the random part of drift, in one second
        self.noise_deg2_hz = noise_deg2_hz, noise_deg2_hz * draw(0.7, 3.0)  # density at 100 Hz
        self.noise_slope = draw(1.25, 1.6)
        self.tremor_hz, self.tremor_gain = draw(55, 110), draw(0.0, 1.0)
        self.blinks_per_min, self.blink_ms = draw(5, 22), draw(70, 160)

    def reading(self, rng: np.random.Generator) -> Iterator[Look]:
        """Page after page."""

        def look(x_deg: float, line_deg: float, share: float = 1.0) -> Look:
            dwell_ms = share * self.fixation_ms * rng.lognormal(0, self.fixation_spread)
            return (x_deg, line_deg + rng.normal(0, 0.1), max(dwell_ms, 80.0))

        while True:
            for line_deg in _LINES_DEG:
                x_deg = _LINE_START_DEG + rng.normal(0, 0.5)
                if rng.random() < 0.6:  # the return sweep falls short, and is corrected at once
                    yield look(x_deg + 15 * self.undershoot * rng.uniform(0.6, 1.4), line_deg, 0.65)
                end_deg = rng.uniform(*_LINE_END_DEG)
                while x_deg < end_deg:
                    yield look(x_deg, line_deg)
                    stride_deg = self.stride_deg * rng.gamma(4.5, 1 / 4.2)
                    back = rng.random() < self.regressions and x_deg > _LINE_START_DEG
                    x_deg += -0.7 * stride_deg if back else stride_deg

    def dots(self, rng: np.random.Generator) -> Iterator[Look]:
        """A dot that jumps once a second."""
        before = np.zeros(2)
        while True:
            dot = rng.uniform(-_FIELD_DEG, _FIELD_DEG)
            landing = dot - (dot - before) * rng.normal(self.undershoot, 0.04)
            first_ms = max(0.8 * self.fixation_ms * rng.lognormal(0, 0.25), 80.0)
            yield (landing[0], landing[1], first_ms)
            before = dot + rng.normal(0, 0.25, 2)
            yield (before[0], before[1], _DOT_MS - first_ms + rng.normal(-80, 30))


def _shares(number: int) -> Iterator[float]:
    """Where in its range each trait lies.

    Independent draws make lookalikes. Here a row of a Hadamard matrix picks each trait's end, so
    that any two of 32 consecutive people are at opposite ends in half of their traits.
    """
    own, common = np.random.default_rng([0, number]), np.random.default_rng(0)
    for column in itertools.cycle(range(1, 32)):
        side = (-1) ** ((number & column).bit_count() + int(common.integers(2)))
        yield 0.5 + side * own.uniform(0.3, 0.5)
