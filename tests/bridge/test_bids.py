import gzip
import json

import numpy as np
import pytest

from bridge.rig import assert_same, pixels
from gazeward_bridge.files import read_recording, recordings_in
from gazeward_bridge.simulator import simulate
from gazeward_protocol.errors import GazewardError

SCREEN = {
    "ScreenDistance": 0.55,
    "ScreenOrigin": ["top", "left"],
    "ScreenResolution": [1680, 1050],
    "ScreenSize": [0.474, 0.297],
}


@pytest.fixture
def save(tmp_path):
    """The screen is described at the data set's root, as BIDS's inheritance allows."""
    folder = tmp_path / "sub-01" / "beh"
    folder.mkdir(parents=True)
    (tmp_path / "dataset_description.json").write_text("{}")
    (tmp_path / "task-other_events.json").write_text("not for this task")

    def save_eye(times, gaze, number=1, units="pixel", screen=(), **sidecar):
        described = {"StimulusPresentation": SCREEN | dict(screen)}
        (tmp_path / "task-read_events.json").write_text(json.dumps(described))
        stem = f"sub-01_task-read_recording-eye{number}_physio"
        physio = {
            "PhysioType": "eyetrack",
            "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
            "SamplingFrequency": 1000,
            "RecordedEye": "left",
            "x_coordinate": {"Units": units},
            "y_coordinate": {"Units": units},
        }
        (folder / f"{stem}.json").write_text(json.dumps(physio | sidecar))
        rows = "".join(f"{t}\t{x}\t{y}\t9\n" for t, (x, y) in zip(times, gaze, strict=True))
        (folder / f"{stem}.tsv.gz").write_bytes(
            gzip.compress(rows.replace("nan", "n/a").encode(), 1)
        )
        return folder / f"{stem}.tsv.gz"

    return save_eye


def test_every_origin_and_unit_gives_the_same_degrees(save):
    sent = simulate(1, 1)
    sent.gaze_deg[:5] = np.nan
    px = pixels(sent.gaze_deg[:, 0])
    for gaze, units, origin in (
        (px, "pixel", ["top", "left"]),
        (px * (1, -1) + (0, 1049), "px", ["bottom", "left"]),
        ((px - (839.5, 524.5)) * (1, -1), "pixel", ["center", "center"]),
        (sent.gaze_deg[:, 0], "deg", ["center", "center"]),
    ):
        for times in (sent.time_ms, sent.time_ms / 1000):
            path = save(times, gaze, units=units, screen={"ScreenOrigin": origin})
            assert_same(read_recording(path), sent, 0.002)


def test_two_files_are_one_binocular_recording(save, tmp_path):
    right, left = simulate(1, 30), simulate(2, 30)
    first = save(right.time_ms, right.gaze_deg[:, 0], units="deg", RecordedEye="right")
    second = save(left.time_ms, left.gaze_deg[:, 0].astype(float), 2, "deg", {"ScreenOrigin": None})
    assert recordings_in([tmp_path]) == [first]
    both = read_recording(first)
    np.testing.assert_array_equal(both.gaze_deg, np.hstack([left.gaze_deg, right.gaze_deg]))
    assert_same(read_recording(second), left)
    save(left.time_ms[:-1], left.gaze_deg[:-1, 0], 2, "deg")
    with pytest.raises(GazewardError, match="two eyes differ"):
        read_recording(first)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"units": "arbitrary"}, "must be pixel or deg"),
        ({"SamplingFrequency": 250}, "do not fit"),
        ({"RecordedEye": 3}, "RecordedEye"),
        ({"Columns": ["a", "b", "c", "d"]}, "must include timestamp"),
        ({"screen": {"ScreenSize": [47.4, 29.7]}}, "sizes in metres"),
        ({"screen": {"ScreenDistance": "n/a"}}, "set distance_mm under"),
        ({"screen": {"ScreenOrigin": None}}, "must give ScreenOrigin"),
    ],
)
def test_a_faulty_sidecar_is_named(save, fault, message):
    with pytest.raises(GazewardError, match=message):
        read_recording(save(range(9), np.ones((9, 2)), **fault))


def test_a_count_of_pixels_may_have_a_decimal_point(save):
    sent = simulate(1, 1)
    path = save(
        sent.time_ms, pixels(sent.gaze_deg[:, 0]), screen={"ScreenResolution": [1680.0, 1050.0]}
    )
    assert_same(read_recording(path), sent, 0.002)


@pytest.mark.parametrize("content", ["", '{"a": 1,}'])
def test_an_unreadable_sidecar_is_not_blamed_on_the_recording(save, tmp_path, content):
    path = save(range(9), np.ones((9, 2)))
    (tmp_path / "task-read_events.json").write_text(content)
    with pytest.raises(GazewardError, match=r"sidecar task-read_events\.json"):
        read_recording(path)
