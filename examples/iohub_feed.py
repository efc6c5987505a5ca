"""Feed gazeward from a PsychoPy experiment whose EyeLink is run by ioHub; no bridge is needed.

In Builder, put these in a Code component's tabs:

    feed = IohubFeed(ioServer, screen_mm=(531, 299), distance_mm=900)  # Begin Experiment
    feed.pump()   # Each Frame, in every routine that records
    feed.close()  # End Experiment

It takes the sample events from the tracker's own buffer, so the experiment must not also ask the
tracker's getEvents() for samples. getPosition(), getLastSample(), other events and the data files
are unaffected. The experiment's Python needs only the gazeward-protocol package.
"""

import math

from psychopy.iohub.constants import EventConstants, EyeTrackerConstants

from gazeward_protocol import Publisher

SAMPLES = (EventConstants.MONOCULAR_EYE_SAMPLE, EventConstants.BINOCULAR_EYE_SAMPLE)
FILTER_LEVELS = {"FILTER_LEVEL_OFF": 0, "FILTER_LEVEL_1": 1, "FILTER_LEVEL_2": 2}


class IohubFeed:
    def __init__(self, hub, screen_mm, distance_mm, tracker_name="tracker"):
        self._tracker = hub.getDevice(tracker_name)
        settings = self._tracker.getConfiguration()["runtime_settings"]
        self._rate_hz = float(settings["sampling_rate"])
        self._filter_level = FILTER_LEVELS.get(settings["sample_filtering"]["FILTER_ONLINE"])
        # Gaze comes in the window's units, which are in proportion to the screen, even "deg".
        left, top, right, bottom = hub.getDevice("display").getCoordBounds()
        self._axes = [
            ((low + high) / 2, distance_mm * (high - low) / mm)
            for (low, high), mm in zip([(left, right), (bottom, top)], screen_mm, strict=True)
        ]
        self._publisher = Publisher()
        self._eyes = self._last_ms = None

    def pump(self):
        samples = [sample for kind in SAMPLES for sample in self._tracker.getEvents(kind)]
        # ioHub sorts by its own estimate of the time, which can swap neighbours.
        for sample in sorted(samples, key=lambda sample: sample.event_id):
            self._push(sample)

    def close(self):
        self._publisher.close()

    def _push(self, sample):
        gaze = positions(sample)
        if self._eyes != (eyes := "".join(gaze)):
            self._publisher.begin(self._rate_hz, eyes, filter_level=self._filter_level)
            self._eyes = eyes
        degrees = [
            None if lost else math.degrees(math.atan((value - centre) / distance))
            for *position, lost in gaze.values()
            for value, (centre, distance) in zip(position, self._axes, strict=True)
        ]
        time_ms = round(sample.device_time * 1000, 1)
        if time_ms == self._last_ms:  # at 2000 Hz, where pylink gives whole milliseconds
            time_ms += 0.5
        self._last_ms = time_ms
        self._publisher.push(time_ms, *degrees)


def positions(sample):
    """Each eye's x, y and whether it is lost. The status adds 20 for the left, 2 for the right."""
    if sample.type == EventConstants.BINOCULAR_EYE_SAMPLE:
        return {
            "L": (sample.left_gaze_x, sample.left_gaze_y, sample.status >= 20),
            "R": (sample.right_gaze_x, sample.right_gaze_y, sample.status % 20 > 0),
        }
    eye = "L" if sample.eye == EyeTrackerConstants.LEFT_EYE else "R"
    return {eye: (sample.gaze_x, sample.gaze_y, sample.status > 0)}
