"""A pytest plugin: a stand-in agent for testing apps. See docs/apps.md.

pytest_plugins = ["gazeward_protocol.testing"]

def test_a_stranger_sees_nothing(fake_agent):
    fake_agent.set("rejected")
"""

import os
import shutil
import subprocess
import sysconfig
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import pytest

from gazeward_protocol.checks import PREFIX, CheckReason, CheckRequest, CheckResult, Progress
from gazeward_protocol.errors import WireError
from gazeward_protocol.events import (
    NOBODY,
    Choice,
    IdentityEvent,
    Quality,
    Reason,
    Source,
    State,
    no_agent_event,
)
from gazeward_protocol.home import Home
from gazeward_protocol.transport import wire
from gazeward_protocol.transport.control import Requests, open_requests
from gazeward_protocol.transport.endpoints import locate
from gazeward_protocol.transport.outlet import Outlet, open_outlet

PATIENCE_S = 30.0
_LEASE_S = 1.8
_REPEAT_S = 0.1
_USUAL = {  # a reason, a score and a confidence that go with each state
    State.OFFLINE: (Reason.NO_SAMPLES, None, 0.0),
    State.ABSENT: (Reason.NO_EYE, None, 0.0),
    State.UNSURE: (Reason.GATHERING, 0.0, 0.5),
    State.VERIFIED: (Reason.MATCH, 7.0, 0.999),
    State.REJECTED: (Reason.MISMATCH, -9.0, 0.0),
}

_ANSWERS = {
    State.OFFLINE: CheckReason.NO_TRACKER,
    State.VERIFIED: CheckReason.MATCH,
    State.REJECTED: CheckReason.NO_MATCH,
}
_NOT_LIVE = (Reason.STILL_EYE, Reason.LOOPED_GAZE, Reason.ENROLMENT_REPLAYED, Reason.NOT_LIVE)
_DOTS = ((0.2, 0.3), (0.8, 0.25), (0.5, 0.75))


class FakeAgent:
    """Stands in for the agent on a real socket, so the app may be any process or language."""

    def __init__(self, home: Home) -> None:
        self.endpoint = str(locate("events", None, home))
        self._home = home
        self._lock = threading.Lock()
        self._resources = ExitStack()
        self._outlet: Outlet | None = None
        self._event: IdentityEvent | None = None
        self._answer: CheckReason | None = None
        self._checking: dict[bytes, Iterator[Progress]] = {}
        self.checks: list[CheckRequest] = []  # that apps have asked for, with user and dots
        self.unlocks = 0  # of the desktop, that a lock has told of

    def set(self, state: str, user: str | None = "ada", **fields: Any) -> None:
        """Be in this state from now on. `fields` replace others of the event.

        With `anyone=True`, `user` is named only while verified, as the real agent does. All gaze
        is one stretch, unless you give another `stretch`, and perhaps the one that it `follows`.
        """
        self._announce(_event(State(state), user, fields))

    def play(
        self, script: Iterable[tuple[str, float]], user: str | None = "ada", **fields: Any
    ) -> None:
        """Once the app has connected, hold each state for its seconds. The last one stays."""
        self._run([(_event(State(state), user, fields), seconds) for state, seconds in script])

    def play_log(self, file: str | Path, speed: float = 1.0) -> None:
        """Play the output of `gazeward watch --json` or `gazeward verify --json`."""
        self._run(_timed(Path(file).read_bytes(), speed))

    def play_recording(
        self,
        recording: str | Path,
        *,
        enrolment: str | Path,
        user: str = "ada",
        anyone: bool = False,
        speed: float = 1.0,
    ) -> None:
        """Enrol `user` on one file of gaze, and play the real agent's verdicts on another."""
        unasked = ("--yes", "--one-person", "--allow-duplicate")
        _gazeward(self._home, "enroll", "--replace", *unasked, "--", user, str(enrolment))
        whom = ("--anyone", "--") if anyone else ("--", user)
        verdicts = _gazeward(self._home, "verify", "--json", *whom, str(recording))
        self._run(_timed(verdicts, speed))

    def answer_checks(self, reason: str | None) -> None:
        """Answer every check with this reason (`match` passes), or with None by the state."""
        if reason is not None and reason not in list(CheckReason):
            raise WireError(f"{reason!r} is no reason for a check")
        self._answer = None if reason is None else CheckReason(reason)
        if self._outlet is None:
            self.set("unsure")

    def hang(self) -> None:
        """Fall silent with the connection open, so that only the lease can tell the app."""
        with self._lock:
            self._event = None

    def stop(self) -> None:
        """Vanish without a word, as a killed agent does. `set` or `play` starts a new run."""
        self.hang()
        self._resources.close()
        self._outlet = None

    def wait_for_app(self) -> None:
        outlet = self._start()

        def app_has_subscribed() -> bool:
            with self._lock:
                return any(map(wire.IDENTITY.startswith, outlet.topics))

        self.until(app_has_subscribed)

    @staticmethod
    def until(condition: Callable[[], object], timeout_s: float = PATIENCE_S) -> None:
        """Events take a moment to arrive: wait for their effect, or fail the test."""
        deadline_s = time.monotonic() + timeout_s
        while not condition():
            if time.monotonic() > deadline_s:
                pytest.fail(f"Still not true after {timeout_s:g} s: {condition}")
            time.sleep(0.01)

    def _run(self, steps: list[tuple[IdentityEvent, float]]) -> None:
        self.wait_for_app()
        for event, seconds in steps:
            self._announce(event)
            time.sleep(seconds)

    def _announce(self, event: IdentityEvent) -> None:
        outlet = self._start()
        with self._lock:
            last = self._event
            unchanged = last and (last.user, last.state) == (event.user, event.state)
            since = last.state_since if last and unchanged else time.time()
            self._event = msgspec.structs.replace(event, state_since=since)
        self._send(outlet)

    def _start(self) -> Outlet:
        if self._outlet is None:
            self._outlet = self._resources.enter_context(open_outlet("events", None, self._home))
            requests, done = (
                self._resources.enter_context(open_requests(self._home)),
                threading.Event(),
            )
            work = self._outlet, requests, done
            thread = threading.Thread(target=self._repeat, args=work, daemon=True)
            thread.start()
            self._resources.callback(thread.join)
            self._resources.callback(done.set)
        return self._outlet

    def _repeat(self, outlet: Outlet, requests: Requests, done: threading.Event) -> None:
        while not done.wait(_REPEAT_S):
            self._send(outlet)
            requests.serve(self._expect, lambda: None, self._note_unlock)

    def _expect(self, choice: Choice) -> None:
        reason = Reason.NO_USER if choice == NOBODY else Reason.GATHERING
        self.set("unsure", choice.user, anyone=choice.anyone, reason=reason)

    def _note_unlock(self) -> None:
        self.unlocks += 1

    def _check(self, request: CheckRequest) -> Iterator[Progress]:
        self.checks.append(request)
        yield from map(Progress, _DOTS if request.dots else ())
        event = self._event or _event(State.OFFLINE, None, {})
        is_other = event.state is State.VERIFIED and event.user != request.user
        reason = _ANSWERS.get(
            State.REJECTED if is_other else event.state, CheckReason.TOO_LITTLE_GAZE
        )
        if event.reason in _NOT_LIVE:
            reason = CheckReason.NOT_LIVE
        yield Progress(result=CheckResult.of(self._answer or reason, event.source))

    def _send(self, outlet: Outlet) -> None:
        with self._lock:
            for topic in outlet.serve():
                if topic.startswith(PREFIX):
                    self._checking[topic] = self._check(CheckRequest.of_topic(topic))
            if self._event:
                for topic, steps in self._checking.items():
                    if progress := next(steps, None):
                        outlet.send(topic, msgspec.structs.asdict(progress))
                fields = msgspec.structs.asdict(self._event)
                del fields["run_id"], fields["seq"]  # the outlet's own
                outlet.send(wire.IDENTITY, fields | {"time": time.time()})


