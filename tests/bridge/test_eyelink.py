"""The EyeLink source, against a fake tracker."""

import logging
import sys
from dataclasses import replace
from itertools import chain
from types import SimpleNamespace

import numpy as np
import pytest

from bridge.fake_pylink import Host
from bridge.rig import MEASURED, SCREEN_TOML, SIZED, assert_same
from bridge.trials import TENTH_PIXEL_DEG, gaze, host_for, session, streams
from gazeward_bridge.eyelink.routes import LINK_SAMPLES_OFF
from gazeward_bridge.files import read_recording
from gazeward_bridge.settings import BridgeSettings, EyeLinkSettings
from gazeward_protocol.errors import GazewardError, MissingExtraError
from gazeward_protocol.events import Source
from gazeward_protocol.samples import concatenate


@pytest.fixture(autouse=True)
def _log(caplog):
    caplog.set_level(logging.INFO)


@pytest.mark.parametrize("route", ["own", "listen", "shared"])
@pytest.mark.parametrize(("rate_hz", "eyes"), [(250, "L"), (500, "R"), (1000, "LR"), (2000, "LR")])
def test_every_sample_arrives_in_degrees(listen, caplog, route, rate_hz, eyes):
    host, sent = host_for(route), gaze(rate_hz=rate_hz, eyes=eyes)
    (got,) = streams(listen(host, session(host, sent), BridgeSettings(SIZED), route))
    assert_same(got, sent, TENTH_PIXEL_DEG)
    assert (got.stream.source, got.stream.filter_level) == (Source.LIVE, 1)
    assert not got.breaks.any()
    assert host.harm == []
    assert "lost" not in caplog.text


def test_half_milliseconds_come_from_the_flag(listen):
    host, sent = Host(), gaze(rate_hz=2000)
    host.adds_half_ms = False
    assert_same(concatenate(listen(host, session(host, sent))), sent, TENTH_PIXEL_DEG)


@pytest.mark.parametrize("name", ["cili_bino1000", "cili_mono2000", "cili_monoRemote250"])
def test_real_recordings_pass_through(listen, data, name):
    host, sent = Host(), read_recording(data / "formats" / f"{name}.asc")
    (got,) = streams(listen(host, session(host, sent)))
    assert_same(got, sent, TENTH_PIXEL_DEG)


def test_pauses_between_trials_stay_in_one_stream(listen, caplog):
    host, trials = Host(), [gaze(start_ms=0), gaze(start_ms=5500)]
    (got,) = streams(listen(host, session(host, *trials, pause_s=5)))
    assert_same(got, concatenate(trials), TENTH_PIXEL_DEG)
    assert "lost" not in caplog.text
    assert LINK_SAMPLES_OFF not in caplog.text


def test_a_wrapped_clock_runs_on(listen):
    host, sent = Host(), gaze(start_ms=2.0**32 - 200)
    (got,) = streams(listen(host, session(host, sent)))
    assert_same(got, sent, TENTH_PIXEL_DEG)


@pytest.mark.parametrize(
    "change", [{"start_ms": 10}, {"rate_hz": 500, "start_ms": 9e3}, {"eyes": "R", "start_ms": 9e3}]
)
def test_a_restarted_clock_or_another_setup_is_a_new_stream(listen, change):
    host, trials = Host(), [gaze(), gaze(**change)]
    for got, sent in zip(streams(listen(host, session(host, *trials))), trials, strict=True):
        assert_same(got, sent, TENTH_PIXEL_DEG)


def test_filter_and_pixel_range_are_read_again_for_each_trial(listen):
    host, second = Host(), gaze(start_ms=9000)

    def script():
        yield from session(host, gaze())
        host.link_filter, host.coords = 0, "0.00,0.00,3359.00,2099.00"
        yield from session(host, replace(second, gaze_deg=np.zeros_like(second.gaze_deg)))

    before, after = streams(listen(host, script()))
    assert (before.stream.filter_level, after.stream.filter_level) == (1, 0)
    # The old centre is now a quarter of the way across: atan(118.5 / 550), atan(74.25 / 550).
    np.testing.assert_allclose(after.gaze_deg[0, 0], (-12.159, 7.688), atol=0.002)


