import click

from gazeward_cli.options import given_times, lock_options
from gazeward_cli.services import NAMES

_BRIDGES = "eyelink", "eyelink-own", "eyelink-listen", "eyelink-shared", "lsl", "none"


@click.group("service")
def command() -> None:
    """Run gazeward at each login, as systemd user services.

    \b
    Examples:
      gazeward service install --bridge eyelink-own --lock
      gazeward service remove lock
    """


@command.command(context_settings={"allow_interspersed_args": False})
@click.argument("lock_command", metavar="[-- LOCK_COMMAND...]", nargs=-1)
@click.option(
    "--bridge",
    type=click.Choice(_BRIDGES),
    default="eyelink",
    show_default=True,
    help="eyelink needs route under [bridge.eyelink]; `bridge eyelink --help` explains the routes.",
)
@click.option("--headless", is_flag=True, help="Run the bridge whoever has this computer's screen.")
@click.option("--agent/--no-agent", default=True, help="--no-agent: it runs on another computer.")
@click.option("--lock", is_flag=True, help="Lock the screen unless whom [agent] names is verified.")
@click.option(
    "--lock-after", type=float, metavar="SECONDS", help="One time for each cause but a stranger."
)
@lock_options
@click.option("--any-user", is_flag=True, help="Whoever the agent verifies keeps it unlocked.")
@click.option("--start/--no-start", default=True, help="--no-start only writes the files.")
@click.option("--dry-run", is_flag=True, help="Print the units, and change nothing.")
def install(
    lock_command: tuple[str, ...],
    bridge: str,
    headless: bool,
    agent: bool,
    lock: bool,
    lock_after: float | None,
    trust_unlock: bool,
    any_user: bool,
    start: bool,
    dry_run: bool,
    **times: float | None,
) -> None:
    """Write, start and enable the services. Run it again after changing the configuration.

    LOCK_COMMAND is `loginctl lock-session` unless given. A host under [mqtt] adds a forwarder.

    \b
    Examples:
      gazeward service install --bridge eyelink-listen --no-agent
      gazeward service install --bridge eyelink-own --lock
      gazeward service install --lock --offline-after 300 --trust-unlock
      gazeward service install --bridge lsl --lock -- swaylock
    """
    own_s, lock = given_times(times), lock or lock_after is not None
    if not lock and (lock_command or any_user or trust_unlock or own_s):
        raise click.UsageError("A lock command and the lock's options go with --lock.")
    from gazeward_cli.config import current_config
    from gazeward_cli.services import manager, plan

    config, texts = current_config(), {}  # in the order of starting
    if bridge != "none":
        texts["bridge"] = plan.bridge_unit(config, bridge, headless=headless)
    if agent:
        texts["agent"] = plan.agent_unit(config)
    if config.mqtt.host:
        texts["mqtt"] = plan.mqtt_unit(config)
    if lock:
        flags = {"trust_unlock": trust_unlock, "any_user": any_user, "agent_is_here": agent}
        texts["lock"] = plan.lock_unit(config, lock_command, lock_after, own_s, **flags)
    if not texts:
        raise click.UsageError("That leaves nothing to install: ask for a bridge, agent or lock.")
    shown = (f"# {manager.unit_file(name)}\n{text}" for name, text in texts.items())
    for line in shown if dry_run else manager.install(texts, start=start):
        click.echo(line)


@command.command("at-desk", hidden=True, context_settings={"allow_interspersed_args": False})
@click.argument("arguments", nargs=-1, required=True)
@click.option("--or-away", is_flag=True, help="Also while the user is not logged in here at all.")
@click.pass_context
def gated(context: click.Context, arguments: tuple[str, ...], or_away: bool) -> None:
    """For a unit: run a gazeward command only while its user has this computer's screen."""
    from gazeward_cli.watching.desktop import at_desk

    root = context.find_root()
    config = ["--config", str(root.obj)] if root.obj else []
    with at_desk(or_away=or_away):
        root.command.main([*config, *arguments], root.info_name)


@command.command(hidden=True, context_settings={"allow_interspersed_args": False})
@click.argument("lock_command", nargs=-1, required=True)
def failed(lock_command: tuple[str, ...]) -> None:
    """For the lock's unit: lock the screen, since the watcher has failed."""
    from gazeward_cli.watching.lock.screen_lock import lock_after_failure
    from gazeward_protocol.home import Home

    lock_after_failure(Home.locate(), lock_command)


@command.command()
@click.argument("names", type=click.Choice(NAMES), nargs=-1)
def remove(names: tuple[str, ...]) -> None:
    """Stop and remove these services, or all. Enrolments and the configuration stay.

    \b
    Examples:
      gazeward service remove
      gazeward service remove lock
    """
    from gazeward_cli.services import manager

    for line in manager.remove(names or NAMES):
        click.echo(line)
