"""What a configuration means for this rig: its Recogniser, and its way to the tracker."""

from contextlib import suppress
from functools import partial

from gazeward_agent.recogniser import Recogniser
from gazeward_bridge.eyelink import checked_route
from gazeward_bridge.files import read_blocks
from gazeward_cli.config import Config
from gazeward_cli.options import with_overrides
from gazeward_protocol.errors import GazewardError


def recogniser_of(config: Config, **overrides: object) -> Recogniser:
    read = partial(read_blocks, settings=config.bridge)
    return Recogniser(with_overrides(config.core, **overrides), read=read)


def has_route(config: Config) -> bool:
    """Whether `gazeward bridge eyelink` would start with no options."""
    with suppress(GazewardError):
        return bool(checked_route(config.bridge))
    return False


def bridge_advice(config: Config) -> str:
    """How to get live gaze under this configuration."""
    if has_route(config):
        return "Calibrate the tracker, then run `gazeward bridge eyelink` and leave it running."
    if config.bridge.screen.distance_mm:
        return (
            "Run `gazeward bridge lsl`, or start the experiment that publishes gaze. For an "
            "EyeLink, choose a route with `gazeward init`."
        )
    return "Run `gazeward init`, which asks for the screen's size, the tracker and the user."
