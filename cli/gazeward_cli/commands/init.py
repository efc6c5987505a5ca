from pathlib import Path
from typing import Any, get_args

import click

from gazeward_bridge.settings import Millimetres, Pixels
from gazeward_cli.commands.calibrate import command as calibrate
from gazeward_cli.options import FOLDER, Number, yes_option
from gazeward_protocol.errors import GazewardError

ROUTES = {
    "own": "an EyeLink that no experiment uses meanwhile",
    "listen": "an EyeLink whose experiment runs on another computer",
    "shared": "an EyeLink whose experiment runs here, and opens it with connect_mode=3",
    "lsl": "another tracker, through Lab Streaming Layer",
    "none": "an experiment feeds gazeward itself, or you have only recordings",
}
_LIMITS_MM, _LIMITS_PX = get_args(Millimetres)[1], get_args(Pixels)[1]
MM = Number(_LIMITS_MM.ge, _LIMITS_MM.le)
PX = click.IntRange(_LIMITS_PX.ge, _LIMITS_PX.le)
ROUTE = click.Choice(list(ROUTES))


@click.command()
@click.option("--width-mm", type=MM, metavar="MM", help="Of the lit picture, without the bezel.")
@click.option("--height-mm", type=MM, metavar="MM", help="Likewise.")
@click.option("--distance-mm", type=MM, metavar="MM", help="From the eye to the picture's centre.")
@click.option("--route", type=ROUTE, help="; ".join(map(": ".join, ROUTES.items())) + ".")
@click.option("--width-px", type=PX, metavar="PX", help="The experiment's, for --route shared.")
@click.option("--height-px", type=PX, metavar="PX", help="Likewise.")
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
    from gazeward_cli import first_config

    is_asking = not (route and (user or anyone) and all(map(given.get, first_config.SIZES)))
    steps = first_config.write(given, route, user, anyone=anyone)
    if colleagues := colleagues or (first_config.ask_for_folder() if is_asking else None):
        try:
            click.get_current_context().invoke(calibrate, files=(colleagues,))
        except (GazewardError, OSError) as error:
            again = "The configuration is written: try again with `gazeward calibrate FOLDER`."
            raise GazewardError(f"{error}\n{again}") from error
    else:
        steps.append("calibrate FOLDER  # of old recordings; until then it keeps a safety margin")
    click.echo("\n  gazeward ".join(["\nNext:", *steps]))
