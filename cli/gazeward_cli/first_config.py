"""Asks for the first configuration, and writes it, for `gazeward init`."""

import json
import os
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import click

from gazeward_agent.store.names import as_argument, checked_name
from gazeward_cli.commands.init import MM, PX, ROUTE, ROUTES
from gazeward_cli.config import given_config_file, parse_config
from gazeward_cli.doctor.stream import geometry
from gazeward_cli.enrolment.consent import require
from gazeward_cli.options import FOLDER
from gazeward_cli.services import has_services, locking_command
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home, write_private

SIZES = {
    "width_mm": "Width of the lit picture, in millimetres",
    "height_mm": "Height of the lit picture, in millimetres",
    "distance_mm": "Distance from the eye to its centre, in millimetres",
}
_COUNTS = {
    "width_px": "Width of the experiment's screen, in pixels",
    "height_px": "Height of the experiment's screen, in pixels",
}
_TEXT = """# Written by `gazeward init`. Edit it freely; `gazeward doctor` checks it.

[agent]
{agent}

# These turn pixels into degrees. Measure again if the screen or the chair moves.
[bridge.screen]
{screen}
{route}"""


def write(
    given: Mapping[str, Any], route: str | None, user: str | None, *, anyone: bool
) -> list[str]:
    """Asks for what was not given, and writes the file. Returns the commands to run next."""
    user = None if user is None else checked_name(user)
    if (file := given_config_file() or Home.locate().config_file).exists():
        require(f"{file} exists. Replace all of it, and keep a copy?")
    screen = {name: given[name] or _ask(name, text, type=MM) for name, text in SIZES.items()}
    if route is None:
        click.echo("\n".join(f"  {name:<8}{use}" for name, use in ROUTES.items()), err=True)
        route = _ask("route", "Route to the tracker", type=ROUTE)
    for name, text in _COUNTS.items():
        if given[name] or route == "shared":
            screen[name] = given[name] or _ask(name, text, type=PX)
    if user is None and not anyone:
        user = _ask("user", "Name of the user, or * for anyone enrolled", value_proc=_typed_name)
    bridge = route if route in ("lsl", "none") else "eyelink"
    text = _TEXT.format(
        agent=f"user = {json.dumps(user, ensure_ascii=False)}" if user else "anyone = true",
        screen="\n".join(f"{name} = {value:g}" for name, value in screen.items()),
        route=f'\n[bridge.eyelink]\nroute = "{route}"\n' if bridge == "eyelink" else "",
    )
    if (found := geometry(parse_config(text.encode(), file).bridge.screen, None)).result != "ok":
        click.echo(f"{found.detail} Are all three in millimetres?", err=True)
        require("Save it all the same?")
    _save(text, file.resolve())  # so that a link stays a link
    click.echo(f"Wrote {file}")
    return _next_steps(bridge, user)


def _save(text: str, file: Path) -> None:
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    if file.exists():
        names = (file.with_name(f"{file.name}.old{number}") for number in count(1))
        write_private(copy := next(each for each in names if not each.exists()), file.read_bytes())
        click.echo(f"The earlier configuration is now {copy}; none of its settings is in effect.")
    write_private(file, text.encode())


def _next_steps(bridge: str, user: str | None) -> list[str]:
    until = ", until you have enrolled" if has_services() else ""
    steps = [] if bridge == "none" else [f"bridge {bridge}  # in another terminal{until}"]
    steps += [f"enroll {as_argument(user or 'NAME')}  # from live gaze; or add a recording's file"]
    if has_services():
        steps += [f"service install --bridge {bridge} --lock"]
    else:
        steps += [f"{each}  # in another terminal" for each in ("agent", locking_command())]
    return [*steps, "doctor --lock  # locks the screen once"]


def ask_for_folder() -> Path | None:
    def folder(typed: str) -> Path | None:
        # As a shell would take it, or as a file manager drops it
        path = os.path.expanduser(typed.strip().strip("'\""))  # noqa: PTH111 (which never raises)
        return FOLDER(path) if path else None

    question = "A folder of other people's old recordings from this tracker, or Enter for none"
    try:
        return click.prompt(question, "", err=True, show_default=False, value_proc=folder) or None
    except click.Abort:
        click.echo(err=True)
        return None


def _ask(option: str, question: str, **how: Any) -> Any:
    try:
        return click.prompt(question, err=True, **how)
    except click.Abort:
        click.echo(err=True)
        flag = option.replace("_", "-")
        raise click.UsageError(f"Nothing was written. Answer that, or give --{flag}.") from None


def _typed_name(typed: str) -> str:
    try:
        return "" if typed.strip() == "*" else checked_name(typed.strip())
    except GazewardError as error:
        raise click.BadParameter(str(error)) from None  # so that it is asked for again
