import importlib.util
import sys
from unittest import mock

import numpy as np
import pytest

from bridge.rig import SCREEN, SCREEN_TOML
from gazeward_agent.daemon.pace import LagMeter
from gazeward_bridge import lsl
from gazeward_bridge.geometry import from_fractions
from gazeward_bridge.lsl import GazeChannels, SteadyClock
from gazeward_bridge.settings import BridgeSettings, LslSettings
from gazeward_protocol.errors import GazewardError


def picked(*channels, count=None, **settings):
    """The eyes, each one's x and y channel, and their unit."""
    tags = ("eye", "type", "unit", "coordinate_system")
    described = [dict(zip(tags, channel.split(), strict=False)) for channel in channels]
    gaze = GazeChannels(described, count or len(channels), 500, LslSettings(**settings))
    return gaze.eyes, gaze.chunk([range(10)], [0.0]).gaze[0].tolist(), gaze.unit


def test_channels_come_from_the_streams_own_description():
    many = (f"{eye} Screen{axis} normalized" for eye in ("both", "right", "left") for axis in "XY")
    assert picked(*many) == ("LR", [[4, 5], [2, 3]], "normalized")
    assert picked("both ScreenX degrees", "both ScreenY degrees") == ("L", [[0, 1]], "deg")


def test_a_scene_cameras_picture_is_not_taken_for_the_screen():
    with pytest.raises(GazewardError, match="scene camera"):
        picked("both ScreenX pixels world", "both ScreenY pixels world")


def test_nothing_is_guessed_of_an_undescribed_stream():
    for settings in ({}, {"left": (9, 10), "units": "px"}):
        with pytest.raises(GazewardError, match="from 0 to 9"):
            picked(count=10, **settings)
    with pytest.raises(GazewardError, match="set units"):
        picked(count=10, right=(2, 3))
    assert picked(count=10, right=(2, 3), units="px") == ("R", [[2, 3]], "px")


def test_fractions_count_from_the_top_left():
    # atan(237 / 550) and atan(148.5 / 550)
    np.testing.assert_allclose(from_fractions(SCREEN)(np.zeros(2)), (-23.312, 15.110), atol=1e-3)


def test_jitter_and_drift_are_no_break_but_a_gap_is():
    stamps_ms = np.arange(30_000) * 2.001 + np.random.default_rng(0).uniform(0, 4, 30_000)
    stamps_ms[20_000:] += 100
    time_ms, breaks = SteadyClock(500, 10).follow(stamps_ms)
    assert np.flatnonzero(breaks).tolist() == [0, 20_000]
    np.testing.assert_allclose(np.delete(np.diff(time_ms), 19_999), 2)
    assert time_ms[20_000] - time_ms[19_999] == pytest.approx(102, abs=5)


def test_exact_stamps_show_one_lost_sample_and_time_never_runs_back():
    time_ms, breaks = SteadyClock(500, 0).follow(np.array([10.0, 12, 16, 18, 4, 6]))
    assert time_ms.tolist() == [10, 12, 16, 18, 20, 22]
    assert breaks.tolist() == [True, False, True, False, True, False]


def test_a_tracker_that_is_slower_than_it_states_does_not_fall_behind():
    stamps_ms = np.arange(500_000) * 2.008
    time_ms, breaks = SteadyClock(500, 10).follow(stamps_ms)
    assert np.abs(stamps_ms - time_ms).max() < 300
    assert breaks.sum() < 20


def relayed(monkeypatch, arrivals_s, clock_s, time_channel):
    """Blocks of 50 ms come and end at these times: the streams made, and if the last is late."""
    coming, pace, streams = zip(arrivals_s, clock_s, strict=True), LagMeter(), set()
    inlet = mock.Mock()

    def pull_chunk(timeout):
        inlet.now_s, last_s = next(coming)
        stamps_s = (last_s - np.arange(25)[::-1] / 500).tolist()
        return [[0, 0, 1000 * each] for each in stamps_s], stamps_s

    inlet.pull_chunk = pull_chunk
    monkeypatch.setattr(lsl, "steady_s", lambda: inlet.now_s)
    xml = "<info><channel_count>3</channel_count></info>"
    info = mock.Mock(nominal_srate=lambda: 500, as_xml=lambda: xml)
    settings = BridgeSettings(lsl=LslSettings(left=(0, 1), units="deg", time_channel=time_channel))
    for arrival_s, block in zip(arrivals_s, lsl._received(inlet, info, settings), strict=False):
        pace.follow(block.stream, block.time_ms[-1], arrival_s)
        streams.add(block.stream)
    return len(streams), pace.is_late


TICKS_S = np.arange(600) * 0.05
PAUSED_S = TICKS_S + 8 * (TICKS_S > 5)


@pytest.mark.parametrize("time_channel", [None, 2])
@pytest.mark.parametrize(
    ("arrivals_s", "clock_s", "expected"),
    [
        pytest.param(PAUSED_S, TICKS_S, (2, False), id="halted in a pause"),
        pytest.param(TICKS_S + 0.4 * (TICKS_S // 6), TICKS_S, (3, False), id="short halts"),
        pytest.param(PAUSED_S, PAUSED_S, (1, False), id="ran on in a pause"),
        pytest.param(TICKS_S / 0.9, TICKS_S, (1, True), id="slow"),
        pytest.param(
            np.where(TICKS_S > 5, np.maximum(TICKS_S, 10.5 + TICKS_S / 2), TICKS_S),
            TICKS_S,
            (1, False),
            id="backlog",
        ),
    ],
)
def test_only_a_halted_clock_gets_a_new_stream(
    monkeypatch, arrivals_s, clock_s, expected, time_channel
):
    assert relayed(monkeypatch, arrivals_s, clock_s, time_channel) == expected


def test_so_does_a_time_channel_that_halts_while_samples_come(monkeypatch):
    clock_s = TICKS_S - np.clip(TICKS_S - 5, 0, 8)
    assert relayed(monkeypatch, TICKS_S, clock_s.round(6), time_channel=2) == (2, False)


@pytest.mark.parametrize(
    "source",
    [
        "raise RuntimeError('it is so\\n and more')",  # no library, or an unloadable one
        "raise AttributeError('it is so')",  # before 1.16
        "def set_config_content(text): raise NotImplementedError('it is so')",  # before 1.17.7
    ],
)
def test_a_missing_or_old_liblsl_is_named(gazeward, tmp_path, monkeypatch, source):
    (tmp_path / "pylsl.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with mock.patch.dict(sys.modules):
        sys.modules.pop("pylsl", None)
        result = gazeward("bridge", "lsl")
    assert result.exit_code == 2
    assert "cannot use liblsl: it is so\nInstall" in result.stderr


@pytest.mark.full
@pytest.mark.skipif(not importlib.util.find_spec("pylsl"), reason="needs the lsl extra")
def test_a_real_outlet_reaches_a_receiver_and_may_come_back(isolated, home):
    (home / "config.toml").write_text(SCREEN_TOML + "width_px = 1680\nheight_px = 1050\n")
    assert "2 streams, exit 0" in isolated("lsl_probe")
