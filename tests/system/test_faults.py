"""The faults that docs/security.md lists as defended, with real processes."""

import json
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime

import msgspec
import pytest
import zmq

from gazeward_protocol import Publisher, State
from gazeward_protocol.transport import wire
from gazeward_protocol.transport.outlet import open_outlet
from support.peers import PATIENCE_S, block_fields, eventually, repeating, serve_until
from support.workstation import PROMISE_S, as_stream, cast

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")


def test_a_killed_bridge(station):
    station.seat_ada().kill()
    station.assert_drops_in_time()
    assert station.app.current().reason == "no_samples"
    station.seat_ada(take=2)


def test_a_stopped_bridge(station):
    bridge = station.seat_ada()
    bridge.send_signal(signal.SIGSTOP)
    station.assert_drops_in_time()
    time.sleep(1)
    events = iter(station.app)
    next(events)
    bridge.send_signal(signal.SIGCONT)
    first = next(event for event in events if event.state is not State.OFFLINE)
    assert first.state is not State.VERIFIED  # its samples go on as if no time had passed
    station.until_verified()


def test_a_stopped_agent(station):
    station.seat_ada()
    station.agent.send_signal(signal.SIGSTOP)
    station.assert_drops_in_time()
    station.agent.send_signal(signal.SIGCONT)
    station.until_verified()


@pytest.mark.full
def test_a_killed_agent(station):
    station.seat_ada()
    before = station.app.current().run_id
    station.kill_agent()
    station.assert_drops_in_time()
    station.start_agent()
    assert station.until_verified().run_id != before


@pytest.mark.full
@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
@pytest.mark.parametrize("first_back", ["agent", "bridge"])
def test_both_fail_and_return_in_either_order(station, fault, first_back):
    bridge = station.seat_ada()
    station.agent.send_signal(fault)
    bridge.send_signal(fault)
    station.assert_drops_in_time()
    if fault == signal.SIGSTOP:
        steps = [
            lambda each=each: each.send_signal(signal.SIGCONT) for each in (station.agent, bridge)
        ]
    else:
        steps = [
            station.start_agent,
            lambda: station.spawn("bridge", "simulate", "--take", 2, "--speed", 20),
        ]
    for step in steps if first_back == "agent" else reversed(steps):
        step()
        time.sleep(0.3)
    station.until_verified()


def test_a_suspend_leaves_a_backlog_of_events_that_nobody_believes(station):
    watch = station.spawn("watch", "--json", stdout=subprocess.PIPE)
    events = map(json.loads, watch.stdout)
    bridge = station.seat_ada()
    next(event for event in events if event["state"] == "verified")
    watch.send_signal(signal.SIGSTOP)
    time.sleep(0.3)
    stopped_at = time.time()
    station.until(lambda event: event.state is State.VERIFIED and event.time > stopped_at)
    for process in (station.agent, bridge):
        process.send_signal(signal.SIGSTOP)
    time.sleep(PROMISE_S)
    bridge.kill()  # she left while the machine slept
    for process in (watch, station.agent):
        process.send_signal(signal.SIGCONT)
    for event in (event for event in events if event["time"] > stopped_at):
        assert event["state"] != "verified"
        if event["reason"] == "no_samples":
            break


def test_a_backlog_of_old_samples_verifies_nobody(station):
    stream = as_stream(cast().owner)
    with Publisher() as bridge:
        assert bridge.wait_for_subscriber(PATIENCE_S)
        station.agent.send_signal(signal.SIGSTOP)
        bridge.send(stream)
        time.sleep(PROMISE_S)
        events = iter(station.app)
        next(events)
        station.agent.send_signal(signal.SIGCONT)
        from_agent = (event for event in events if event.run_id)
        assert {next(from_agent).state for _ in range(3)} == {State.OFFLINE}
    assert station.play(cast().owner)[-1].state is State.VERIFIED


def test_a_tracker_whose_clock_stands_still(station):
    stream = as_stream(cast().owner)
    with Publisher(lossless=True) as bridge:
        assert bridge.wait_for_subscriber(PATIENCE_S)
        bridge.send(stream[:29_100])
        station.until(lambda event: (event.state, event.stream_s) == (State.VERIFIED, 29))
        with repeating(lambda: bridge.send(stream[29_099:29_100])):
            station.assert_drops_in_time()


