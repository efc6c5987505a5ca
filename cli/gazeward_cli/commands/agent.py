from pathlib import Path

import click

from gazeward_cli.options import model_options, with_overrides


@click.command()
@click.option("--user", metavar="NAME", help="Whom to verify; `gazeward expect` changes it.")
@click.option("--anyone", is_flag=True, help="Verify whichever enrolled person is there.")
@click.option("--allow-replay", is_flag=True, help="Verify replayed and simulated gaze, for tests.")
@click.option(
    "--window",
    "window_s",
    type=click.IntRange(10, 120),
    metavar="SECONDS",
    help="The gaze behind each score (default 60).",
)
@model_options
def command(
    user: str | None,
    anyone: bool,
    allow_replay: bool,
    window_s: int | None,
    model: Path | None,
    matcher: str | None,
    fusion: str | None,
) -> None:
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
    from gazeward_agent.daemon.settings import AgentSettings
    from gazeward_cli.config import current_config
    from gazeward_protocol.home import Home

    config = current_config()
    given = anyone or user is not None
    run(
        Home.locate(),
        with_overrides(config.core, model=model, matcher=matcher, fusion=fusion, window_s=window_s),
        AgentSettings(
            user=user if given else config.agent.user,
            anyone=anyone if given else config.agent.anyone,
            allow_replay=allow_replay or config.agent.allow_replay,
        ),
        samples=config.endpoints.samples,
        events=config.endpoints.events,
        must_be_enrolled=given,
    )
