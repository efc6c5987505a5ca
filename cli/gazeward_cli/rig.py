"""What a configuration means for this rig: its recogniser, and its way to the tracker."""

from contextlib import suppress
from functools import partial

from gazeward_agent.recogniser import CoreRecogniser
from gazeward_bridge.eyelink import checked_route
from gazeward_bridge.files import read_blocks
from gazeward_cli.config import Config
from gazeward_protocol.errors import GazewardError


def recogniser_of(config: Config) -> CoreRecogniser:
    read = partial(read_blocks, settings=config.bridge)
    return CoreRecogniser(config.core, read=read)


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
