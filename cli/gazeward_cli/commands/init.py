import json
import os
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any, get_args

import click

from gazeward_bridge.settings import Millimetres, Pixels
from gazeward_cli.commands.calibrate import command as calibrate
from gazeward_cli.config import given_config_file, parse_config
from gazeward_cli.options import FOLDER, Number, yes_option
from gazeward_cli.services import has_services, locking_command
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home, write_private

_ROUTES = {
    "own": "an EyeLink that no experiment uses meanwhile",
    "listen": "an EyeLink whose experiment runs on another computer",
    "shared": "an EyeLink whose experiment runs here, and opens it with connect_mode=3",
    "lsl": "another tracker, through Lab Streaming Layer",
    "none": "an experiment feeds gazeward itself, or you have only recordings",
}
_LIMITS_MM, _LIMITS_PX = get_args(Millimetres)[1], get_args(Pixels)[1]
_MM = Number(_LIMITS_MM.ge, _LIMITS_MM.le)
_PX = click.IntRange(_LIMITS_PX.ge, _LIMITS_PX.le)
_ROUTE = click.Choice(list(_ROUTES))
_SIZES = {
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


@click.command()
@click.option("--width-mm", type=_MM, metavar="MM", help="Of the lit picture, without the bezel.")
@click.option("--height-mm", type=_MM, metavar="MM", help="Likewise.")
@click.option("--distance-mm", type=_MM, metavar="MM", help="From the eye to the picture's centre.")
@click.option("--route", type=_ROUTE, help="; ".join(map(": ".join, _ROUTES.items())) + ".")
@click.option("--width-px", type=_PX, metavar="PX", help="The experiment's, for --route shared.")
@click.option("--height-px", type=_PX, metavar="PX", help="Likewise.")
@click.option("--user", metavar="NAME", help="Whom to verify.")
@click.option("--anyone", is_flag=True, help="Verify whichever enrolled person is there.")
@click.option("--colleagues", type=FOLDER, help="Old recordings, as for `calibrate`.")
@yes_option
def command(
    route: str | None, user: str | None, anyone: bool, colleagues: Path | None, **given: Any
) -> None:
    """Write the configuration: screen, tracker and user.

    It asks for whatever the options leave out, and contacts no tracker. A folder of old
    recordings shows how alike people score here, which verifying must otherwise allow for.

    \b
    Examples:
      gazeward init
      gazeward init --route own --user ada --colleagues old-studies/
    """
    if anyone and user is not None:
        raise click.UsageError("Give --user or --anyone, not both.")
    is_asking = not (route and (user or anyone) and all(map(given.get, _SIZES)))
    steps = _write(given, route, "" if anyone else user or None)
    if colleagues := colleagues or (_ask_for_folder() if is_asking else None):
        try:
            click.get_current_context().invoke(calibrate, files=(colleagues,))
        except (GazewardError, OSError) as error:
            again = "The configuration is written: try again with `gazeward calibrate FOLDER`."
            raise GazewardError(f"{error}\n{again}") from error
    else:
        steps.append("calibrate FOLDER  # of old recordings; until then it keeps a safety margin")
    click.echo("\n  gazeward ".join(["\nNext:", *steps]))


def _write(given: Mapping[str, Any], route: str | None, user: str | None) -> list[str]:
    """Asks for what was not given, and writes the file. Returns the commands to run next."""
    from gazeward_agent.store.names import as_argument, checked_name
    from gazeward_cli.doctor.stream import geometry
    from gazeward_cli.enrolment.consent import require

    user = user and checked_name(user)  # "" stands for anyone
    if (file := given_config_file() or Home.locate().config_file).exists():
        require(f"{file} exists. Replace all of it, and keep a copy?")
    screen = {name: given[name] or _ask(name, text, type=_MM) for name, text in _SIZES.items()}
    if route is None:
        click.echo("\n".join(f"  {name:<8}{use}" for name, use in _ROUTES.items()), err=True)
        route = _ask("route", "Route to the tracker", type=_ROUTE)
    for name, text in _COUNTS.items():
        if given[name] or route == "shared":
            screen[name] = given[name] or _ask(name, text, type=_PX)
    if user is None:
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
    return _next_steps(bridge, as_argument(user or "NAME"))


def _save(text: str, file: Path) -> None:
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    if file.exists():
        names = (file.with_name(f"{file.name}.old{number}") for number in count(1))
        write_private(copy := next(each for each in names if not each.exists()), file.read_bytes())
        click.echo(f"The earlier configuration is now {copy}; none of its settings is in effect.")
    write_private(file, text.encode())


def _next_steps(bridge: str, name: str) -> list[str]:
    until = ", until you have enrolled" if has_services() else ""
    steps = [] if bridge == "none" else [f"bridge {bridge}  # in another terminal{until}"]
    steps += [f"enroll {name}  # from live gaze; or add a recording's file"]
    if has_services():
        steps += [f"service install --bridge {bridge} --lock"]
    else:
        steps += [f"{each}  # in another terminal" for each in ("agent", locking_command())]
    return [*steps, "doctor --lock  # locks the screen once"]


def _ask_for_folder() -> Path | None:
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
    from gazeward_agent.store import checked_name

    try:
        return "" if typed.strip() == "*" else checked_name(typed.strip())
    except GazewardError as error:
        raise click.BadParameter(str(error)) from None  # so that it is asked for again
