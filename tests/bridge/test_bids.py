import gzip
import json

import numpy as np
import pytest

from bridge.rig import MEASURED, SIZED, assert_same, pixels
from gazeward_bridge.files import read_recording, recordings_in
from gazeward_bridge.settings import BridgeSettings, FileSettings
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
    fractions = (px + 0.5) / (1680, 1050)
    for gaze, units, origin in (
        (px, "pixel", ["top", "left"]),
        (px * (1, -1) + (0, 1049), "px", ["bottom", "left"]),
        ((px - (839.5, 524.5)) * (1, -1), "pixel", ["center", "center"]),
        (px * (-1, 1) + (1679, 0), "Pixels", ["Top", "Right"]),
        (np.nan_to_num(px), "pixel", "top-left"),
        (sent.gaze_deg[:, 0], "deg", ["center", "center"]),
        (np.radians(sent.gaze_deg[:, 0]) * (1, -1), "rad", ["top", "left"]),
        (fractions, "normalized", ["top", "left"]),
        (fractions * 100, "%", ["top", "left"]),
        (fractions * (474, 297), "mm", ["top", "left"]),
        ((fractions - 0.5) * (47.4, -29.7), "cm", ["center", "center"]),
        (fractions * (0.474, -0.297) + (0, 0.297), "metres", ["bottom", "left"]),
    ):
        for times in (sent.time_ms, sent.time_ms / 1000, sent.time_ms * 1e6):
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
        ({"units": "arbitrary"}, "where they are arbitrary, set units"),
        ({"SamplingFrequency": 250}, "do not fit"),
        ({"RecordedEye": 3}, "RecordedEye"),
        ({"RecordedEye": None}, "must be left"),
        ({"RecordedEye": "OD"}, "'OD', and must be left"),
        ({"y_coordinate": {"Units": "deg"}}, "must both be one of"),
        ({"screen": {"ScreenOrigin": ["top", "bottom"]}}, "give a pair"),
        ({"Columns": ["a", "b", "c", "d"]}, "must include x_coordinate"),
        ({"screen": {"ScreenSize": [4740, 2970]}}, "sizes in metres"),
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


def test_sidecars_as_eye2bids_writes_them(save, tmp_path):
    sent = simulate(1, 1)
    path = save(
        sent.time_ms,
        pixels(sent.gaze_deg[:, 0]),
        units="a.u.",
        RecordedEye="Right",
        Manufacturer="SR-Research",
        EnvironmentCoordinates=None,
    )
    (tmp_path / "task-read_events.json").unlink()
    screen = {"ScreenDistance": None, "ScreenSize": None, "ScreenResolution": [1679, 1049]}
    path.with_name(path.name.replace(".tsv.gz", "events.json")).write_text(
        json.dumps({"StimulusPresentation": screen})
    )
    recording = read_recording(path, MEASURED)
    assert recording.stream.eyes == "R"
    np.testing.assert_allclose(recording.gaze_deg, sent.gaze_deg, atol=0.002)


def test_sidecars_as_mne_bids_writes_them(save):
    sent = simulate(1, 1)
    columns = ["time", "x_coordinate", "y_coordinate", "pupil_size"]
    path = save(sent.time_ms / 1000, pixels(sent.gaze_deg[:, 0]), Columns=columns)
    assert_same(read_recording(path), sent, 0.002)


@pytest.mark.parametrize("unknown", [None, "n/a", float("nan")])
def test_the_settings_fill_in_what_the_sidecars_leave_open(save, unknown):
    sent = simulate(1, 1)
    fractions = (pixels(sent.gaze_deg[:, 0]) + 0.5) / (1680, 1050) * (1, -1) + (0, 1)
    path = save(sent.time_ms, fractions, units="arbitrary", screen=dict.fromkeys(SCREEN, unknown))
    settings = BridgeSettings(SIZED, FileSettings(units="normalized", origin="bottom-left"))
    assert_same(read_recording(path, settings), sent, 0.002)
    with pytest.raises(GazewardError, match='does not fit the unit "px"'):
        read_recording(path, BridgeSettings(SIZED, FileSettings(units="px", origin="top-left")))


@pytest.mark.parametrize(
    ("screen", "remark"),
    [
        ({"ScreenDistance": 55}, "taken as cm"),
        ({"ScreenDistance": 550}, "taken as mm"),
        ({"ScreenSize": [47.4, 29.7]}, "taken as cm"),
    ],
)
def test_a_length_that_cannot_be_in_metres(save, caplog, screen, remark):
    sent = simulate(1, 1)
    assert_same(
        read_recording(save(sent.time_ms, pixels(sent.gaze_deg[:, 0]), screen=screen)), sent, 0.002
    )
    assert remark in caplog.text


def test_nanoseconds_since_1970_below_a_header(save):
    path = save(1_700_000_000_000_000_000 + np.arange(9) * 1_000_000, np.ones((9, 2)), units="deg")
    header = b"timestamp\tx_coordinate\ty_coordinate\tpupil_size\n"
    path.write_bytes(gzip.compress(header) + path.read_bytes())
    np.testing.assert_allclose(read_recording(path).time_ms - 1.7e12, np.arange(9), atol=1e-3)


def test_a_cyclopean_eye_is_not_paired_as_the_left(save, caplog):
    first = save(range(9), np.ones((9, 2)), units="deg", RecordedEye="cyclopean")
    second = save(range(9), np.ones((9, 2)), 2, "deg", RecordedEye="right")
    assert read_recording(first).stream.eyes == "L"
    assert f"left out {second.name}" in caplog.text


def test_a_data_set_yields_its_gaze_and_not_its_eeg(save, tmp_path):
    path = save(range(9), np.ones((9, 2)), units="deg")
    for file in list(path.parent.iterdir()):
        file.rename(file.with_name(file.name.replace("eye1", "gaze")))
    others = {
        "sub-01_electrodes.tsv": "name\tx\ty\tz\nCz\t0\t0\t0.1\n",
        "sub-01_task-read_events.tsv": "onset\tduration\tx\ty\n0\t1\t5\t5\n",
        "sub-01_task-read_eeg.edf": "0".ljust(256),
        "sub-01_task-read_recording-pulse_physio.tsv": "1\n2\n",
        "sub-01_task-read_recording-pulse_physio.json": '{"Columns": ["cardiac"]}',
    }
    for name, text in others.items():
        path.with_name(name).write_text(text)
    (found,) = recordings_in([tmp_path])
    assert len(read_recording(found)) == 9


@pytest.mark.parametrize("columns", [("x", "y"), ("x_coordinate", "y_coordinate")])
def test_without_a_time_column_the_rate_gives_the_times(tmp_path, columns):
    sent = simulate(1, 1, rate_hz=250)
    rows = "".join(f"{x}\t{y}\t900\n" for x, y in pixels(sent.gaze_deg[:, 0]))
    for label in ("eyegaze", "motion"):
        physio = {"SamplingFrequency": 250, "Columns": [*columns, "size"]}
        (tmp_path / f"recording-{label}_physio.json").write_text(json.dumps(physio))
        (tmp_path / f"sub-01_recording-{label}_physio.tsv").write_text(rows)
    found = recordings_in([tmp_path])
    assert len(found) == (1 if columns[0] == "x" else 2)
    files = FileSettings(
        units="px", **{} if columns[0] == "x" else {"origin": "top-left", "eyes": "L"}
    )
    assert_same(read_recording(found[0], BridgeSettings(SIZED, files)), sent, 0.002)
