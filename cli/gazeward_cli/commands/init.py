import os
from pathlib import Path
from typing import Any, get_args

import click

from gazeward_bridge.settings import Millimetres, Pixels, RouteName
from gazeward_cli.options import FOLDER, Number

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
_COHORT = """
Until it knows some other people's gaze, verifying keeps a safety margin. At any time:
  gazeward calibrate FOLDER  # of old recordings; or --live, for one colleague"""


@click.command()
@click.option("--width-mm", type=_MM, metavar="MM", help="Of the lit picture, without the bezel.")
@click.option("--height-mm", type=_MM, metavar="MM", help="Likewise.")
@click.option("--distance-mm", type=_MM, metavar="MM", help="From the eye to the picture's centre.")
@click.option(
    "--route", type=_ROUTE, help="; ".join(f"{name}: {use}" for name, use in _ROUTES.items()) + "."
)
@click.option("--width-px", type=_PX, metavar="PX", help="The experiment's, for --route shared.")
@click.option("--height-px", type=_PX, metavar="PX", help="Likewise.")
@click.option("--user", metavar="NAME", help="Whom to verify.")
@click.option("--anyone", is_flag=True, help="Verify whichever enrolled person is there.")
@click.option(
    "--colleagues", type=FOLDER, help="Old recordings from this tracker, as for `calibrate`."
)
@click.option("--yes", is_flag=True, help="Replace a configuration, and accept an unusual screen.")
def command(
    route: str | None,
    user: str | None,
    anyone: bool,
    colleagues: Path | None,
    yes: bool,
    **given: Any,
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
    from gazeward_agent.store.names import checked_name
    from gazeward_cli import first_config
    from gazeward_cli.enrolment.consent import require, require_overruling
    from gazeward_protocol.errors import GazewardError
    from gazeward_protocol.home import Home

    user = None if user is None else checked_name(user)
    file = click.get_current_context().find_root().obj or Home.locate().config_file
    if file.exists():
        require(f"{file} exists. Replace all of it, and keep a copy?", yes=yes)
    is_asking = not (route and (user or anyone) and all(map(given.get, _SIZES)))
    screen = {name: given[name] or _ask(name, text, type=_MM) for name, text in _SIZES.items()}
    if route is None:
        click.echo("\n".join(f"  {name:<8}{use}" for name, use in _ROUTES.items()), err=True)
        route = _ask("route", "Route to the tracker", type=_ROUTE)
    for name, text in _COUNTS.items():
        if given[name] or route == "shared":
            screen[name] = given[name] or _ask(name, text, type=_PX)
    if user is None and not anyone:
        question = "Name of the user, or * for anyone enrolled"
        user = _ask("user", question, value_proc=_typed_name) or None
    text = first_config.text_of(screen, route if route in get_args(RouteName) else None, user)
    require_overruling(first_config.doubts(text, file), yes=yes)
    if copy := first_config.save(text, file):
        click.echo(f"The earlier configuration is now {copy}; none of its settings is in effect.")
    click.echo(f"Wrote {file}")
    if colleagues := colleagues or (_ask_for_folder() if is_asking else None):
        from gazeward_cli.commands.calibrate import command as calibrate

        try:
            click.get_current_context().invoke(calibrate, files=(colleagues,), yes=yes)
        except (GazewardError, OSError) as error:
            again = "The configuration is written: try again with `gazeward calibrate FOLDER`."
            raise GazewardError(f"{error}\n{again}") from error
    click.echo(f"\n{first_config.next_steps(route, user)}")
    if not colleagues:
        click.echo(_COHORT)


def _ask_for_folder() -> Path | None:
    def typed_folder(typed: str) -> Path | None:
        # As a shell would take it, or as a file manager drops it
        path = os.path.expanduser(typed.strip().strip("'\""))  # noqa: PTH111 (which never raises)
        return FOLDER(path) if path else None

    question = "A folder of other people's old recordings from this tracker, or Enter for none"
    try:
        folder: Path | None = click.prompt(
            question, "", err=True, show_default=False, value_proc=typed_folder
        )
    except click.Abort:
        click.echo(err=True)
        return None
    return folder


def _ask(option: str, question: str, **how: Any) -> Any:
    try:
        return click.prompt(question, err=True, **how)
    except click.Abort:
        click.echo(err=True)
        flag = option.replace("_", "-")
        raise click.UsageError(f"Nothing was written. Answer that, or give --{flag}.") from None


def _typed_name(typed: str) -> str:
    from gazeward_agent.store.names import checked_name
    from gazeward_protocol.errors import GazewardError

    try:
        return "" if typed.strip() == "*" else checked_name(typed.strip())
    except GazewardError as error:
        raise click.BadParameter(str(error)) from None  # so that it is asked for again
