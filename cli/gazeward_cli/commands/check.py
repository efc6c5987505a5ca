import shutil
import sys
from contextlib import nullcontext

import click
import msgspec

from gazeward_cli.console import CLEAR, dot, full_screen, write
from gazeward_cli.options import Number, json_option
from gazeward_protocol.checks import MAX_TIMEOUT_S, USUAL_TIMEOUT_S, CheckReason
from gazeward_protocol.errors import GazewardError

_NOT_MADE = (CheckReason.NO_AGENT, CheckReason.NOT_ENROLLED, CheckReason.BUSY)


@click.command()
@click.argument("name")
@click.option("--dots", is_flag=True, help="Show dots to follow, which no recording can pass.")
@click.option(
    "--timeout", type=Number(1, MAX_TIMEOUT_S), default=USUAL_TIMEOUT_S, help="In seconds (10)."
)
@click.option("--live-only", is_flag=True, help="Fail even if the agent allows replays.")
@json_option
def command(name: str, dots: bool, timeout: float, live_only: bool, as_json: bool) -> None:
    """Ask the agent for fresh proof that NAME is at the tracker.

    Only gaze from now on counts, so the person must read or look around. For --dots, make this
    window fill the tracked screen. Exits 0 if it passes, 1 if not, and 2 if no check could be made.

    \b
    Examples:
      gazeward check ada
      gazeward check ada --dots && release-record 1234
    """
    if dots and not sys.stderr.isatty():
        raise click.UsageError("--dots needs a terminal to draw on.")
    from gazeward_cli.config import current_config
    from gazeward_protocol import Subscriber

    def draw(x: float, y: float) -> None:
        write(CLEAR + dot(x, y, *shutil.get_terminal_size()))

    with (
        Subscriber(current_config().endpoints.events, live_only=live_only) as identity,
        full_screen() if dots else nullcontext(),
    ):
        result = identity.check(name, timeout, draw if dots else None)
    if as_json:
        click.echo(msgspec.json.encode(result))
    if result.reason in _NOT_MADE:
        raise GazewardError(str(result))
    if not as_json:
        click.echo(f"{'Passed' if result else 'Failed'} ({result.reason}). {result}")
    sys.exit(0 if result else 1)
