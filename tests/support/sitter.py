"""A simulated person at a live tracker, who reads, or looks at the dot that is shown."""

import math

import numpy as np

from gazeward_bridge.geometry import from_fractions
from gazeward_bridge.native import new_stream
from gazeward_bridge.settings import ScreenSettings
from gazeward_bridge.simulator import tasks
from gazeward_bridge.simulator.eye import Eye
from gazeward_bridge.simulator.person import Person
from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock

SCREEN = ScreenSettings(width_mm=474, height_mm=297, distance_mm=550)
TO_DEG = from_fractions(SCREEN)
RATE_HZ = 1000.0


class Sitter:
    def __init__(self, person, source=Source.LIVE):
        self.stream = new_stream(RATE_HZ, "L", source)
        self.time_ms = 0.0
        self.become(person)

    def become(self, person, take=7):
        """Change seats without a gap in the stream."""
        traits, self._random = Person.numbered(person), np.random.default_rng([person, take])
        self._eye = Eye(traits, RATE_HZ, self._random)
        self._reading = tasks.reading(traits, self._random)

    def look(self, dot=None):
        """One saccade and fixation."""
        look = next(self._reading)
        if dot:
            x_mm, y_mm = (dot[0] - 0.5) * SCREEN.width_mm, (0.5 - dot[1]) * SCREEN.height_mm
            dot_deg = [math.degrees(math.atan(mm / SCREEN.distance_mm)) for mm in (x_mm, y_mm)]
            look = tasks.Look(*self._random.normal(dot_deg, 0.25), dwell_ms=400.0)
        return self._block(self._eye.look(look))

    def away(self, seconds):
        return self._block(np.full((round(seconds * RATE_HZ), 2), np.nan))

    def _block(self, gaze_deg):
        time_ms = self.time_ms + np.arange(len(gaze_deg))
        self.time_ms += len(gaze_deg)
        gaze_deg = gaze_deg.astype(np.float32)[:, np.newaxis]
        return SampleBlock(self.stream, time_ms, gaze_deg, np.zeros(len(time_ms), bool))
