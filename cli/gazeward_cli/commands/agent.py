from pathlib import Path

import click

from gazeward_cli.options import model_options, with_overrides


@click.command()
@click.option("--user", metavar="NAME", help="Whom to verify; `gazeward expect` changes it.")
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
    allow_replay: bool,
    window_s: int | None,
    model: Path | None,
    matcher: str | None,
    fusion: str | None,
) -> None:
    """Run the daemon: gaze in from a bridge, identity events out.

    \b
    Examples:
      gazeward agent --user ada
      gazeward agent --user ada --allow-replay --window 20
    """
    from gazeward_agent.daemon.service import run
    from gazeward_agent.daemon.settings import AgentSettings
    from gazeward_cli.config import current_config
    from gazeward_protocol.home import Home

    config = current_config()
    run(
        Home.locate(),
        with_overrides(config.core, model=model, matcher=matcher, fusion=fusion, window_s=window_s),
        AgentSettings(
            user=config.agent.user if user is None else user,
            allow_replay=allow_replay or config.agent.allow_replay,
        ),
        samples=config.endpoints.samples,
        events=config.endpoints.events,
        must_be_enrolled=user is not None,
    )
