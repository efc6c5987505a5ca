"""Feed gazeward from inside an experiment that owns the EyeLink; no bridge is needed.

    feed = GazeFeed(tracker, (1920, 1080), (531, 299), distance_mm=900)  # once, at the start
    feed.pump()   # every frame while recording, and once more after stopRecording()
    feed.close()  # at the end

It reads pylink's queue, so the experiment must not also call getNextData(). getNewestSample() is
unaffected. The experiment's Python needs only the gazeward-protocol package. If PsychoPy's ioHub
runs the tracker, use iohub_feed.py instead.
"""

import math

import pylink

from gazeward_protocol import Publisher


class GazeFeed:
    def __init__(self, tracker, screen_px, screen_mm, distance_mm):
        self._tracker = tracker
        self._axes = [
            ((px - 1) / 2, sign * distance_mm * px / mm)  # the EyeLink counts y downwards
            for px, mm, sign in zip(screen_px, screen_mm, (1, -1), strict=True)
        ]
        self._publisher = Publisher()
        self._setup = None

    def pump(self):
        while kind := self._tracker.getNextData():
            if kind == pylink.SAMPLE_TYPE:
                self._push(self._tracker.getFloatData())

    def close(self):
        self._publisher.close()

    def _push(self, sample):
        both = {"L": sample.getLeftEye(), "R": sample.getRightEye()}
        eyes = {name: eye for name, eye in both.items() if eye is not None}
        _, rate_hz, _, _, level = self._tracker.getModeData()
        if self._setup != (setup := (rate_hz, "".join(eyes), level)):
            self._publisher.begin(rate_hz, "".join(eyes), filter_level=level)
            self._setup = setup
        degrees = [
            None if px == pylink.MISSING_DATA else math.degrees(math.atan((px - centre) / distance))
            for eye in eyes.values()
            for px, (centre, distance) in zip(eye.getGaze(), self._axes, strict=True)
        ]
        later_half_ms = 0.5 if sample.getFlags() & 2 else 0.0  # at 2000 Hz
        self._publisher.push(math.floor(sample.getTime()) + later_half_ms, *degrees)
