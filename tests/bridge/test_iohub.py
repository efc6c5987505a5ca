import sys

import h5py
import numpy as np
import pytest

from bridge.rig import SIZED, assert_same
from bridge.writers import save_iohub
from gazeward_bridge.files import read_recording, recordings_in, sessions_in
from gazeward_bridge.settings import BridgeSettings, FileSettings
from gazeward_bridge.simulator import simulate
from gazeward_protocol.errors import GazewardError

SENT = simulate(1, 4, rate_hz=500)
TIME_S, ROWS = SENT.time_ms / 1000, np.arange(len(SENT))
LOST = np.isnan(SENT.gaze_deg[:, 0, 0])
MM = np.nan_to_num(550 * np.tan(np.radians(SENT.gaze_deg[:, 0].astype(float))))
X, Y = (MM * (1680 / 474, 1050 / 297)).T


def settings(**files):
    return BridgeSettings(SIZED, FileSettings(**files))


def one_eye(path, x=X, y=Y, **fields):
    return save_iohub(
        path, **{"time": TIME_S, "eye": 21, "gaze_x": x, "gaze_y": y, "status": 2 * LOST} | fields
    )


@pytest.mark.parametrize(
    ("units", "per_mm"),
    [("height", 1 / 297), ("norm", (2 / 474, 2 / 297)), ("deg", 1 / (550 * 0.017455))],
)
def test_only_pixels_need_no_setting(tmp_path, units, per_mm):
    assert_same(read_recording(one_eye(tmp_path / "a.hdf5"), settings(units=units)), SENT, 1e-4)
    path = one_eye(tmp_path / "b.hdf5", *(MM * per_mm).T)
    assert_same(read_recording(path, settings(units=units)), SENT, 0.002)
    with pytest.raises(GazewardError, match="units of the experiment's window"):
        read_recording(path, settings())
    with pytest.raises(GazewardError, match="does not fit the unit"):
        read_recording(path, settings(units="height" if units == "deg" else "deg"))


def test_the_status_says_which_eye_is_lost(tmp_path):
    status = np.resize([0, 2, 20, 22], len(SENT))
    gaze = {f"{eye}_gaze_{axis}": 99.0 for eye in ("left", "right") for axis in "xy"}
    path = save_iohub(tmp_path / "a.h5", time=TIME_S, status=status, **gaze)
    lost = np.isnan(read_recording(path, settings()).gaze_deg[:4, :, 0])
    assert lost.tolist() == [[False, False], [False, True], [True, False], [True, True]]


def test_a_change_of_eye_is_kept_apart(tmp_path):
    path = one_eye(tmp_path / "a.h5", eye=21 + (ROWS >= 5), status=0)
    seen = np.isfinite(read_recording(path, settings()).gaze_deg[..., 0])
    assert seen.sum(axis=0).tolist() == [5, len(SENT) - 5]
    assert read_recording(one_eye(path, eye=22), settings()).stream.eyes == "R"


def test_the_trackers_clock_and_order_count_and_filtered_copies_do_not(tmp_path):
    order = np.r_[ROWS ^ 1, ROWS]
    fields = {"time": 9 + TIME_S[ROWS].repeat(2), "device_time": TIME_S[order], "event_id": order}
    fields |= {"filter_id": np.repeat([0, 23], len(SENT)), "status": 2 * LOST[order]}
    path = one_eye(tmp_path / "a.hdf5", X[order], Y[order], **fields)
    assert_same(read_recording(path, settings()), SENT, 1e-4)


def test_sessions_are_listed_and_never_joined(tmp_path):
    path = one_eye(tmp_path / "a.hdf5", codes=["ada", "bob"], session_id=1 + (ROWS >= 500))
    with pytest.raises(GazewardError, match="several sessions"):
        read_recording(path, settings())
    read = {each.label: read_recording(path, settings(), each) for each in sessions_in(path)}
    assert_same(read["ada"], SENT[:500], 1e-4)
    assert_same(read["bob"], SENT[500:], 1e-4)


def test_two_sessions_with_one_code_get_a_label_each(tmp_path):
    path = one_eye(tmp_path / "a.hdf5", codes=["ada", "ada"], session_id=1 + (ROWS >= 500))
    assert [each.label for each in sessions_in(path)] == ["ada_1", "ada_2"]


def test_other_hdf5_files_damage_and_a_missing_extra(tmp_path, monkeypatch):
    with h5py.File(tmp_path / "weights.h5", "w") as store:
        store["layer"] = [1.0]
    path = one_eye(tmp_path / "gaze.hdf5")
    (cut := tmp_path / "cut.hdf5").write_bytes(path.read_bytes()[:9000])
    assert recordings_in([tmp_path]) == [cut, path]
    for file, message in ((cut, "not a readable ioHub"), (tmp_path / "weights.h5", "no ioHub eye")):
        with pytest.raises(GazewardError, match=message):
            read_recording(file)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(GazewardError, match="'iohub' extra"):
        read_recording(path)
