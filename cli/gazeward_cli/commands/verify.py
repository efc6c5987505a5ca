import sys

import click

from gazeward_cli.options import FILE, json_option, model_options


@click.command()
@click.argument("words", metavar="[NAME] FILE...", type=click.Path(readable=False), nargs=-1)
@click.option("--anyone", is_flag=True, help="In place of NAME: whichever enrolled person it is.")
@click.option("--summary", is_flag=True, help="One result a file, with the locks it would cause.")
@click.option("--trust-unlock", is_flag=True, help="With --summary: the lock has this option.")
@json_option
@model_options
def command(
    words: tuple[str, ...],
    anyone: bool,
    summary: bool,
    trust_unlock: bool,
    as_json: bool,
    **overrides: object,
) -> None:
    """Say whether recordings are a person's.

    Each file is judged as a whole. It is the same person's, or different in all or in part, or
    undecided. Exits 0 if every file is the same person's, and otherwise 1. With --anyone, that
    holds for one enrolled person, who may differ from file to file.

    It shows the agent's verdicts on the way. --summary shows instead when the default lock would
    have locked a desktop that starts open, and gets the password 5 s after each lock.

    \b
    Examples:
      gazeward verify ada later.asc
      gazeward verify ada monday.asc friday.asc --json
      gazeward verify ada sessions/*.asc --summary --trust-unlock
      gazeward verify --anyone unlabelled/*.asc
    """
    if len(words) < (1 if anyone else 2):
        raise click.UsageError("Give NAME or --anyone, and at least one FILE.")
    if trust_unlock and not summary:
        raise click.UsageError("--trust-unlock goes with --summary.")
    name, given = (None, words) if anyone else (words[0], words[1:])
    files = [FILE(word, ctx=click.get_current_context()) for word in given]
    from gazeward_cli.config import current_config
    from gazeward_cli.rig import recogniser_of
    from gazeward_cli.verifying import summarise_files, verify_files

    recogniser = recogniser_of(current_config(**overrides))
    if summary:
        same = summarise_files(recogniser, name, files, trust_unlock=trust_unlock, as_json=as_json)
    else:
        same = verify_files(recogniser, name, files, as_json=as_json)
    sys.exit(0 if same else 1)
