"""Runs the demo, and tells what a subscriber saw."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from gazeward_cli.demo.cast import Cast, recorded_cast, simulated_cast
from gazeward_cli.demo.stage import Stage, open_stage
from gazeward_protocol import State, Subscriber
from gazeward_protocol.reasons import explain

_USER = "owner"
_AGENT_START_S = 300

Timeline = Sequence[tuple[float, State]]


def run_demo(data: Path | None, speed: int) -> bool:
    """Whether the owner was verified, and the person who took over was not."""
    cast = recorded_cast(data) if data else simulated_cast()
    click.echo(cast.billing)
    takeover_s = float(cast.owner.time_ms[-1] - cast.owner.time_ms[0]) / 1000
    with open_stage() as stage:
        _enrol(stage, cast)
        timeline = list(_play(stage, cast, speed, takeover_s))
    as_hoped, summary = outcome(timeline, takeover_s)
    click.echo(f"\n{summary}")
    return as_hoped


def outcome(timeline: Timeline, takeover_s: float) -> tuple[bool, str]:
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


def _enrol(stage: Stage, cast: Cast) -> None:
    click.echo("A first run compiles the signal code, which takes up to a minute.", err=True)
    click.echo("Enrolling the owner on one recording.")
    stage.run("enroll", _USER, stage.save("enrolment", cast.enrolment), "--one-person")


def _play(stage: Stage, cast: Cast, speed: int, takeover_s: float) -> Iterator[tuple[float, State]]:
    files = stage.save("owner", cast.owner), stage.save("other", cast.other)
    click.echo(f"Starting the agent, and a bridge that replays at {speed} times real speed.\n")
    stage.start("agent", "--user", _USER, "--allow-replay")
    bridge, shown, taken_over = None, None, False
    with Subscriber(home=stage.home, every_event=True) as events:
        for event in events:
            stage.check()
            if bridge is None and event.run_id:
                options = "--join", "--speed", speed, "--patience", _AGENT_START_S
                bridge = stage.start("bridge", "replay", *files, *options)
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
