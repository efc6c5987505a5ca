"""Who gets the tracker when programs start, crash and lose their cables."""

import logging
import signal
import socket
import threading

import pytest

from bridge.fake_pylink import CALIBRATING, C, EyeLinkListener, Host
from bridge.rig import SCREEN_TOML, SIZED, assert_same
from bridge.trials import TENTH_PIXEL_DEG, gaze, host_for, session, streams
from gazeward_bridge.eyelink import port
from gazeward_bridge.eyelink.link import LinkError
from gazeward_bridge.eyelink.routes import PAUSED, OwnRoute
from gazeward_bridge.settings import BridgeSettings

IN_PIXELS = BridgeSettings(SIZED)
TAKEN = ["open", "startData"]
HANDED_BACK = ["stopData", "close"]


@pytest.fixture(autouse=True)
def _log(caplog):
    caplog.set_level(logging.INFO)


def assert_streams(blocks, *trials):
    for got, sent in zip(streams(blocks), trials, strict=True):
        assert_same(got, sent, TENTH_PIXEL_DEG)


@pytest.mark.parametrize("mode", [C.IN_IDLE_MODE, C.IN_SETUP_MODE])
def test_own_leaves_the_tracker_as_it_was(listen, mode):
    host = Host(owner=None, mode=mode)
    assert listen(host, session(host, gaze()), route="own")
    assert (host.owner, host.mode) == (None, mode)


def test_own_takes_a_tracker_on_a_screen_that_pylink_does_not_know(listen):
    host = Host(owner=None, mode=0)
    assert listen(host, session(host, gaze()), route="own")


@pytest.mark.parametrize(
    ("owner", "mode"),
    [("experiment", C.IN_IDLE_MODE), (None, C.IN_RECORD_MODE), (None, CALIBRATING)],
)
def test_own_does_not_touch_a_busy_tracker(listen, owner, mode):
    host = Host(owner=owner, mode=mode)
    with pytest.raises(LinkError, match="--force"):
        listen(host, [5], route="own")
    assert (host.owner, host.mode, host.sent) == (owner, mode, [])


@pytest.mark.parametrize("stalls", [1, 100])
def test_own_does_not_open_on_an_old_look(listen, monkeypatch, stalls):
    host, left = Host(owner=None), iter(range(stalls))

    def stalling(tracker):
        if next(left, None) is not None:
            host.now_s += 0.2
            host.connect()
        return tracker._time

    monkeypatch.setattr(EyeLinkListener, "readTime", stalling)
    with pytest.raises(LinkError, match="in use" if stalls == 1 else "too slowly"):
        listen(host, [60], route="own")
    assert (host.owner, host.harm) == ("experiment", [])


@pytest.mark.parametrize("force", [False, True])
def test_own_gives_way_to_an_experiment_and_returns_after_it(listen, force):
    host, sent = Host(owner=None), gaze()

    def script():
        yield 1
        host.connect()
        yield 30
        host.disconnect()
        yield 1
        yield from session(host, sent)

    assert_streams(listen(host, script(), route="own", force=force), sent)
    assert (host.harm, host.sent) == ([], [*TAKEN, *TAKEN, *HANDED_BACK])


def test_the_operator_can_leave_the_record_screen_and_calibrate(listen, caplog):
    host, sent = Host(owner=None), gaze()

    def script():
        yield 1
        host.press_escape()
        yield 9
        assert host.mode == C.IN_IDLE_MODE
        for mode in (C.IN_SETUP_MODE, CALIBRATING, C.IN_IDLE_MODE):
            host.mode = mode
            yield 9
            assert host.mode == mode
        yield 7
        yield from session(host, sent)

    assert_streams(listen(host, script(), route="own"), sent)
    assert caplog.messages.count(PAUSED) == 1


@pytest.mark.parametrize("file_open", [False, True])
def test_a_recording_that_the_operator_started_is_not_stopped(listen, caplog, file_open):
    host = Host(owner=None)

    def script():
        yield 1
        host.press_escape()
        yield 3
        host.mode, host.file_open = C.IN_RECORD_MODE, file_open
        yield 30

    listen(host, script(), route="own")
    assert host.sent == TAKEN + ["close"] * (not file_open)
    assert (OwnRoute.no_samples in caplog.messages) != file_open


