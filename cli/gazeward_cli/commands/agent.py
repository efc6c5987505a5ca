import click
from msgspec.structs import replace

from gazeward_cli.options import model_options
from gazeward_protocol.home import Home


@click.command()
@click.option("--user", metavar="NAME", help="Whom to verify; `gazeward expect` changes it.")
@click.option("--anyone", is_flag=True, help="Verify whichever enrolled person is there.")
@click.option("--allow-replay", is_flag=True, help="Verify replayed and simulated gaze, for tests.")
@click.option(
    "--window", "window_s", type=click.IntRange(10, 120), help="Seconds searched for a swap (60)."
)
@model_options
def command(user: str | None, anyone: bool, **overrides: object) -> None:
    """Run the daemon: gaze in from a bridge, identity events out.

    A choice made with `gazeward expect` outlasts a restart, and comes before the --user or
    --anyone that it replaced. Starting with a different one ends it.

    \b
    Examples:
      gazeward agent --user ada
      gazeward agent --anyone
      gazeward agent --user ada --allow-replay --window 20
    """
    if anyone and user is not None:
        raise click.UsageError("Give --user or --anyone, not both.")
    from gazeward_agent.daemon.service import run
    from gazeward_cli.config import current_config

    config, given = current_config(**overrides), anyone or user is not None
    agent = replace(config.agent, user=user, anyone=anyone) if given else config.agent
    samples, events = config.endpoints.samples, config.endpoints.events
    run(Home.locate(), config.core, agent, samples=samples, events=events, must_be_enrolled=given)
