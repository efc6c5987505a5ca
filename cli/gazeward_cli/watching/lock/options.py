"""The options that `watch` and `service install` share."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from gazeward_agent.lock.policy import Cause, LockPolicy

_Command = TypeVar("_Command", bound=Callable[..., Any])

_HELP = {
    Cause.STRANGER: "Time for somebody else at the tracker.",
    Cause.ABSENT: "Time for an empty chair.",
    Cause.UNSURE: "Time for gaze that is not verified.",
    Cause.OFFLINE: "Time for a tracker or agent that is off.",
}


def lock_options(command: _Command) -> _Command:
    """Add --trust-unlock, and a time for each cause; pass the times on to `given_times`."""
    command = click.option(
        "--trust-unlock",
        is_flag=True,
        help="After the password, being unsure does not lock again while that person stays.",
    )(command)
    for cause in reversed(Cause):
        told = f"{_HELP[cause]}  [default: {LockPolicy.of().after_s[cause]:g}]"
        option = click.option(
            f"--{cause}-after", str(cause), type=float, metavar="SECONDS", help=told
        )
        command = option(command)
    return command


def given_times(values: Mapping[str, float | None]) -> dict[Cause, float]:
    return {Cause(name): seconds for name, seconds in values.items() if seconds is not None}
