"""The Recogniser and the screen that a configuration describes."""

from functools import partial

from gazeward_agent.enrolment.dots import ToDegrees
from gazeward_agent.recogniser import Recogniser
from gazeward_bridge.files import read_blocks
from gazeward_bridge.geometry import from_fractions
from gazeward_cli.config import Config
from gazeward_cli.options import with_overrides


def recogniser_of(config: Config, **overrides: object) -> Recogniser:
    read = partial(read_blocks, settings=config.bridge)
    return Recogniser(with_overrides(config.core, **overrides), read=read)


def screen_of(config: Config) -> ToDegrees | None:
    screen = config.bridge.screen
    measured = screen.width_mm and screen.height_mm and screen.distance_mm
    return from_fractions(screen) if measured else None
