"""The ioHub example, on events shaped as PsychoPy 2026.2's EyeLink plug-in makes them."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace as Fields

import numpy as np
import pytest

from bridge.rig import assert_same, pixels
from bridge.trials import TENTH_PIXEL_DEG, gaze
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.samples import concatenate

ONE_EYE, TWO_EYES, LEFT, RIGHT, UNDEFINED = 51, 52, 21, 22, 0
PIX, NORM = (-840, 525, 840, -525), (-1, 1, 1, -1)


def sample_events(recording, bounds):
    centred = (pixels(recording.gaze_deg) - (839.5, 524.5)) / (840, -525) * (bounds[2], bounds[1])
    for index, (time_ms, eyes) in enumerate(zip(recording.time_ms, centred, strict=True)):
        lost, xy = np.isnan(eyes[:, 0]), np.nan_to_num(eyes, nan=UNDEFINED).ravel()
        if len(eyes) == 2:
            names = "left_gaze_x", "left_gaze_y", "right_gaze_x", "right_gaze_y"
            fields = {"type": TWO_EYES, "status": 20 * lost[0] + 2 * lost[1]}
        else:
            names, eye = ("gaze_x", "gaze_y"), LEFT if recording.stream.eyes == "L" else RIGHT
            fields = {"type": ONE_EYE, "status": 2 * lost[0], "eye": eye}
        fields |= dict(zip(names, xy, strict=True))
        yield Fields(event_id=index, device_time=time_ms // 1 * 0.001, **fields)


@pytest.mark.parametrize(
    ("rate_hz", "eyes", "level", "bounds"),
    [(250, "R", 0, PIX), (1000, "L", 1, NORM), (2000, "LR", 2, NORM)],
)
def test_the_iohub_example_feeds_every_sample(monkeypatch, rate_hz, eyes, level, bounds):
    constants = Fields(
        EventConstants=Fields(MONOCULAR_EYE_SAMPLE=ONE_EYE, BINOCULAR_EYE_SAMPLE=TWO_EYES),
        EyeTrackerConstants=Fields(LEFT_EYE=LEFT),
    )
    monkeypatch.setitem(sys.modules, "psychopy.iohub.constants", constants)
    sent, got = gaze(0.2, rate_hz=rate_hz, eyes=eyes), []
    sent.gaze_deg[25:35, -1] = np.nan
    events = list(sample_events(sent, bounds))
    events[3:5] = events[4], events[3]
    filters = {"FILTER_ONLINE": f"FILTER_LEVEL_{level or 'OFF'}"}
    settings = {"sampling_rate": rate_hz, "sample_filtering": filters}
    devices = {
        "display": Fields(getCoordBounds=lambda: bounds),
        "tracker": Fields(
            getConfiguration=lambda: {"runtime_settings": settings},
            getEvents=lambda kind: [event for event in events if event.type == kind],
        ),
    }
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "iohub_feed.py"))
    feed = example["IohubFeed"](Fields(getDevice=devices.get), (474, 297), 550)
    with SampleReceiver() as receiver:
        while not feed._publisher.wait_for_subscriber(0.05):
            receiver.receive(0.05)
        feed.pump()
        while sum(map(len, got)) < len(sent):
            got.append(receiver.receive(30))
        feed.close()
    assert_same(concatenate(got), sent, TENTH_PIXEL_DEG)
    assert (got[0].stream.source, got[0].stream.filter_level) == ("live", level)