def test_a_silent_tracker_needs_configured_pixels_and_shows_its_rate(listen):
    host, sent = Host(), gaze(rate_hz=500)
    host.coords, host.rate_hz = "", None
    with pytest.raises(GazewardError, match="width_px, height_px"):
        listen(host, session(host, sent))
    host = Host()
    host.coords, host.rate_hz = "", None
    (got,) = streams(listen(host, session(host, sent), BridgeSettings(SIZED)))
    assert_same(got, sent, TENTH_PIXEL_DEG)
    assert got.stream.filter_level is None


@pytest.mark.parametrize("announce", [True, False])
def test_lost_data_is_a_break_and_is_reported(listen, caplog, announce):
    host = Host()
    script = chain([0.1], host.trial(gaze(), drop=range(100, 108), announce=announce), [1])
    got = concatenate(listen(host, script))
    assert (len(got), got.time_ms[got.breaks].tolist()) == (492, [5108])
    assert "lost data 1 time(s)" in caplog.text


@pytest.mark.parametrize(("stall_s", "samples"), [(1.0, 5000), (3.0, 2000)])
def test_a_short_stall_loses_nothing_and_a_long_one_publishes_no_old_gaze(listen, stall_s, samples):
    host, stalls = Host(), [stall_s]
    script = session(host, gaze(5))
    got = concatenate(listen(host, script, each=lambda _: stalls and host.sleep(stalls.pop())))
    assert len(got) == pytest.approx(samples, abs=0 if samples == 5000 else 60)
    assert got.breaks.sum() == (samples < 5000)


def test_it_waits_for_an_owner_and_reconnects(listen, caplog):
    host, trials = Host(owner=None), [gaze(), gaze(start_ms=60_000)]

    def script():
        for trial in trials:
            yield 2
            host.on, host.owner = True, "experiment"
            yield 2
            yield from host.trial(trial)
            host.disconnect()
            yield 1
            host.on = False

    for got, sent in zip(streams(listen(host, script())), trials, strict=True):
        assert_same(got, sent, TENTH_PIXEL_DEG)
    assert "no experiment is connected" in caplog.messages[0]
    assert caplog.text.count("No tracker answers") == 1


@pytest.mark.parametrize("fault", ["no samples", "no gaze"])
def test_link_samples_off_is_said_once(listen, caplog, fault):
    host = Host()
    host.link_samples = fault != "no samples"
    assert listen(host, host.trial(gaze(5), gaze=fault != "no gaze")) == []
    assert caplog.messages.count(LINK_SAMPLES_OFF) == 1


def test_faults_at_the_start_are_told_apart(listen, caplog):
    host = Host()
    with pytest.raises(GazewardError, match="set width_mm, height_mm, distance_mm"):
        listen(host, [5], BridgeSettings())
    with pytest.raises(GazewardError, match="not an IPv4 address"):
        listen(host, [5], BridgeSettings(MEASURED.screen, eyelink=EyeLinkSettings("host")))
    host.on = False
    with pytest.raises(GazewardError, match="No tracker answers"):
        listen(host, [5])
    assert listen(host, [5], wait=True) == []
    assert caplog.text.count("No tracker answers") == 1
    host.ports_free = False
    with pytest.raises(GazewardError, match="cannot open a UDP port"):
        listen(host, [5], wait=True)


@pytest.mark.parametrize(
    ("module", "message"),
    [(None, str(MissingExtraError("eyelink"))), (SimpleNamespace(), "not SR")],
)
def test_the_command_names_a_missing_or_foreign_pylink(
    gazeward, home, monkeypatch, module, message
):
    (home / "config.toml").write_text(SCREEN_TOML)
    monkeypatch.setitem(sys.modules, "pylink", module)
    result = gazeward("bridge", "eyelink", "--own")
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_pylink_that_cannot_load_is_not_called_missing(gazeward, home, tmp_path, monkeypatch):
    (home / "config.toml").write_text(SCREEN_TOML)
    (tmp_path / "pylink.py").write_text("raise ImportError('libeyelink_core: wrong ELF class')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "pylink", raising=False)
    assert "cannot load: libeyelink_core" in gazeward("bridge", "eyelink", "--own").stderr
