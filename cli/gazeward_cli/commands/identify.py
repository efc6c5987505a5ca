import sys
from pathlib import Path

import click
import msgspec

from gazeward_cli.options import FILE, json_option, model_options, with_overrides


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
    from gazeward_bridge.files import read_recording
    from gazeward_cli.config import current_config
    from gazeward_cli.rig import Rig
    from gazeward_cli.verifying.ranking import answer, ranking_of, table

    config = current_config()
    rig = Rig.open(with_overrides(config.core, **overrides))
    ranking = ranking_of(rig, read_recording(file, config.bridge))
    candidates = ranking.candidates
    if as_json and ranking.second_person:
        click.echo(answer(ranking), err=True)
    for line in map(msgspec.json.encode, candidates[:top]) if as_json else table(ranking, top):
        click.echo(line)
    sys.exit(0 if any(each.accepted for each in candidates) else 1)
