import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from gazeward_cli.options import FILE, json_option, model_options

if TYPE_CHECKING:
    from gazeward_agent.recordings.verifying import Ranking

_NEARLY_SURE = 0.9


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

    ranking = recogniser_of(current_config(**overrides)).identify(file)
    candidates = ranking.candidates
    if as_json and ranking.second_person:
        click.echo(_answer(ranking), err=True)
    for line in map(msgspec.json.encode, candidates[:top]) if as_json else _table(ranking, top):
        click.echo(line)
    sys.exit(1 if ranking.user is None else 0)


def _table(ranking: "Ranking", top: int) -> list[str]:
    """The best of the ranking, and a last line with the answer."""
    candidates = ranking.candidates
    if candidates[0].score is None:
        return ["Nobody matches: the recording holds too little usable gaze of an enrolled eye."]
    width = max(len("user"), *(len(each.user) for each in candidates[:top]))
    rows = [
        f"{each.user:{width}}  {each.score:7.2f}  {each.probability:11.3f}"
        for each in candidates[:top]
        if each.score is not None
    ]
    return [f"{'user':{width}}    score  probability", *rows, _answer(ranking)]


def _answer(ranking: "Ranking") -> str:
    best, *others = ranking.candidates
    second = others[0] if others else None
    if ranking.second_person:
        return (
            f"No single name: it looks as if another person sat {ranking.second_person}. "
            "Split the recording there."
        )
    if best.accepted:
        return f"This is {best.user}."
    if second and best.probability < _NEARLY_SURE <= best.probability + second.probability:
        return (
            f"Nobody matches alone: it resembles both {best.user} and {second.user}. If they are "
            "one person, keep one enrolment."
        )
    return "Nobody matches."