@pytest.fixture
def fake_agent(monkeypatch: pytest.MonkeyPatch) -> Iterator[FakeAgent]:
    """A stand-in agent in a new GAZEWARD_HOME, where `Subscriber()` and child processes find it."""
    with tempfile.TemporaryDirectory(prefix="gw") as folder:
        monkeypatch.setenv("GAZEWARD_HOME", folder)
        monkeypatch.delenv("GAZEWARD_CONFIG", raising=False)
        agent = FakeAgent(Home.locate())
        yield agent
        agent.stop()


def _event(state: State, user: str | None, fields: dict[str, Any]) -> IdentityEvent:
    reason, score, confidence = _USUAL[state]
    streaming = state is not State.OFFLINE
    if fields.get("reason", reason) not in list(Reason):  # which the decoder would let through
        raise WireError(f"{fields['reason']!r} is no reason")
    event = msgspec.structs.replace(
        no_agent_event(0.0),
        stream_id="scripted" if streaming else None,
        stream_s=0.0 if streaming else None,
        tracker_ms=0.0 if streaming else None,
        user=None if fields.get("anyone") and state is not State.VERIFIED else user,
        state=state,
        reason=reason,
        score=score,
        confidence=confidence,
        evidence_s=0.0 if score is None else 10.0,
        quality=Quality() if score is None else Quality(1.0, 0.02, 3.0),
        source=Source.SIMULATED if streaming else None,
        valid_for_s=_LEASE_S,
        sitting="scripted" if streaming else None,
        stretch="scripted" if state not in (State.OFFLINE, State.ABSENT) else None,
    )
    # Through the decoder, so that an event which every app would drop fails the test instead.
    return wire.decode_event(msgspec.msgpack.encode(msgspec.structs.replace(event, **fields)))


def _timed(lines: bytes, speed: float) -> list[tuple[IdentityEvent, float]]:
    events = msgspec.json.Decoder(IdentityEvent).decode_lines(lines)
    if not events or not speed > 0:
        raise ValueError("Playing needs at least one event, and a speed above 0.")
    return [
        (msgspec.structs.replace(event, valid_for_s=_LEASE_S), max(to.time - event.time, 0) / speed)
        for event, to in zip(events, [*events[1:], events[-1]], strict=True)
    ]


def _gazeward(home: Home, *arguments: str) -> bytes:
    """Run the command as a program, since it may be installed in another environment."""
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    program = shutil.which("gazeward", path=os.pathsep.join(folders))
    if program is None:
        pytest.fail("Playing gaze needs the `gazeward` command on PATH; `play_log` does not.")
    environment = os.environ | {"GAZEWARD_HOME": str(home.data_root)}
    done = subprocess.run([program, *arguments], capture_output=True, env=environment)
    if done.returncode not in (0, 1) or not done.stdout:  # 1 is "not verified"
        pytest.fail(f"gazeward {arguments[0]}: {done.stderr.decode(errors='replace')}")
    return done.stdout
