import sys

import click
import msgspec
from msgspec.structs import asdict

from gazeward_cli.options import json_option

_INDENT = "\n" + " " * 21


@click.command()
@click.option("--user", metavar="NAME", help="Whose enrolment to check; by default the agent's.")
@click.option(
    "--listen", type=click.IntRange(1, 600), default=3, help="Seconds to wait for samples (3)."
)
@click.option("--lock", is_flag=True, help="Have the running lock lock the screen, to prove it.")
@click.option("--task", is_flag=True, help="Watch 30 s of work: does the enrolment cover it?")
@json_option
def command(user: str | None, listen: int, lock: bool, task: bool, as_json: bool) -> None:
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
    from gazeward_cli.doctor.checkup import examine

    failed = False
    for check, found in examine(user, listen, prove_lock=lock, watch_task=task):
        failed |= found.result == "fail"
        body = f"{found.detail}\n-> {found.remedy}" if found.remedy else found.detail
        text = f"{found.result.replace('fail', 'FAIL'):<6}{check:<15}{body}".replace("\n", _INDENT)
        click.echo(msgspec.json.encode({"check": check} | asdict(found)) if as_json else text)
    sys.exit(1 if failed else 0)
