import sys
from pathlib import Path

import click

from gazeward_cli.options import FOLDER


@click.command()
@click.option("--data", type=FOLDER, help="A data set to take two real people from.")
@click.option(
    "--speed", type=click.IntRange(1, 1000), default=8, help="Times faster than life (8)."
)
def command(data: Path | None, speed: int) -> None:
    """See it work, with no tracker: enrol, verify, then a takeover.

    It runs a real bridge and agent in a temporary home, and leaves yours alone. The people are
    simulated unless you give --data. Exits 1 if the owner is not verified or not then dropped.

    \b
    Examples:
      gazeward demo
      gazeward demo --data DATA/gazebase
    """
    from gazeward_cli.demo import run_demo

    sys.exit(0 if run_demo(data, speed) else 1)
