import sys
import unicodedata

import click
import msgspec

from gazeward_cli.console import headline
from gazeward_cli.options import json_option
from gazeward_protocol import IdentityEvent, State
from gazeward_protocol.reasons import explain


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
    from gazeward_cli.config import current_config
    from gazeward_protocol import Subscriber

    with Subscriber(current_config().endpoints.events) as identity:
        event = identity.current()
    click.echo(msgspec.json.encode(event) if as_json else _in_full(event))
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


def _in_full(event: IdentityEvent) -> str:
    meaning, remedy = explain(event.reason)
    quality = event.quality
    rows = [("Reason", f"{meaning} ({event.reason})")]
    if remedy:
        rows.append(("Remedy", remedy))
    if event.anyone:
        rows.append(("Expects", "anyone enrolled"))
    if event.run_id:
        rows.append(("For", f"{max(event.time - event.state_since, 0):.0f} s"))
    if event.sitting:
        rows.append(("Sitting", repr(event.sitting)[1:-1]))  # a publisher chose part of it
    if event.score is not None:
        evidence = f"score {event.score:.1f} from {event.evidence_s:.1f} s of gaze"
        rows.append(("Confidence", f"{event.confidence:.3f} ({evidence})"))
    if quality.noise_deg is not None:
        signal = f"{quality.valid_share:.0%} valid, noise {quality.noise_deg:.3f} deg"
        rows.append(("Signal", f"{signal}, {quality.saccades_per_s:.1f} saccades a second"))
    return "\n".join([headline(event), *(f"  {name:<11}{text}" for name, text in rows)])
