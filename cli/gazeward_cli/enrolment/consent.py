"""Questions that must be answered before something is lost or a doubt is overruled."""

from collections.abc import Sequence

import click

from gazeward_agent.enrolment.doubts import Doubt, Kind
from gazeward_cli.printable import printable
from gazeward_protocol.errors import GazewardError

DISCARDING = "This erases the earlier calibration, which `gazeward calibrate --undo` would restore."

yes_option = click.option(
    "--yes", is_flag=True, help="Answer yes, except on whose gaze it is or on consent; for scripts."
)
one_person_option = click.option(
    "--one-person", is_flag=True, help="Vouch that gaze which looks like two people's is one's."
)
duplicate_option = click.option(
    "--allow-duplicate", is_flag=True, help="Enrol though the gaze or name is like another user's."
)
consent_option = click.option(
    "--consent", is_flag=True, help="Vouch that the person has agreed to --keep-fresh."
)


def require(question: str, *, yes: bool, flag: str = "--yes") -> None:
    """Return only on a yes. No answer, as in a script, is a no."""
    try:
        agreed = yes or click.confirm(question, err=True)
    except click.Abort:
        click.echo(err=True)
        agreed = False
    if not agreed:
        raise GazewardError(f"Nothing was changed. To go ahead, answer y or pass {flag}.")


def require_overruling(doubts: Sequence[str], *, yes: bool) -> None:
    if doubts:
        click.echo("\n".join(map(printable, doubts)), err=True)
        require("Save it all the same?", yes=yes)


def require_vouching(
    doubts: Sequence[Doubt], *, one_person: bool = False, allow_duplicate: bool = False
) -> None:
    """Never settled by --yes, which a script passes before anyone has seen the doubt."""
    for kind, question, flag, given in (
        (Kind.TWO_PEOPLE, "Is all of it one person's gaze?", "--one-person", one_person),
        (Kind.DUPLICATE, "Enrol a separate user?", "--allow-duplicate", allow_duplicate),
    ):
        if texts := [each.text for each in doubts if each.kind is kind]:
            click.echo("\n".join(map(printable, texts)), err=True)
            require(question, yes=given, flag=flag)


def require_replacing(name: str, *, yes: bool) -> None:
    require(f"Replace the enrolment of {name}? The old one cannot be brought back.", yes=yes)


def require_discarding(*, yes: bool) -> None:
    require(f"{DISCARDING} Go ahead?", yes=yes)
