import sys
import unicodedata

import click
import msgspec

from gazeward_cli.options import json_option


@click.command()
@click.option("--user", metavar="NAME", help="Exit 0 only if it is this user who is verified.")
@json_option
def command(user: str | None, as_json: bool) -> None:
    """Show the state now, with its reason and remedy.

    Exits 0 if verified, and 1 in every other state, a missing agent included.

    \b
    Examples:
      gazeward status
      gazeward status --user ada > /dev/null && echo "Ada is here"
    """
    from gazeward_cli import event_text
    from gazeward_cli.config import current_config
    from gazeward_protocol import State, Subscriber

    with Subscriber(current_config().endpoints.events) as identity:
        event = identity.current()
    click.echo(msgspec.json.encode(event) if as_json else event_text.in_full(event))
    if event.user or event.anyone:
        from gazeward_cli.enrolment.users import ageing_notices

        for notice in ageing_notices(event.user):
            click.echo(notice, err=True)
    is_theirs = user is None or unicodedata.normalize("NFC", user) == event.user
    if event.user and not is_theirs:
        expects = f"The agent expects {event.user}, not {user!r}: see `gazeward expect`."
        verified = f"It is {event.user} who is verified, not {user!r}."
        click.echo(verified if event.anyone else expects, err=True)
    sys.exit(0 if event.state is State.VERIFIED and is_theirs else 1)
