import click

from gazeward_cli.services import NAMES


@click.group("service")
def command() -> None:
    """Run gazeward at each login, as systemd user services.

    \b
    Examples:
      gazeward service install --bridge eyelink-own --lock-after 30
      gazeward service remove lock
    """


@command.command(context_settings={"allow_interspersed_args": False})
@click.argument("lock_command", metavar="[-- LOCK_COMMAND...]", nargs=-1)
@click.option(
    "--bridge",
    type=click.Choice(
        ["eyelink", "eyelink-own", "eyelink-listen", "eyelink-shared", "lsl", "none"]
    ),
    default="eyelink",
    show_default=True,
    help="eyelink needs route under [bridge.eyelink]; `bridge eyelink --help` explains the routes.",
)
@click.option("--agent/--no-agent", default=True, help="--no-agent: it runs on another computer.")
@click.option(
    "--lock-after",
    type=float,
    metavar="SECONDS",
    help="Lock the screen after this long without verifying whom [agent] names.",
)
@click.option("--any-user", is_flag=True, help="Whoever the agent verifies keeps it unlocked.")
@click.option("--start/--no-start", default=True, help="--no-start only writes the files.")
@click.option("--dry-run", is_flag=True, help="Print the units, and change nothing.")
@click.pass_context
def install(
    context: click.Context,
    lock_command: tuple[str, ...],
    bridge: str,
    agent: bool,
    lock_after: float | None,
    any_user: bool,
    start: bool,
    dry_run: bool,
) -> None:
    """Write, start and enable the services. Run it again after changing the configuration.

    LOCK_COMMAND is `loginctl lock-session` unless given. A host under [mqtt] adds a forwarder.

    \b
    Examples:
      gazeward service install --bridge eyelink-listen --no-agent
      gazeward service install --bridge eyelink-own --lock-after 30
      gazeward service install --bridge lsl --lock-after 60 -- swaylock
    """
    if lock_after is None and (lock_command or any_user):
        raise click.UsageError("A lock command and --any-user go with --lock-after SECONDS.")
    from gazeward_cli.config import current_config
    from gazeward_cli.services import manager
    from gazeward_cli.services.plan import plan
    from gazeward_cli.services.units import Launch

    texts = plan(
        current_config(),
        Launch.like_this_one(context.find_root().obj),
        bridge=bridge,
        agent=agent,
        lock_after_s=lock_after,
        lock_command=lock_command,
        any_user=any_user,
    )
    shown = (f"# {manager.unit_file(name)}\n{text}" for name, text in texts.items())
    for line in shown if dry_run else manager.install(texts, start=start):
        click.echo(line)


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