def test_a_publisher_that_falls_behind(station):
    stream = as_stream(cast().owner)
    with Publisher(lossless=True) as bridge:
        assert bridge.wait_for_subscriber(PATIENCE_S)
        bridge.send(stream[:20_000])
        station.until_verified()
        for part in stream[20_000:23_000].split(250):  # at half speed, or less
            time.sleep(0.5)
            bridge.send(part)
            assert part.time_ms[0] < 22_500 or not station.app.is_verified("ada")
    assert "The gaze is" in station.log
    assert station.play(cast().owner)[-1].state is State.VERIFIED


def test_lost_repeated_and_reordered_blocks_are_no_evidence(station):
    stream = as_stream(cast().owner)
    parts = list(stream.split(100))
    with open_outlet("samples", None, station.home) as bridge:
        serve_until(bridge, lambda: wire.SAMPLES in bridge.topics)
        with station.hearing(stream[:1600]) as events:
            for seq in [*range(10), *range(10), 12, 11, 10, *range(10), 13, 14, 15]:
                bridge.send(wire.SAMPLES, block_fields(parts[seq], seq=seq))
    assert [event.stream_s for event in events] == [0.5, 1.0, 1.5]
    assert all(event.state is not State.VERIFIED for event in events)


@pytest.mark.full
def test_a_stuck_subscriber_holds_up_nobody(station):
    with zmq.Context() as context, context.socket(zmq.SUB) as stuck:
        stuck.rcvhwm = 1
        stuck.subscribe(b"")
        stuck.connect(f"ipc://{station.home.sockets}/events")
        assert stuck.poll(PATIENCE_S * 1000)
        bridge = station.spawn("bridge", "simulate", "--take", 1, "--speed", 1000)
        start = station.until(lambda event: event.stream_id).seq
        station.until(lambda event: event.seq > start + 1500)  # more than every queue holds
        assert bridge.poll() is None


def test_a_full_disk(station):
    no_limit = resource.RLIM_INFINITY
    entries = len(station.audit)
    resource.prlimit(station.agent.pid, resource.RLIMIT_FSIZE, (0, no_limit))
    try:
        station.enrol()  # so that there is a profile to cache
        station.seat_ada().kill()
        station.assert_drops_in_time()
        assert all(entry.get("state") != "verified" for entry in station.audit[entries:])
    finally:
        resource.prlimit(station.agent.pid, resource.RLIMIT_FSIZE, (no_limit, no_limit))
    station.seat_ada(take=2)
    eventually(lambda: any(each.get("state") == "verified" for each in station.audit[entries:]))


def test_a_read_error_passes_by_itself(station, gazeward):
    def ask():
        requests.send(msgspec.msgpack.encode({"expect": "ada"}))
        assert requests.poll(PATIENCE_S * 1000)
        return msgspec.msgpack.decode(requests.recv())["error"]

    limits = resource.prlimit(station.agent.pid, resource.RLIMIT_NOFILE)
    logged = len(station.log)
    with zmq.Context() as context, context.socket(zmq.REQ) as requests:
        requests.connect(f"ipc://{station.home.sockets}/control")
        assert ask() is None  # connected while the agent can still accept
        resource.prlimit(station.agent.pid, resource.RLIMIT_NOFILE, (10, limits[1]))
        try:
            station.enrol()
            eventually(lambda: "'; trying again" in station.log[logged:])
            assert "open files" in ask()
        finally:
            resource.prlimit(station.agent.pid, resource.RLIMIT_NOFILE, limits)
    assert "users remove" not in station.log[logged:]
    station.seat_ada()


@pytest.mark.full
def test_steps_of_the_wall_clock(station):
    station.start_agent(
        prelude="import random, time; now = time.time\n"
        "time.time = lambda: now() + random.choice((-86400, 86400))"
    )
    assert abs(station.until(lambda event: event.run_id).time - time.time()) > 80_000
    station.seat_ada().kill()
    station.assert_drops_in_time()


