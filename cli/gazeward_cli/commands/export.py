import sys
from pathlib import Path

import click

from gazeward_cli.console import printable
from gazeward_cli.options import FILE_OR_FOLDER, NEW_FOLDER, model_option


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=FILE_OR_FOLDER)
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=NEW_FOLDER,
    help="The folder for the tables. No file in it is replaced.",
)
@model_option
def command(paths: tuple[Path, ...], out: Path, model: Path | None) -> None:
    """Write recordings' events, features and embeddings as CSV tables.

    \b
    Each row names its file and eye. Times count from the file's first sample.
      events.csv      each fixation and saccade, with CEM-B's features
      features.csv    each recording, with CEM-P's 14 features
      embeddings.csv  each saccade that the network reads, with its weight and vector

    A recording that cannot be read is named and left out, and the exit code is then 2. To move an
    enrolment, see `gazeward users export`.

    \b
    Example:
      gazeward export monday/ friday/ --out tables
    """
    from gazeward_cli.config import current_config
    from gazeward_trainer.export.files import export

    config = current_config(model=model)
    written, skipped = export(paths, out, config.core, config.bridge)
    names = ", ".join(map(printable, written))
    click.echo(f"Wrote {names}. They are biometric data, and not encrypted.")
    sys.exit(2 if skipped else 0)
