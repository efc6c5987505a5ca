import sys

import click

from gazeward_cli.options import FILE, json_option, model_options


@click.command()
@click.argument("words", metavar="[NAME] FILE...", type=click.Path(readable=False), nargs=-1)
@click.option("--anyone", is_flag=True, help="In place of NAME: whichever enrolled person it is.")
@json_option
@model_options
def command(words: tuple[str, ...], anyone: bool, as_json: bool, **overrides: object) -> None:
    """Give the agent's verdicts on recordings.

    Each file is a fresh stream, and is judged as a whole: it must be verified for most of the
    time, never be rejected, and show nobody else. Exits 0 if every file passes, and otherwise 1.
    With --anyone, that holds for one enrolled person, who may differ from file to file.

    \b
    Examples:
      gazeward verify ada later.asc
      gazeward verify ada monday.asc friday.asc --json
      gazeward verify --anyone unlabelled/*.asc
    """
    if len(words) < (1 if anyone else 2):
        raise click.UsageError("Give NAME or --anyone, and at least one FILE.")
    name, given = (None, words) if anyone else (words[0], words[1:])
    files = [FILE(word, ctx=click.get_current_context()) for word in given]
    from gazeward_cli.config import current_config
    from gazeward_cli.rig import recogniser_of
    from gazeward_cli.verifying.verdicts import verify_files

    config = current_config()
    recogniser = recogniser_of(config, **overrides)
    sys.exit(0 if verify_files(recogniser, name, files, as_json=as_json) else 1)
