"""Options that several commands share."""

import math
from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from gazeward_agent.lock.policy import Cause, LockPolicy
from gazeward_agent.settings import FusionName

_Command = TypeVar("_Command", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)

model_option = click.option("--model", type=FOLDER, help="A model other than the shipped one.")
jobs_option = click.option(
    "--jobs", type=click.IntRange(1), help="Processes; by default one for each core."
)
json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
labels_option = click.option(
    "--labels",
    metavar="PATTERN",
    help="Where the labels are in each path below DATA, as in '*/visit{session}-{person}/gaze.csv'."
    " The fields are person, session, day, site and task, and * is any text within one name.",
)


class Number(click.FloatRange):
    """A range of floats that refuses NaN, which click's own lets through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


class PathLists(click.Command):
    """Lets a repeatable option take every path that follows it, as a wildcard gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lists = [name for each in self.params if each.multiple for name in each.opts]
        spread: list[str] = []
        option = None
        for word in args:
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option in lists and spread[-1] != option:
                spread.append(option)
            spread.append(word)
        return super().parse_args(ctx, spread)


def _together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    """One decorator that adds all of these options, in this order."""
    return lambda command: reduce(lambda done, option: option(done), reversed(options), command)


def _answer(flag: str, text: str) -> Callable[[_Command], _Command]:
    """A flag that answers a question beforehand. `consent.require` looks it up in the context."""

    def note(context: click.Context, option: click.Parameter, given: bool) -> None:
        context.meta[flag] = given

    return click.option(flag, is_flag=True, expose_value=False, callback=note, help=text)


yes_option = _answer("--yes", "Answer yes, except on whose gaze it is or on consent; for scripts.")
one_person_option = _answer("--one-person", "Vouch that gaze which seems two people's is one's.")
duplicate_option = _answer("--allow-duplicate", "Enrol though the gaze or name is like another's.")
consent_option = _answer("--consent", "Vouch that the person has agreed to --keep-fresh.")
passive_option = click.option("--passive", is_flag=True, help="Show nothing, and add up trials.")
live_options = _together(
    click.option("--text", type=FILE, help="A text to read instead of our passages."),
    click.option("--allow-replay", is_flag=True, help="Accept replayed or simulated gaze as live."),
)
# Their values go to `current_config`.
model_options = _together(
    model_option,
    click.option("--matcher", metavar="NAME", help="fused (the default), cemb, cemp or a plug-in."),
    click.option("--fusion", type=click.Choice(get_args(FusionName)), help="For --matcher cemb."),
)
spreading_options = _together(
    jobs_option,
    click.option("--scheduler", metavar="ADDRESS", help="A Dask cluster that sees the same files."),
)
# The times go to `given_times`.
lock_options = _together(
    *(
        click.option(
            f"--{cause}-after",
            str(cause),
            type=float,
            metavar="SECONDS",
            help=f"Time for {cause.in_words}.  [default: {seconds:g}]",
        )
        for cause, seconds in LockPolicy.of().after_s.items()
    ),
    click.option("--trust-unlock", is_flag=True, help="Let whoever gave the password stay unsure."),
)


def given_times(values: Mapping[str, float | None]) -> dict[Cause, float]:
    return {Cause(name): seconds for name, seconds in values.items() if seconds is not None}
