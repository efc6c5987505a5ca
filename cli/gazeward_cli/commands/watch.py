import contextlib

import click

from gazeward_cli.options import json_option


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Follow the agent until Ctrl-C: each change, or with --json every event.

    \b
    Examples:
      gazeward watch
      gazeward watch --json > session.jsonl
    """
    from gazeward_cli import event_text
    from gazeward_cli.config import current_config
    from gazeward_protocol import Subscriber

    shown = None
    endpoint = current_config().endpoints.events
    with contextlib.suppress(KeyboardInterrupt), Subscriber(endpoint, every_event=True) as events:
        for event in events:
            if as_json:
                click.echo(event_text.json_line(event))
            elif (event.user, event.state, event.reason) != shown:
                click.echo(event_text.one_line(event))
            shown = event.user, event.state, event.reason
