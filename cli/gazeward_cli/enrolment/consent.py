"""Questions that must be answered before something is lost or a doubt is overruled."""

from collections.abc import Sequence

import click

from gazeward_protocol.errors import GazewardError

DISCARDING = "This erases the earlier calibration, which `gazeward calibrate --undo` would restore."

yes_option = click.option("--yes", is_flag=True, help="Answer yes to every question; for scripts.")


def require(question: str, *, yes: bool) -> None:
    """Return only on a yes. No answer, as in a script, is a no."""
    try:
        agreed = yes or click.confirm(question, err=True)
    except click.Abort:
        click.echo(err=True)
        agreed = False
    if not agreed:
        raise GazewardError("Nothing was changed. To go ahead, answer y or pass --yes.")


def require_overruling(doubts: Sequence[str], *, yes: bool) -> None:
    if doubts:
        click.echo("\n".join(doubts), err=True)
        require("Save it all the same?", yes=yes)


def require_replacing(name: str, *, yes: bool) -> None:
    require(f"Replace the enrolment of {name}? The old one cannot be brought back.", yes=yes)


def require_discarding(*, yes: bool) -> None:
    require(f"{DISCARDING} Go ahead?", yes=yes)
