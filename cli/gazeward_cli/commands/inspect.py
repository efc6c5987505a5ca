"""`gazeward inspect`: what a recording holds, and whether it is good enough."""

import sys
from pathlib import Path

import click

from gazeward_cli.options import FILE_OR_FOLDER, NEW_FILE, json_option


@click.command("inspect")
@click.argument("files", nargs=-1, required=True, type=FILE_OR_FOLDER)
@json_option
@click.option(
    "--plot",
    type=NEW_FILE,
    metavar="IMAGE",
    help="Draw one recording's gaze and events into this .png, .svg or .pdf file.",
)
def command(files: tuple[Path, ...], as_json: bool, plot: Path | None) -> None:
    """Show what recordings hold, and their signal quality.

    A file that cannot be read is reported, the rest are shown, and the exit code is 2.

    \b
    Examples:
      gazeward inspect session.edf
      gazeward inspect recordings/ --json
      gazeward inspect session.asc --plot session.png
    """
    from gazeward_cli.config import current_config
    from gazeward_cli.inspection import show

    if not show(files, current_config().bridge, as_json=as_json, image=plot):
        sys.exit(2)
