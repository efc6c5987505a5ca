import sys
from pathlib import Path

import click
import msgspec

from gazeward_cli.options import FILE, json_option, model_options


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "--top", type=click.IntRange(min=1), default=10, show_default=True, help="How many to list."
)
@json_option
@model_options
def command(file: Path, top: int, as_json: bool, **overrides: object) -> None:
    """Rank the enrolled by how well a recording matches them.

    The more people are enrolled, the better the best one has to match. Exits 1 if nobody does,
    or if the recording holds two people.

    \b
    Example:
      gazeward identify unknown.asc --top 3
    """
    from gazeward_cli.config import current_config
    from gazeward_cli.rig import recogniser_of
    from gazeward_cli.verifying.ranking import answer, table

    config = current_config()
    recogniser = recogniser_of(config, **overrides)
    ranking = recogniser.identify(file)
    candidates = ranking.candidates
    if as_json and ranking.second_person:
        click.echo(answer(ranking), err=True)
    for line in map(msgspec.json.encode, candidates[:top]) if as_json else table(ranking, top):
        click.echo(line)
    sys.exit(1 if ranking.user is None else 0)
