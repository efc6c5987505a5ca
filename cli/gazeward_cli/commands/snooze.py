import sys

import click

from gazeward_agent.lock.policy import MAX_SNOOZE_MINUTES
from gazeward_cli.options import Number


@click.command()
@click.argument("minutes", type=Number(0, MAX_SNOOZE_MINUTES), default=15)
def command(minutes: float) -> None:
    """Pause the screen lock for a while.

    MINUTES is 15 unless given, and 120 at most. Meanwhile not even a stranger locks the screen.
    Only somebody who is verified and then passes a check may ask, and the audit log names them;
    otherwise it exits 1. Anybody may end the pause, with 0.

    \b
    Examples:
      gazeward snooze
      gazeward snooze 45
      gazeward snooze 0
    """
    from gazeward_cli.config import current_config
    from gazeward_cli.watching.lock.files import begin_snooze, current_snooze
    from gazeward_protocol import State, Subscriber
    from gazeward_protocol.checks import USUAL_TIMEOUT_S
    from gazeward_protocol.home import Home
    from gazeward_protocol.reasons import explain

    home = Home.locate()
    if not minutes:
        if snooze := current_snooze(home):
            begin_snooze(home, snooze.user, 0.0)
        click.echo("The pause is over." if snooze else "The lock is not paused.")
        return
    with Subscriber(current_config().endpoints.events) as identity:
        event = identity.current()
        if event.state is not State.VERIFIED or event.user is None:
            click.echo(f"Not paused, since nobody is verified. {explain(event.reason)}", err=True)
            sys.exit(1)
        # `verified` outlasts a takeover by long enough to type this command.
        click.echo(f"Checking that this is {event.user}: keep reading or looking around.", err=True)
        result = identity.check(event.user, USUAL_TIMEOUT_S)
    if not result:
        click.echo(f"Not paused, since the check failed. {result}", err=True)
        sys.exit(1)
    begin_snooze(home, event.user, 60 * minutes)
    click.echo(f"{event.user}'s lock is paused for {minutes:g} min; `gazeward snooze 0` ends that.")
