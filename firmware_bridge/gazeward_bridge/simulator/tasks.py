"""Where a simulated person looks, and for how long."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gazeward_bridge.simulator.person import Person

# The page and the field of dots have about the size that they have in GazeBase.
_LINE_START_DEG = -7.5
_LINE_END_DEG = (6.0, 9.5)
_LINES_DEG = np.arange(10.0, -14.0, -1.3)
_FIELD_DEG = np.array([15.0, 9.0])
_DOT_MS = 1000.0


class Look(NamedTuple):
    x_deg: float
    y_deg: float
    dwell_ms: float


def reading(person: Person, rng: np.random.Generator) -> Iterator[Look]:
    """Page after page."""

    def look(x_deg: float, line_deg: float, share: float = 1.0) -> Look:
        dwell_ms = share * person.fixation_ms * rng.lognormal(0, person.fixation_spread)
        return Look(x_deg, line_deg + rng.normal(0, 0.1), max(dwell_ms, 80.0))

    while True:
        for line_deg in _LINES_DEG:
            x_deg = _LINE_START_DEG + rng.normal(0, 0.5)
            if rng.random() < 0.6:  # the return sweep falls short, and is corrected at once
                yield look(x_deg + 15 * person.undershoot * rng.uniform(0.6, 1.4), line_deg, 0.65)
            end_deg = rng.uniform(*_LINE_END_DEG)
            while x_deg < end_deg:
                yield look(x_deg, line_deg)
                stride_deg = person.stride_deg * rng.gamma(4.5, 1 / 4.2)
                back = rng.random() < person.regressions and x_deg > _LINE_START_DEG
                x_deg += -0.7 * stride_deg if back else stride_deg


def dots(person: Person, rng: np.random.Generator) -> Iterator[Look]:
    """A dot that jumps once a second."""
    before = np.zeros(2)
    while True:
        dot = rng.uniform(-_FIELD_DEG, _FIELD_DEG)
        landing = dot - (dot - before) * rng.normal(person.undershoot, 0.04)
        first_ms = max(0.8 * person.fixation_ms * rng.lognormal(0, 0.25), 80.0)
        yield Look(landing[0], landing[1], first_ms)
        before = dot + rng.normal(0, 0.25, 2)
        yield Look(before[0], before[1], _DOT_MS - first_ms + rng.normal(-80, 30))