@pytest.mark.parametrize("route", ["own", "listen"])
@pytest.mark.parametrize("unplugged_s", [6, 60])
def test_a_pulled_cable_is_named_and_the_session_resumed(listen, caplog, route, unplugged_s):
    host, trials = host_for(route), [gaze(), gaze(start_ms=90_000)]

    def script():
        yield 0.1
        yield from host.trial(trials[0])
        host.mode = C.IN_RECORD_MODE
        yield 0.1
        host.on = False
        yield unplugged_s
        host.on = True
        yield 1.6
        yield from session(host, trials[1])

    assert_streams(listen(host, script(), route=route), *trials)
    assert caplog.text.count("No tracker answers") == 1
    assert "is recording" not in caplog.text
    assert host.sent == (TAKEN + HANDED_BACK if route == "own" else [])


def test_a_cable_pulled_as_recording_starts_strands_nothing(listen, monkeypatch):
    host, sent, start = Host(owner=None), gaze(), EyeLinkListener.startData

    def unplugging(tracker, flags, lock):
        host.on = "startData" in host.sent
        return start(tracker, flags, lock)

    def script():
        yield 30
        host.on = True
        yield 20
        yield from session(host, sent)

    monkeypatch.setattr(EyeLinkListener, "startData", unplugging)
    assert_streams(listen(host, script(), route="own", wait=True), sent)


def test_one_lost_request_is_no_pulled_cable(listen):
    host, trials = Host(), [gaze(), gaze(start_ms=11_000)]

    def script():
        yield from session(host, trials[0])
        host.lose_requests = 1
        yield 4
        assert host.lose_requests == 0
        yield from session(host, trials[1])

    assert len(streams(listen(host, script()))) == 1


@pytest.mark.parametrize("file_open", [False, True])
def test_an_experiment_that_came_while_the_cable_was_out_keeps_the_tracker(listen, file_open):
    host = Host(owner=None)

    def script():
        yield 1
        host.on = False
        yield 30
        host.connect(file_open=file_open)
        host.on = True
        yield 60

    listen(host, script(), route="own")
    assert (host.owner, host.mode, host.harm) == ("experiment", C.IN_IDLE_MODE, [])
    assert not file_open or host.sent == TAKEN


def test_own_takes_a_restarted_tracker_again(listen):
    host, sent = Host(owner=None), gaze()

    def script():
        yield 1
        host.restart()
        yield 3
        yield from session(host, sent)

    assert_streams(listen(host, script(), route="own"), sent)


def killed(listen, mode=C.IN_RECORD_MODE):
    host = Host(owner=None)

    def script():
        yield 1
        host.kill_bridge()

    listen(host, script(), route="own")
    host.mode = mode
    assert (host.owner, host.sent) == ("bridge", TAKEN)
    return host


@pytest.mark.parametrize("mode", [C.IN_RECORD_MODE, C.IN_IDLE_MODE])
def test_own_resumes_after_a_killed_bridge(listen, mode):
    host, sent = killed(listen, mode), gaze()
    assert_streams(listen(host, session(host, sent), route="own"), sent)
    assert host.owner is None


def test_resuming_does_not_abort_a_calibration(listen):
    host = killed(listen, CALIBRATING)
    listen(host, [30], route="own")
    assert (host.owner, host.mode) == (None, CALIBRATING)


@pytest.mark.parametrize(("here", "heard"), [(False, False), (False, True), (True, False)])
def test_an_experiment_that_followed_a_killed_bridge_keeps_the_tracker(listen, here, heard):
    host = killed(listen)
    host.connect(here=here)
    host.broadcasting = heard  # to a listener on a third computer, and so to every port 4000
    with pytest.raises(LinkError, match="in use"):
        listen(host, [5], route="own")
    assert (host.owner, host.harm) == ("experiment", [])


def test_an_abandoned_port_proves_nothing_a_while_later(listen):
    host = killed(listen)
    host.lose_requests = 4

    def script():
        yield 1
        host.connect()
        yield 10

    listen(host, script(), route="own", wait=True)
    assert (host.owner, host.harm) == ("experiment", [])


@pytest.mark.parametrize(("here", "file_open"), [(True, False), (True, True), (False, False)])
def test_after_a_crash_force_is_needed_unless_plainly_safe(listen, here, file_open):
    def crashed():
        host = Host(owner=None)
        host.connect(here=here, file_open=file_open)
        host.mode = C.IN_RECORD_MODE
        host.crash()
        return host

    if needs_force := file_open or not here:
        with pytest.raises(LinkError, match="in use"):
            listen(crashed(), [5], route="own")
    host, sent = crashed(), gaze()

    def script():
        yield 5
        yield from session(host, sent)

    assert_streams(listen(host, script(), route="own", force=needs_force), sent)
    assert host.owner is None


