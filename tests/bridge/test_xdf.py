import gzip
import sys

import numpy as np
import pytest

from bridge.rig import SIZED, assert_same, pixels
from bridge.writers import xdf, xdf_stream
from gazeward_bridge.files import read_recording, recordings_in
from gazeward_bridge.settings import BridgeSettings, LslSettings
from gazeward_bridge.simulator import simulate
from gazeward_protocol.errors import GazewardError

SENT = simulate(1, 4, rate_hz=500)
GAZE, STAMPS_S = SENT.gaze_deg[:, 0], SENT.time_ms / 1000
LEFT = ("left ScreenX degrees", "left ScreenY degrees")
EEG = xdf_stream("amplifier", np.ones((9, 4)), range(9), kind="EEG")


def tracker(name="tracker", stamps_s=STAMPS_S, **options):
    return xdf_stream(name, GAZE[: len(stamps_s)], stamps_s, LEFT, **options)


def test_the_gaze_stream_is_found_among_others(read):
    content = xdf(EEG, tracker(stamps_s=STAMPS_S[:0]), tracker())
    assert_same(read(content, "a.xdf"), SENT, 1e-6)
    assert_same(read(gzip.compress(content), "a.xdfz"), SENT, 1e-6)


def test_two_eyes_in_pixels_with_zeros_for_lost_gaze(read):
    px = np.nan_to_num(pixels(GAZE))
    channels = [f"{eye} Screen{axis} pixels" for eye in ("right", "left") for axis in "XY"]
    recording = read(xdf(xdf_stream("a", np.c_[px, 0 * px], STAMPS_S, channels)), "a.xdf", SIZED)
    assert recording.stream.eyes == "LR"
    assert np.isnan(recording.gaze_deg[:, 0]).all()
    np.testing.assert_allclose(recording.gaze_deg[:, 1], GAZE, atol=0.002)


@pytest.mark.parametrize("stated_hz", [500, 0, 250])
def test_stamps_on_arrival_are_evened_out_and_a_pause_stays(read, caplog, stated_hz):
    stamps_s = STAMPS_S + np.random.default_rng(0).uniform(0, 0.004, len(SENT))
    stamps_s[1000:] += 0.4
    recording = read(xdf(tracker(stamps_s=stamps_s, rate_hz=stated_hz)), "a.xdf")
    steps_ms = np.diff(recording.time_ms)
    assert recording.stream.rate_hz == 500
    assert steps_ms[999] == pytest.approx(402, abs=5)
    np.testing.assert_allclose(np.delete(steps_ms, 999), 2)
    assert ("states 250 Hz" in caplog.text) == (stated_hz == 250)


def test_the_settings_choose_a_stream_and_its_channels(tmp_path):
    bare = xdf_stream("second", np.c_[SENT.time_ms, GAZE], STAMPS_S / 3)
    (path := tmp_path / "a.xdf").write_bytes(xdf(tracker("first"), bare))
    with pytest.raises(GazewardError, match=r"several gaze streams \('first', 'second'\)"):
        read_recording(path)
    chosen = LslSettings("second", left=(1, 2), units="deg", time_channel=0)
    assert_same(read_recording(path, BridgeSettings(lsl=chosen)), SENT, 1e-6)


def test_a_file_that_was_cut_short_gives_what_it_has(read):
    assert len(read(xdf(tracker())[:-5000], "a.xdf")) == 1500
    with pytest.raises(GazewardError, match="not a readable XDF file"):
        read(b"XDF;" + xdf(tracker())[4:], "a.xdf")


def test_a_folder_yields_only_files_with_gaze_and_names_a_missing_extra(
    tmp_path, monkeypatch, caplog
):
    (tmp_path / "eeg.xdf").write_bytes(xdf(EEG))
    (path := tmp_path / "gaze.xdf").write_bytes(xdf(EEG, tracker()))
    assert recordings_in([tmp_path]) == [path]
    monkeypatch.setitem(sys.modules, "pyxdf", None)
    with pytest.raises(GazewardError, match="'xdf' extra"):
        read_recording(path)
    with pytest.raises(GazewardError, match="no recordings"):
        recordings_in([tmp_path])
    assert "gaze.xdf may hold gaze, and was passed over. This needs the 'xdf'" in caplog.text
