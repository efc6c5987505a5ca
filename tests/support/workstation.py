"""A home with real gazeward processes in it. Its people are simulated: this tests plumbing."""

import functools
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from uuid import uuid4

import msgspec

from gazeward_agent.logbook.audit import FILE_NAME
from gazeward_agent.store import Store
from gazeward_bridge.simulator import simulate
from gazeward_cli.demo import simulated_people
from gazeward_protocol import Publisher, Source, State, Subscriber
from gazeward_protocol.home import Home
from gazeward_protocol.transport.control import expect
from support.peers import PATIENCE_S, eventually

PROMISE_S = 2.0
COMPILING_S = 600

cast = functools.cache(simulated_people)


def colleagues():
    return [simulate(person, 20) for person in range(11, 16)]


def as_stream(recording, source=Source.LIVE, stream_id=None):
    stream_id = stream_id or uuid4().hex
    stream = msgspec.structs.replace(recording.stream, stream_id=stream_id, source=source)
    return replace(recording, stream=stream)


class Workstation:
    def __init__(self, folder, cleanup):
        self.folder = folder
        self.home = Home.at(folder)
        self.store = Store(self.home)
        self.agent = None
        self._is_usual_agent = False
        cleanup.callback(self.kill_agent)

    @contextmanager
    def for_one_test(self):
        self.store.clear_calibration()
        for name in self.store.names():
            self.store.remove(name)  # so that gaze from earlier tests is no replay
        self.enrol()
        with ExitStack() as self._cleanup:
            self.app = self._cleanup.enter_context(Subscriber(home=self.home, every_event=True))
            if not (self._is_usual_agent and self.agent.poll() is None):
                self.start_agent()
            self.agent.send_signal(signal.SIGCONT)
            expect("ada", forgive=True, home=self.home)
            self.until(lambda event: event.reason == "no_samples")
            yield

    def enrol(self, name="ada", recording=None):
        self.store.create(name, [recording or cast().enrolment], replace=True)

    def start_agent(self, *options, prelude="", **environment):
        """With no options, the usual one. `prelude` is Python to run in its process first."""
        self.kill_agent()
        self._is_usual_agent = not (options or prelude or environment)
        program = f"{prelude}\nfrom gazeward_cli.main import main; main()"
        arguments = "agent", *(options or ("--user", "ada", "--allow-replay"))
        with (self.folder / "agent.log").open("w") as log:
            self.agent = self._start("-c", program, *arguments, environment=environment, stderr=log)
        eventually(lambda: "Ready" in self.log or self.agent.poll() is not None, COMPILING_S)
        assert self.agent.poll() is None, self.log

    def kill_agent(self):
        if self.agent:
            self.agent.kill()
            self.agent.wait()

    def spawn(self, *arguments, **options):
        process = self._cleanup.enter_context(
            self._start("-m", "gazeward_cli", *arguments, **options)
        )
        self._cleanup.callback(process.kill)
        return process

    def seat_ada(self, take=1):
        """Start a bridge that never ends, and wait until she is verified."""
        bridge = self.spawn("bridge", "simulate", "--person", 1, "--take", take, "--speed", 20)
        self.until_verified()
        return bridge

    def play(self, recording, source=Source.LIVE):
        """Publish it as a new stream, at speed. Returns the agent's events, one for each step."""
        stream = as_stream(recording, source)
        with Publisher(lossless=True, home=self.home) as bridge:
            assert bridge.wait_for_subscriber(PATIENCE_S)
            with self.hearing(stream) as events:
                bridge.send(stream)
        return events

    @contextmanager
    def hearing(self, stream):
        heard, steps = iter(self.app), {}
        next(heard)
        events = []
        yield events
        last_s = (stream.time_ms[-1] - stream.time_ms[0]) / 1000 - 0.5
        deadline = time.monotonic() + PATIENCE_S
        for event in heard:
            assert time.monotonic() < deadline
            if event.stream_id == stream.stream.stream_id and event.stream_s:
                steps.setdefault(event.stream_s, event)
                if event.stream_s >= last_s:
                    break
        events += steps.values()

    def until(self, condition):
        return eventually(lambda: condition(event := self.app.current()) and event)

    def until_verified(self):
        return self.until(lambda event: event.state is State.VERIFIED)

    def assert_drops_in_time(self):
        """Call this straight after a fault."""
        time.sleep(PROMISE_S)
        assert self.app.current().state in (State.OFFLINE, State.UNSURE)

    @property
    def log(self):
        return (self.folder / "agent.log").read_text()

    @property
    def audit(self):
        return list(map(msgspec.json.decode, (self.home.logs / FILE_NAME).read_text().splitlines()))

    def _start(self, *arguments, environment=(), **options):
        env = os.environ | {"GAZEWARD_HOME": str(self.folder)} | dict(environment)
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)], env=env, text=True, **options
        )
