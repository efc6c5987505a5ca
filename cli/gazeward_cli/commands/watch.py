import math
from dataclasses import replace

import click

from gazeward_agent.lock.policy import GRACE_S, LockPolicy
from gazeward_cli.options import given_times, json_option, lock_options
from gazeward_protocol.events import State

UNVERIFIED = "unverified"


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("action", metavar="[-- COMMAND...]", nargs=-1)
@click.option("--user", metavar="NAME", help="Only this user counts as verified.")
@click.option(
    "--when",
    type=click.Choice([UNVERIFIED, *map(str, State)]),
    metavar="STATE",
    multiple=True,
    help=f"{UNVERIFIED} (the default), or any of {', '.join(State)}. May be repeated.",
)
@click.option(
    "--after", type=float, metavar="SECONDS", help="How long it must last before COMMAND runs."
)
@click.option(
    "--every", type=float, metavar="SECONDS", help="Repeat it; by default after 30 s, or --after."
)
@click.option("--once", is_flag=True, help="Run it once each time, and not again while it lasts.")
@lock_options
@click.option("--mqtt", is_flag=True, help="Forward the state to the broker under [mqtt].")
@json_option
def command(
    action: tuple[str, ...],
    user: str | None,
    when: tuple[str, ...],
    after: float | None,
    every: float | None,
    once: bool,
    trust_unlock: bool,
    mqtt: bool,
    as_json: bool,
    **times: float | None,
) -> None:
    """Follow the agent, and run a command when a state lasts.

    It prints each change, or with --json every event, until Ctrl-C. A missing agent is unverified.
    COMMAND runs with no shell, and finds the event in GAZEWARD_STATE, GAZEWARD_REASON,
    GAZEWARD_USER, GAZEWARD_SOURCE, GAZEWARD_LASTED_S and GAZEWARD_EVENT.

    Without --once or a named state, COMMAND is taken for the screen lock: each cause has its own
    time, a notification warns first, and it never runs while the screen is locked. Otherwise a
    named state sets it off at once, and `unverified` after 30 s.

    \b
    Examples:
      gazeward watch
      gazeward watch --json > session.jsonl
      gazeward watch --user ada -- loginctl lock-session
      gazeward watch --absent-after 15 --trust-unlock -- swaylock
      gazeward watch --when rejected --once -- notify-send "Somebody else"
      gazeward watch --mqtt
    """
    own_s = given_times(times)
    is_lock = bool(action) and not once and set(when) <= {UNVERIFIED}
    if (own_s or trust_unlock) and not is_lock:
        raise click.UsageError(
            "--trust-unlock and a time for each cause are for the screen lock: add -- COMMAND, "
            "and leave out --when and --once."
        )
    if not action and (when or once or (user, after, every) != (None, None, None)):
        raise click.UsageError("These options need a command to run: add -- COMMAND.")
    if once and every is not None:
        raise click.UsageError("Give --once or --every, not both.")
    from gazeward_cli.config import current_config
    from gazeward_cli.watching.follow import follow

    states = {State(word) for word in when if word != UNVERIFIED}
    if UNVERIFIED in when or not when:
        states |= set(State) - {State.VERIFIED}
    else:
        after = after or 0.0
    after = GRACE_S if after is None and not is_lock else after
    policy = LockPolicy.of(user, after, own_s, every, trust_unlock=trust_unlock)
    policy = replace(policy, every_s=math.inf) if once else policy
    config = current_config()
    follow(config, policy, None if is_lock else states, action, mqtt=mqtt, as_json=as_json)
