"""A simulated person at a live tracker, who reads, or looks at the dot that is shown."""

import threading
import time
from contextlib import contextmanager

import numpy as np

from gazeward_bridge.geometry import from_fractions
from gazeward_bridge.native import new_stream
from gazeward_bridge.settings import ScreenSettings
from gazeward_bridge.simulator.eye import SimulatedEye
from gazeward_bridge.simulator.person import SimulatedPerson
from gazeward_protocol import Publisher
from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock, concatenate

SCREEN = ScreenSettings(width_mm=474, height_mm=297, distance_mm=550)
TO_DEG = from_fractions(SCREEN)
RATE_HZ = 1000.0


class Sitter:
    def __init__(self, person, source=Source.LIVE):
        self.stream = new_stream(RATE_HZ, "L", source)
        self.time_ms, self.dot = 0.0, None
        self.become(person)

    def become(self, person, take=7):
        """Change seats without a gap in the stream."""
        traits, self._random = SimulatedPerson(person), np.random.default_rng([person, take])
        self._eye = SimulatedEye(traits, RATE_HZ, self._random)
        self._reading = traits.reading(self._random)

    def look(self, dot=None):
        """One saccade and fixation."""
        look = next(self._reading)
        if dot:
            dot_deg = TO_DEG(np.array([dot]))[0]
            look = (*self._random.normal(dot_deg, 0.25), 400.0)
        return self._block(self._eye.look(look))

    def follow(self, dot):
        """A saccade that falls short, and one that corrects it."""
        dot_deg = TO_DEG(np.array([dot]))[0]
        short_deg = dot_deg - 0.1 * (dot_deg - self._eye._at_deg)
        looks = (*short_deg, 170.0), (*dot_deg, 200.0)
        return concatenate(self._block(self._eye.look(each)) for each in looks)

    def hold(self, seconds):
        """Stay on the same spot."""
        look = (*self._eye._at_deg, seconds * 1000)
        return self._block(self._eye.look(look)[: max(round(seconds * RATE_HZ), 0)])

    def see(self, x, y):
        self.dot = x, y

    def away(self, seconds):
        return self._block(np.full((round(seconds * RATE_HZ), 2), np.nan))

    def _block(self, gaze_deg):
        time_ms = self.time_ms + np.arange(len(gaze_deg))
        self.time_ms += len(gaze_deg)
        gaze_deg = gaze_deg.astype(np.float32)[:, np.newaxis]
        return SampleBlock(self.stream, time_ms, gaze_deg, np.zeros(len(time_ms), bool))


@contextmanager
def seated(person):
    """Publishes in real time. The sitter reads until `see` is told of a dot, and then follows."""
    sitter, done = Sitter(person), threading.Event()

    def looks(seen=None):
        while True:
            if sitter.dot is None:
                yield sitter.look()
            elif sitter.dot == seen:
                yield sitter.hold(0.04)
            else:
                seen = sitter.dot
                yield from (sitter.hold(0.16), sitter.follow(seen))

    def publish(tracker):
        start_s = time.monotonic()
        for block in (part for look in looks() for part in look.split(20)):
            if done.wait(start_s + block.time_ms[-1] / 1000 - time.monotonic()):
                return
            tracker.send(block)

    with Publisher() as tracker:
        assert tracker.wait_for_subscriber(30)
        thread = threading.Thread(target=publish, args=(tracker,))
        thread.start()
        try:
            yield sitter
        finally:
            done.set()
            thread.join()
