import sys
from pathlib import Path

import click

from gazeward_cli.options import FILE, json_option, model_options, with_overrides


@click.command()
@click.argument("name")
@click.argument("files", metavar="FILE...", type=FILE, nargs=-1, required=True)
@json_option
@model_options
def command(name: str, files: tuple[Path, ...], as_json: bool, **overrides: object) -> None:
    """Give the agent's verdicts on recordings.

    Each file is a fresh stream, and is judged as a whole: it must be verified for most of the
    time, never be rejected, and show nobody else. Exits 0 if every file passes, and otherwise 1.

    \b
    Examples:
      gazeward verify ada later.asc
      gazeward verify ada monday.asc friday.asc --json
    """
    from gazeward_cli.config import current_config
    from gazeward_cli.rig import Rig
    from gazeward_cli.verifying.verdicts import verify_files

    config = current_config()
    rig = Rig.open(with_overrides(config.core, **overrides))
    sys.exit(0 if verify_files(rig, name, files, config.bridge, as_json=as_json) else 1)
