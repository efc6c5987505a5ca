"""The defences over TCP. Bridge, agent and app are processes, each in its own home."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
import zmq

from gazeward_protocol.home import Home
from gazeward_protocol.keys import Keyring
from support.peers import eventually, free_endpoint
from support.workstation import PROMISE_S, Workstation

pytestmark = pytest.mark.full
HERE = "127.0.0.1"


class Lab:
    """The homes `rig`, `desk` and `app`, paired as the manual says, and a `stranger`."""

    def __init__(self, folder, cleanup):
        self._folder, self._cleanup = folder, cleanup
        self.samples, self.events = free_endpoint(), free_endpoint()
        for name in ("rig", "desk", "app", "stranger"):
            (folder / name).mkdir()
            (folder / name / "config.toml").write_text(
                f'[endpoints]\nsamples = "{self.samples}"\nevents = "{self.events}"\n'
            )
        self.trust("rig", "desk", "desk", "--gaze")
        self.trust("desk", HERE, "rig")
        self.trust("desk", "app", "app")
        self.trust("app", HERE, "desk")
        self.desk = self.start_agent("desk")
        self.bridge = self.start_bridge("rig")

    def start(self, home, *arguments, under=(), **options):
        env = os.environ | {"GAZEWARD_HOME": str(self._folder / home)}
        command = [*under, sys.executable, "-m", "gazeward_cli", *arguments]
        process = self._cleanup.enter_context(subprocess.Popen(command, env=env, **options))
        self._cleanup.callback(process.kill)
        return process

    def keys(self, home, *arguments):
        assert self.start(home, "keys", *arguments, stdout=subprocess.DEVNULL).wait() == 0

    def trust(self, home, host, other, *options):
        key = Keyring(Home.at(self._folder / other)).public_key
        self.keys(home, "--trust", host, key, *options)

    def start_agent(self, home):
        station = Workstation(self._folder / home, self._cleanup)
        station.enrol()
        station.start_agent()
        return station

    def start_bridge(self, home):
        return self.start(home, "bridge", "simulate", "--person", "1", "--speed", "5")

    def watch(self, home, under=()):
        """A function that gives the newest line of a `watch` that keeps running."""
        log = self._folder / home / "watch.jsonl"
        with log.open("w") as file:
            self.start(home, "watch", "--json", under=under, stdout=file, stderr=subprocess.DEVNULL)
        eventually(lambda: "\n" in log.read_text())
        return lambda: json.loads(log.read_text().split("\n")[-2])


@pytest.fixture
def lab(home):
    with ExitStack() as cleanup:
        yield Lab(home, cleanup)


def until_verified(newest):
    eventually(lambda: newest()["state"] == "verified")


def assert_stays(newest, reason):
    eventually(lambda: newest()["reason"] == reason)
    until = time.monotonic() + PROMISE_S
    while time.monotonic() < until:
        assert newest()["reason"] == reason
        time.sleep(0.1)


def test_a_wrong_or_missing_key_gets_neither_events_nor_gaze(lab):
    lab.trust("stranger", HERE, "desk")
    with zmq.Context() as context, context.socket(zmq.SUB) as keyless:
        keyless.linger = 0
        keyless.subscribe(b"")
        keyless.connect(lab.samples)
        keyless.connect(lab.events)
        stranger = lab.watch("stranger")
        until_verified(lab.watch("app"))
        assert_stays(stranger, "no_agent")
        assert not keyless.poll(0)


def test_nobody_can_pose_as_the_bridge_or_the_agent(lab):
    app = lab.watch("app")
    until_verified(app)
    lab.trust("stranger", "desk", "desk", "--gaze")
    lab.trust("stranger", "app", "app")
    lab.bridge.kill()
    lab.bridge.wait()
    false_bridge = lab.start_bridge("stranger")
    eventually(lambda: "refused connections" in lab.desk.log)
    assert_stays(app, "no_samples")
    lab.desk.kill_agent()
    lab.start_agent("stranger")
    until_verified(lab.watch("stranger"))
    assert_stays(app, "no_agent")
    assert false_bridge.poll() is None


def test_an_app_whose_clock_differs_still_ends_the_lease_in_time(lab):
    a_day_ahead = "unshare", "--time", "--boottime=86400", "--monotonic=86400", "--kill-child"
    if not shutil.which("unshare") or subprocess.run([*a_day_ahead, "true"]).returncode:
        pytest.skip("needs the right to make a time namespace")
    app = lab.watch("app", under=a_day_ahead)
    until_verified(app)
    lab.desk.agent.send_signal(signal.SIGSTOP)
    time.sleep(PROMISE_S)
    assert app()["state"] == "offline"
    lab.desk.agent.send_signal(signal.SIGCONT)
    until_verified(app)


def test_a_withdrawn_key_ends_open_connections_and_pairing_restores_them(lab):
    app = lab.watch("app")
    until_verified(app)
    run_id = app()["run_id"]
    for withdraw, reason, restore in (
        (lambda: lab.keys("desk", "--forget", "app"), "no_agent", ("desk", "app", "app")),
        (lambda: lab.keys("app", "--forget", HERE), "no_agent", ("app", HERE, "desk")),
        (lambda: lab.keys("desk", "--forget", HERE), "no_samples", ("desk", HERE, "rig")),
        # Without --gaze it may no longer read samples.
        (lambda: lab.trust("rig", "desk", "desk"), "no_samples", ("rig", "desk", "desk", "--gaze")),
    ):
        withdraw()
        assert_stays(app, reason)
        lab.trust(*restore)
        until_verified(app)
    assert app()["run_id"] == run_id