@pytest.mark.full
def test_a_crash_in_the_core_drops_the_evidence_and_not_the_agent(station):
    station.start_agent(
        prelude="from gazeward_agent.verifier import Verifier; push = Verifier.push\n"
        "Verifier.push = lambda self, b: 1 / 0 if b.time_ms[0] == 29_007 else push(self, b)"
    )
    stream = as_stream(cast().owner)
    with Publisher(lossless=True) as bridge:
        assert bridge.wait_for_subscriber(PATIENCE_S)
        bridge.send(stream[:29_007])
        sitting = station.until_verified().sitting
        bridge.send(stream[29_007:])
    eventually(lambda: "ZeroDivisionError" in station.log)
    event = station.until(lambda event: event.state is not State.VERIFIED)
    assert (event.score, event.sitting == sitting) == (None, False)
    assert station.play(cast().owner)[-1].state is State.VERIFIED


def test_a_flood_of_bad_messages_neither_extends_nor_prevents_verified(station):
    assert station.play(cast().owner)[-1].state is State.VERIFIED
    lines = station.log.count("\n")
    sound = block_fields(cast().owner[:20])
    with open_outlet("samples", None, station.home) as flooder:
        serve_until(flooder, lambda: wire.SAMPLES in flooder.topics)
        deadline = time.monotonic() + PROMISE_S
        while time.monotonic() < deadline:
            for key in (*sound, "v", "seq") * 5:
                flooder.send(wire.SAMPLES, sound | {key: b"?"})
            time.sleep(0.01)
        assert station.app.current().state is State.OFFLINE
        flooder.socket.send_multipart([wire.SAMPLES, bytes(2 * wire.MAX_FRAME_BYTES)])
        eventually(lambda: "broken connections" in station.log)
    assert station.play(cast().owner)[-1].state is State.VERIFIED
    assert station.log.count("\n") - lines <= 4


@pytest.mark.full
def test_systemd_hears_of_readiness_life_and_a_clean_stop(station):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        address = str(station.folder / "notify")
        systemd.bind(address)
        systemd.settimeout(PATIENCE_S)
        station.start_agent(NOTIFY_SOCKET=address, WATCHDOG_USEC="2000000")
        heard = iter(lambda: systemd.recv(100), None)
        assert [next(heard) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        station.agent.terminate()
        assert b"STOPPING=1" in heard
    assert station.agent.wait(PATIENCE_S) == 0
    assert [entry.get("reason", entry["what"]) for entry in station.audit[-2:]] == [
        "no_agent",
        "stop",
    ]
    assert "Traceback" not in station.log


def test_deleted_sockets_and_logs_come_back(station, gazeward):
    station.seat_ada()
    sockets = station.home.sockets
    shutil.rmtree(station.home.logs)
    sockets.rename(station.folder / "gone")  # all at once, as at a logout
    shutil.rmtree(station.folder / "gone")
    eventually(lambda: all((sockets / name).exists() for name in ("samples", "events", "control")))
    assert sockets.stat().st_mode & 0o077 == 0
    eventually(lambda: gazeward("status", "--user", "ada").exit_code == 0)
    assert "already running" in gazeward("agent").stderr
    assert gazeward("expect", "ada").exit_code == 0
    assert "expect" in [entry["what"] for entry in station.audit]
    station.start_agent()  # which has to find the old bridge
    station.until_verified()


@pytest.mark.full
def test_history_names_nobody_while_the_agent_is_frozen(station, gazeward):
    station.seat_ada()
    station.agent.send_signal(signal.SIGSTOP)
    frozen = datetime.now(UTC)
    time.sleep(3)
    woken = datetime.now(UTC)
    station.agent.send_signal(signal.SIGCONT)
    eventually(lambda: "pause" in [entry["what"] for entry in station.audit])
    rows = list(map(json.loads, gazeward("history", "--json").stdout.splitlines()))
    assert ("enrol", "ada") in [(row["what"], row["user"]) for row in rows]
    assert ("verified", "ada") in [(row["what"], row["user"]) for row in rows]
    middle = frozen + (woken - frozen) / 2
    then = [
        row["what"]
        for row in rows
        if row["end"]
        and datetime.fromisoformat(row["start"]) < middle < datetime.fromisoformat(row["end"])
    ]
    assert then == ["unwatched"]
