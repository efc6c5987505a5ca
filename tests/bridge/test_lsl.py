import importlib.util
import sys
from unittest import mock

import numpy as np
import pytest

from bridge.rig import SCREEN, SCREEN_TOML
from gazeward_bridge.geometry import from_fractions
from gazeward_bridge.lsl import SteadyClock, gaze_channels
from gazeward_bridge.settings import LslSettings
from gazeward_protocol.errors import GazewardError


def described(*channels, count=None):
    fields = "".join(
        f"<channel><eye>{eye}</eye><type>{kind}</type><unit>{unit}</unit></channel>"
        for eye, kind, unit in map(str.split, channels)
    )
    total = f"<channel_count>{count or len(channels)}</channel_count>"
    return f"<info>{total}<desc><channels>{fields}</channels></desc></info>"


def test_channels_come_from_the_streams_own_description():
    xml = described(
        *(f"{eye} Screen{axis} normalized" for eye in ("both", "right", "left") for axis in "XY")
    )
    assert gaze_channels(xml, LslSettings()) == ({"L": (4, 5), "R": (2, 3)}, "normalized")
    xml = described("both ScreenX degrees", "both ScreenY degrees")
    assert gaze_channels(xml, LslSettings()) == ({"L": (0, 1)}, "deg")


def test_nothing_is_guessed_of_an_undescribed_stream():
    xml = described(count=10)
    for settings in (LslSettings(), LslSettings(left=(9, 10), units="px")):
        with pytest.raises(GazewardError, match="from 0 to 9"):
            gaze_channels(xml, settings)
    with pytest.raises(GazewardError, match="set units"):
        gaze_channels(xml, LslSettings(right=(2, 3)))
    assert gaze_channels(xml, LslSettings(right=(2, 3), units="px")) == ({"R": (2, 3)}, "px")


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