def test_a_listener_sends_nothing(listen):
    host = Host()
    assert listen(host, session(host, gaze(), pause_s=30))
    assert (host.owner, host.sent) == ("experiment", [])


@pytest.mark.parametrize("end", [Host.disconnect, Host.crash])
def test_shared_follows_experiments_and_never_takes_their_port(listen, caplog, end):
    host, trials = Host(owner=None), [gaze(), gaze(start_ms=60_000)]

    def script():
        for trial in trials:
            yield 5
            assert host.port_holder is None
            host.connect(here=True, shares=True)
            yield 1
            yield from host.trial(trial)
            yield 0.1
            end(host)

    assert_streams(listen(host, script(), IN_PIXELS, "shared"), *trials)
    assert (host.harm, host.sent) == ([], [])
    assert caplog.text.count("No experiment is using pylink") == 2


def test_shared_keeps_one_stream_through_pauses_and_frees_a_closing_master(listen):
    host = host_for("shared")

    def script():
        yield from session(host, gaze(), gaze(start_ms=40_000), pause_s=30)
        host.master = None  # its close() returns only once the slave has left
        yield 2.2
        assert host.client.isConnected() == 0

    assert [len(stream) for stream in streams(listen(host, script(), IN_PIXELS, "shared"))] == [
        1000
    ]


def test_shared_says_how_an_experiment_opts_in(listen, caplog):
    host = Host(owner=None)
    host.connect(here=True)
    assert listen(host, session(host, gaze()), IN_PIXELS, "shared") == []
    assert caplog.text.count("connect_mode=3") == 1
    assert (host.owner, host.harm, host.sent) == ("experiment", [], [])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "Choose how to reach the tracker"),
        (["--wait"], "Choose how to reach the tracker"),
        (["--own", "--listen"], "only one"),
        (["--listen", "--force"], "--force goes with --own"),
        (["--own", "--force", "--wait"], "never with --wait"),
        (["--shared"], "width_px and height_px"),
    ],
)
def test_the_command_takes_no_port_without_a_sound_choice(gazeward, home, plug_in, arguments, said):
    (home / "config.toml").write_text(SCREEN_TOML)
    plug_in(host := Host())
    result = gazeward("bridge", "eyelink", *arguments)
    assert (result.exit_code, host.port_holder) == (2, None)
    assert said in result.stderr


@pytest.mark.parametrize(
    ("route", "arguments", "owner"),
    [("own", [], None), ("listen", ["--own", "--force"], "experiment")],
)
def test_the_command_outlasts_ctrl_z_and_hands_back_on_sigterm(
    gazeward, home, plug_in, route, arguments, owner
):
    (home / "config.toml").write_text(f'{SCREEN_TOML}[bridge.eyelink]\nroute = "{route}"')
    host = Host(owner=owner)

    def script():
        yield from session(host, gaze())
        assert signal.getsignal(signal.SIGTSTP) == signal.SIG_IGN
        signal.raise_signal(signal.SIGTERM)
        pytest.fail("SIGTERM was ignored")

    plug_in(host, script())
    assert gazeward("bridge", "eyelink", *arguments).exit_code == 0
    assert host.sent == TAKEN + HANDED_BACK


@pytest.fixture
def holder(monkeypatch):
    """A socket on a spare port, which stands in for 4000."""
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        monkeypatch.setattr(port, "_PORT", udp.getsockname()[1])
        yield udp


def test_the_port_is_taken_only_while_it_is_held(holder):
    assert port.is_taken()
    assert not port.is_abandoned("127.0.0.1")
    holder.close()
    assert [port.is_taken(), port.is_taken()] == [False, False]
    assert not port.is_abandoned("127.0.0.1")


def test_the_port_is_abandoned_only_if_the_tracker_itself_sends_to_it(holder, monkeypatch):
    place, done = holder.getsockname(), threading.Event()
    holder.close()

    def report():
        with socket.socket(type=socket.SOCK_DGRAM) as tracker:
            while not done.wait(0.01):
                tracker.sendto(b"status", place)

    (thread := threading.Thread(target=report)).start()
    try:
        assert not port.is_abandoned("127.0.0.2")
        monkeypatch.setattr(port, "_HEAR_S", 60)
        assert port.is_abandoned("127.0.0.1")
    finally:
        done.set()
        thread.join()
