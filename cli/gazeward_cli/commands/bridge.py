"""`gazeward bridge`: where samples come from."""

from pathlib import Path
from typing import Any

import click

from gazeward_bridge.settings import RouteName
from gazeward_cli.options import FILE, NEW_FILE, Number

_speed = click.option(
    "--speed",
    type=Number(0.01, 1e6),
    default=1.0,
    show_default=True,
    metavar="X",
    help="Times faster than life. It slows to the agent's pace, so nothing is lost.",
)
_patience = click.option(
    "--patience",
    type=Number(0, 3600),
    default=10.0,
    show_default=True,
    metavar="S",
    help="Seconds to wait for an agent before playing to nobody.",
)
_seconds = click.option(
    "--seconds", type=Number(0.01, 1e9), metavar="S", help="Stop after this much gaze."
)


def _config() -> Any:
    from gazeward_cli.config import current_config  # here, so that --help is quick

    return current_config()


@click.group("bridge")
def command() -> None:
    """Publish gaze samples for the agent, or save them.

    \b
    Examples:
      gazeward bridge eyelink --own
      gazeward bridge replay session.asc
      gazeward bridge record today.csv.gz
    """


@command.command()
@click.option("--own", is_flag=True, help="No experiment uses the tracker: make it record.")
@click.option("--listen", is_flag=True, help="The experiment runs on another computer.")
@click.option("--shared", is_flag=True, help="The experiment runs here, with connect_mode=3.")
@click.option("--wait", is_flag=True, help="Wait for a missing or busy tracker.")
@click.option("--force", is_flag=True, help="With --own: throw out an owner that has crashed.")
def eyelink(own: bool, listen: bool, shared: bool, wait: bool, force: bool) -> None:
    """Publish an EyeLink's samples.

    Choose --own, --listen or --shared, here or as route under [bridge.eyelink].
    It needs the screen's size and distance under [bridge.screen] in the configuration.

    \b
    Examples:
      gazeward bridge eyelink --own
      gazeward bridge eyelink --listen --wait
    """
    from gazeward_bridge.eyelink import eyelink_blocks
    from gazeward_bridge.relay import publish_live

    flags: dict[RouteName, bool] = {"own": own, "listen": listen, "shared": shared}
    routes = [route for route, given in flags.items() if given]
    if len(routes) > 1:
        raise click.UsageError("Give only one of --own, --listen and --shared.")
    if force and (wait or not own):
        # Later, the tracker's owner may be a running experiment.
        raise click.UsageError("--force goes with --own, and never with --wait.")
    config = _config()
    blocks = eyelink_blocks(config.bridge, *routes, wait=wait, force=force)
    publish_live(blocks, config.endpoints.samples)


@command.command()
def lsl() -> None:
    """Publish a Lab Streaming Layer gaze stream.

    It takes the one stream of type Gaze on this computer, unless [bridge.lsl] says otherwise.

    \b
    Example:
      gazeward bridge lsl
    """
    from gazeward_bridge.lsl import lsl_blocks
    from gazeward_bridge.relay import publish_live

    config = _config()
    publish_live(lsl_blocks(config.bridge), config.endpoints.samples)


@command.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@_speed
@click.option("--join", is_flag=True, help="One stream with no gap, instead of one for each file.")
@_patience
def replay(files: tuple[Path, ...], speed: float, join: bool, patience: float) -> None:
    """Publish recordings. Only an agent with --allow-replay verifies them.

    \b
    Examples:
      gazeward bridge replay session.asc
      gazeward bridge replay owner.edf other.edf --join --speed 5
    """
    from gazeward_bridge.playback import replay as replayed
    from gazeward_bridge.relay import publish_played

    config = _config()
    blocks = replayed(files, config.bridge, join=join)
    publish_played(blocks, config.endpoints.samples, speed=speed, patience_s=patience)


@command.command()
@click.option("--person", type=click.IntRange(0), default=1, show_default=True, help="Who looks.")
@click.option("--take", type=click.IntRange(0), help="Repeat this sitting instead of a new one.")
@click.option(
    "--task", type=click.Choice(["reading", "dots"]), default="reading", show_default=True
)
@click.option(
    "--rate", "rate_hz", type=Number(250, 2000), default=1000.0, show_default=True, metavar="HZ"
)
@_seconds
@_speed
@_patience
@click.option("--out", type=NEW_FILE, help="Write a CSV file instead, by default of a minute.")
def simulate(
    seconds: float | None, speed: float, patience: float, out: Path | None, **who: Any
) -> None:
    """Publish a simulated person. Only an agent with --allow-replay verifies one.

    \b
    Examples:
      gazeward bridge simulate --person 1 --out one.csv
      gazeward enroll one one.csv
      gazeward bridge simulate --person 1
    """
    from gazeward_bridge.relay import publish_played
    from gazeward_bridge.simulator import simulate_blocks

    blocks = simulate_blocks(seconds=seconds or (60.0 if out else None), **who)
    if out:
        from gazeward_bridge.recorder import record

        record(blocks, out)
    else:
        publish_played(blocks, _config().endpoints.samples, speed=speed, patience_s=patience)


@command.command()
@click.argument("file", type=NEW_FILE)
@_seconds
def record(file: Path, seconds: float | None) -> None:
    """Save what a running bridge publishes, in a file that only you can read.

    FILE ends in .csv, .csv.gz or .csv.xz. Further streams go to NAME-2, NAME-3 and so on.

    \b
    Examples:
      gazeward bridge record today.csv.gz
      gazeward bridge record ada.csv --seconds 60
    """
    from gazeward_bridge.relay import save_published

    save_published(_config().endpoints.samples, file, seconds)
