import sys

import click

from gazeward_cli.options import json_option


@click.command()
@click.option("--user", metavar="NAME", help="Whose enrolment to check; by default the agent's.")
@click.option(
    "--listen",
    type=click.IntRange(1, 600),
    default=3,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for samples.",
)
@click.option("--lock", is_flag=True, help="Have the running lock lock the screen, to prove it.")
@click.option("--task", is_flag=True, help="Watch 30 s of work: does the enrolment cover it?")
@json_option
@click.pass_context
def command(
    context: click.Context, user: str | None, listen: int, lock: bool, task: bool, as_json: bool
) -> None:
    """Check the set-up, and say how to mend each fault.

    It judges the tracker by the running bridge's samples, so without --lock it is safe during an
    experiment. Exits 1 if a check fails, and otherwise 0.

    \b
    Examples:
      gazeward doctor
      gazeward doctor --user ada --listen 20
      gazeward doctor --task
      gazeward doctor --lock
    """
    import msgspec

    from gazeward_cli.doctor.checkup import examine

    failed = False
    for finding in examine(context.find_root().obj, user, listen, prove_lock=lock, watch_task=task):
        click.echo(msgspec.json.encode(finding).decode() if as_json else str(finding))
        failed |= finding.result == "fail"
    sys.exit(1 if failed else 0)
