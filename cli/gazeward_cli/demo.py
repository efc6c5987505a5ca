"""`gazeward demo`: an enrolment and a takeover, with real processes in a temporary home."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby, permutations
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

import click

from gazeward_agent.model import load_model
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_protocol import GazewardError, State, Subscriber
from gazeward_protocol.home import Home
from gazeward_protocol.reasons import explain
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets import Entry, discover

_SIMULATED_S = 60.0
_OWNER_S = 60.0  # as long as the lock waits for an owner to be verified
_OWNER, _OTHER = 1, 2
_USER = "owner"
_AGENT_START_S = 300


@dataclass(frozen=True)
class DemoPeople:
    introduction: str
    enrolment: SampleBlock
    owner: SampleBlock
    other: SampleBlock


def simulated_people() -> DemoPeople:
    return DemoPeople(
        "Simulated people: this shows the parts working together, and nothing about accuracy.",
        simulate(_OWNER, _SIMULATED_S, take=0),
        simulate(_OWNER, _SIMULATED_S / 2, take=1),
        simulate(_OTHER, _SIMULATED_S / 2, take=1),
    )


def recorded_people(folder: Path) -> DemoPeople:
    """The first two people who fit, unknown to the model if possible. No outcome has a say."""
    fitted_on = set(load_model().manifest.fitted_on)

    def is_known(entry: Entry) -> bool:
        return not entry.identities.isdisjoint(fitted_on)

    entries = sorted(discover([folder]), key=lambda entry: (is_known(entry), entry))
    for _, own in groupby(entries, lambda entry: (entry.dataset, entry.person)):
        for enrolment, later in permutations(own, 2):
            alike = (e for e in entries if (e.dataset, e.task) == (later.dataset, later.task))
            other = next((each for each in alike if each.person != later.person), None)
            if other and enrolment.task == later.task:
                introduction = f"Real recordings: {later.person}, and then {other.person}."
                if is_known(later) or is_known(other):
                    introduction += " The model was fitted on them, so this shows no accuracy."
                owner = later.load()
                owner = owner[: round(_OWNER_S * owner.stream.rate_hz)]
                introduction += f" The takeover comes after {_OWNER_S:.0f} s at most."
                return DemoPeople(introduction, enrolment.load(), owner, other.load())
    raise GazewardError(
        f"The demo needs two recordings of one person in {folder}, and one of another, "
        "all of one task: give another folder, or leave out --data."
    )


class DemoHome(ExitStack):
    """A temporary home and its gazeward processes. Only SIGKILL leaves any of them behind."""

    def __init__(self) -> None:
        super().__init__()
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        self.callback(signal.signal, signal.SIGTERM, before)
        self._folder = Path(self.enter_context(TemporaryDirectory(prefix="gazeward-demo-")))
        self.home = Home.at(self._folder)
        self._logs: dict[subprocess.Popen[bytes], tuple[object, IO[bytes]]] = {}

    def save(self, name: str, recording: SampleBlock) -> Path:
        record([recording], path := self._folder / f"{name}.csv")
        return path

    def start(self, *arguments: object) -> subprocess.Popen[bytes]:
        # The user's own configuration could name real endpoints, and the services' own sockets.
        foreign = ("GAZEWARD_CONFIG", "NOTIFY_SOCKET")
        environment = {name: value for name, value in os.environ.items() if name not in foreign}
        # Not in the folder, which Windows cannot erase while some process still has this open.
        log = self.enter_context(TemporaryFile())  # noqa: SIM115
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gazeward_cli", *map(str, arguments)],
            env=environment | {"GAZEWARD_HOME": str(self._folder)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        self.enter_context(process)
        self.callback(process.kill)
        self._logs[process] = arguments[0], log
        return process

    def check(self) -> None:
        """Raises if any process has failed, with the end of its output."""
        for process, (name, log) in self._logs.items():
            if process.poll():
                log.seek(0)
                said = log.read().decode(errors="replace").strip()[-600:]
                raise GazewardError(f"The demo's `gazeward {name}` failed:\n{said}")


def run_demo(data: Path | None, speed: int) -> bool:
    """Runs it. Returns whether the owner was verified, and the other person was not."""
    people = recorded_people(data) if data else simulated_people()
    click.echo(people.introduction)
    takeover_s = float(people.owner.time_ms[-1] - people.owner.time_ms[0]) / 1000
    with DemoHome() as demo:
        click.echo("A first run compiles the signal code, which takes up to a minute.", err=True)
        click.echo("Enrolling the owner on one recording.")
        demo.start("enroll", _USER, demo.save("enrolment", people.enrolment), "--one-person").wait()
        demo.check()
        timeline = list(_play(demo, people, speed, takeover_s))
    as_hoped, summary = outcome(timeline, takeover_s)
    click.echo(f"\n{summary}")
    return as_hoped


def outcome(timeline: Sequence[tuple[float, State]], takeover_s: float) -> tuple[bool, str]:
    verified_s = [time_s for time_s, state in timeline if state is State.VERIFIED]
    if not verified_s or verified_s[0] > takeover_s:
        return False, "The owner was not verified."
    start = f"The owner was verified after {verified_s[0]:.1f} s"
    dropped_s = next((time_s for time_s, _ in timeline if time_s > verified_s[-1]), None)
    if dropped_s is None:
        return False, f"{start}, but the takeover was not caught."
    if dropped_s <= takeover_s:
        return True, f"{start}, though no longer at the takeover. The other person never was."
    return True, f"{start}, and dropped for good {dropped_s - takeover_s:.1f} s after the takeover."


def _play(
    demo: DemoHome, people: DemoPeople, speed: int, takeover_s: float
) -> Iterator[tuple[float, State]]:
    files = demo.save("owner", people.owner), demo.save("other", people.other)
    click.echo(f"Starting the agent, and a bridge that replays at {speed} times real speed.\n")
    demo.start("agent", "--user", _USER, "--allow-replay")
    bridge, shown, taken_over = None, None, False
    with Subscriber(home=demo.home, every_event=True) as events:
        for event in events:
            demo.check()
            if bridge is None and event.run_id:
                options = "--join", "--speed", speed, "--patience", _AGENT_START_S
                bridge = demo.start("bridge", "replay", *files, *options)
                click.echo(f"{0:6.1f} s  -- the owner sits down, for another recording --")
            if event.stream_s is None:
                if bridge and bridge.poll() == 0:
                    return
                continue
            if event.stream_s > takeover_s and not taken_over:
                taken_over = True
                click.echo(f"{takeover_s:6.1f} s  -- somebody else takes over, with no gap --")
            if (event.state, event.reason) != shown:
                shown = event.state, event.reason
                meaning = explain(event.reason).meaning
                click.echo(f"{event.stream_s:6.1f} s  {event.state:<9} {meaning}")
            yield event.stream_s, event.state
