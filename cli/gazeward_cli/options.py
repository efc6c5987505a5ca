"""Options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click
import msgspec

from gazeward_agent.settings import CoreSettings, FusionName

_Command = TypeVar("_Command", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
labels_option = click.option(
    "--labels",
    metavar="PATTERN",
    help="Where the labels are in each path below DATA, as in '*/visit{session}-{person}/gaze.csv'."
    " The fields are person, session, day, site and task, and * is any text within one name.",
)


class Number(click.FloatRange):
    """click's ranges let NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


def model_options(command: _Command) -> _Command:
    """Add --model, --matcher and --fusion; pass their values on to `with_overrides`."""
    for option in (
        click.option(
            "--fusion", type=click.Choice(get_args(FusionName)), help="For --matcher cemb."
        ),
        click.option(
            "--matcher",
            metavar="NAME",
            help="fused (the default), one paper's method alone (cemb, cemp), or a plug-in.",
        ),
        click.option("--model", type=FOLDER, help="A model other than the shipped one."),
    ):
        command = option(command)
    return command


def spreading_options(command: _Command) -> _Command:
    """Add --jobs and --scheduler."""
    for option in (
        click.option(
            "--scheduler",
            metavar="ADDRESS",
            help="Work on this Dask cluster, whose machines see the same files.",
        ),
        click.option(
            "--jobs", type=click.IntRange(1), help="Processes. By default, one for each core."
        ),
    ):
        command = option(command)
    return command


def with_overrides(settings: CoreSettings, **given: object) -> CoreSettings:
    """The configured settings, with each option that was given in its place."""
    return msgspec.structs.replace(
        settings, **{name: value for name, value in given.items() if value is not None}
    )
