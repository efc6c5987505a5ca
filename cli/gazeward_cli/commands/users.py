import dataclasses
from datetime import UTC, datetime
from pathlib import Path

import click
import msgspec

from gazeward_cli.console import printable
from gazeward_cli.options import (
    FILE,
    NEW_FILE,
    consent_option,
    duplicate_option,
    json_option,
    yes_option,
)
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home


@click.group()
def command() -> None:
    """List, erase and move enrolments.

    \b
    Examples:
      gazeward users list
      gazeward users export ada ada.gaze
      gazeward users import ada.gaze
      gazeward users remove ada
    """


@command.command("list")
@json_option
def list_users(as_json: bool) -> None:
    """Show who is enrolled, and on how much gaze.

    \b
    Example:
      gazeward users list --json
    """
    from gazeward_agent.store import Store
    from gazeward_cli.enrolment import users

    store = Store(Home.locate())
    width = max(map(len, store.names()), default=0)
    for summary in users.summaries(store):
        line = f"{summary.user:{width}}  {summary}"
        click.echo(msgspec.json.encode(summary) if as_json else line)
    if not width:
        click.echo("Nobody is enrolled: run `gazeward enroll NAME`.", err=True)
    if count := store.colleague_count():
        click.echo(f"The site is calibrated on {count} colleagues.", err=True)


@command.command()
@click.argument("name")
@yes_option
def remove(name: str) -> None:
    """Erase a person's gaze, and list any trace that is left.

    It asks first, so a script needs --yes.

    \b
    Example:
      gazeward users remove ada
    """
    from gazeward_agent.store import Store
    from gazeward_cli.enrolment import consent, users

    home = Home.locate()
    if name in Store(home):
        consent.require(f"Erase the enrolment of {name}?")
    traces = users.remove(home, name)
    click.echo(f"Erased the gaze, templates and prints of {name}. What is left:")
    for trace in traces:
        click.echo(f"  {trace}")


@command.command()
@click.argument("name")
@click.argument("file", type=NEW_FILE)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def export(name: str, file: Path, force: bool) -> None:
    """Copy an enrolment to FILE, for another rig.

    \b
    Example:
      gazeward users export ada ada.gaze
    """
    from gazeward_agent.store import Store

    if file.exists() and not (force and file.is_file()):
        raise GazewardError(f"{file} exists: choose another name, or pass --force for a file.")
    if not file.parent.is_dir():
        raise GazewardError(f"There is no folder {file.parent}: make it, or choose another.")
    Store(Home.locate()).export(name, file)
    click.echo(f"Wrote {printable(file)}. It is biometric data, and not encrypted.")


@command.command("import")
@click.argument("file", type=FILE)
@click.option("--as", "name", metavar="NAME", help="Enrol under this name, not the exported one.")
@click.option("--replace", is_flag=True, help="Replace an enrolment of the same name.")
@click.option("--keep-fresh", is_flag=True, help="Keep it fresh here, with any later gaze in FILE.")
@consent_option
@yes_option
@duplicate_option
def import_user(file: Path, name: str | None, replace: bool, keep_fresh: bool) -> None:
    """Take in an enrolment that `users export` wrote.

    \b
    Example:
      gazeward users import ada.gaze --as ada-lovelace
    """
    from gazeward_agent.store import Store, archive, checked_name
    from gazeward_cli.config import current_config
    from gazeward_cli.enrolment import consent
    from gazeward_cli.enrolment.sitting import outlook
    from gazeward_cli.rig import recogniser_of

    store = Store(Home.locate())
    exported = archive.read(file, "give a file made by `gazeward users export`.")
    if exported.name is None:
        raise GazewardError(f"{file} is a site calibration: give one person's exported enrolment.")
    name = checked_name(exported.name if name is None else name)
    # Consent to being recorded at one rig is no consent at another.
    enrolment = dataclasses.replace(exported, consented=None, later=())
    if keep_fresh:
        consent.require_consent(name)
        enrolment = dataclasses.replace(exported, consented=datetime.now(UTC))
    if replace := replace and name in store:
        consent.require_replacing(name)
    if set(store.names()) - {name} and (replace or name not in store):
        consent.settle(recogniser_of(current_config()).doubts_on_import(name, enrolment))
    store.put(name, enrolment, replace=replace)
    click.echo(f"Imported {name}.")
    for line in outlook(recogniser_of(current_config()), name) if store.has_colleagues() else ():
        click.echo(line)
    if keep_fresh:
        click.echo(consent.kept_fresh(name))
    elif exported.consented:
        click.echo(
            "It was kept fresh on the other rig. Here it is not, and its later gaze was left out: "
            "for both, import it again with --replace --keep-fresh."
        )
