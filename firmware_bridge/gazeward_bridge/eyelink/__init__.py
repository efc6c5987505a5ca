"""Live samples from an EyeLink, by owning the tracker or beside an experiment that does."""

import functools
import logging
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any

from gazeward_bridge.eyelink import routes
from gazeward_bridge.eyelink.assembly import BlockAssembler
from gazeward_bridge.eyelink.link import Link, LinkError, import_pylink
from gazeward_bridge.geometry import UnknownGeometryError, require_measured
from gazeward_bridge.native import SEND_EVERY_S, Notices
from gazeward_bridge.settings import BridgeSettings, RouteName, ScreenSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)

_RETRY_S = 0.5
_SILENCE_S = 2.0
_STALE_S = 2.0
_REPORT_EVERY_S = 10.0


class NoRouteError(GazewardError):
    """No route to the tracker has been chosen."""


def checked_route(settings: BridgeSettings, given: RouteName | None = None) -> RouteName:
    """The given route, or else the configured one, if the settings suffice for it."""
    screen, name = settings.screen, given or settings.eyelink.route
    require_measured(screen)
    if name is None:
        raise NoRouteError(
            "Choose how to reach the tracker, since the wrong route can cost an experiment its "
            "data. Set route under [bridge.eyelink] in the configuration to:\n"
            '  "own"     no experiment uses the tracker while the bridge runs\n'
            '  "listen"  the experiment runs on another computer\n'
            '  "shared"  the experiment runs on this computer, and opens it with connect_mode=3\n'
            "Or give --ROUTE to `bridge eyelink`, or --bridge eyelink-ROUTE to `service install`. "
            "docs/guide.md describes each, and how an experiment can feed gazeward itself."
        )
    if name == "shared" and not (screen.width_px and screen.height_px):
        raise UnknownGeometryError(
            "The shared route cannot ask the tracker for its pixel range: set width_px and "
            "height_px under [bridge.screen] to the experiment's."
        )
    return name


def eyelink_blocks(
    settings: BridgeSettings,
    route_name: RouteName | None = None,
    *,
    wait: bool = False,
    force: bool = False,
) -> Generator[SampleBlock, None, None]:
    """Yield the tracker's samples until it is closed. Each connection is a new stream.

    A missing or busy tracker is an error at the start, unless `wait`, and is waited out later.
    With `force`, the route "own" takes a busy tracker, once.
    """
    own = functools.partial(routes.OwnRoute, force=force)
    kinds: dict[str, Any] = {"own": own, "listen": routes.ListenRoute, "shared": routes.SharedRoute}
    route = kinds[checked_route(settings, route_name)](import_pylink(), settings.eyelink.address)
    notices = Notices(log)
    try:
        while True:
            try:
                link = route.connect()
                wait = True
                notices.say(route.greeting)
                yield from _connected(route, link, settings.screen, notices)
                notices.say("The connection to the tracker ended.")
            except (LinkError, RuntimeError) as error:
                if isinstance(error, RuntimeError):  # all that pylink ever raises
                    error = LinkError(f"The link failed ({error}). Check the cable and Host PC.")
                wait |= isinstance(error, routes.NoExperimentError)
                if not wait:
                    raise error from None
                notices.say(f"{error} Waiting.")
            time.sleep(_RETRY_S)
    finally:
        with suppress(RuntimeError):  # a dead link has nothing to hand back
            route.release()


def _connected(
    route: routes.Route, link: Link, screen: ScreenSettings, notices: Notices
) -> Iterator[SampleBlock]:
    assembler = BlockAssembler(screen, link.mode)
    drained_s = silent_from_s = time.monotonic()
    reported, report_s = 0, drained_s
    recording = True  # throughout the present silence
    while True:
        connected = link.is_connected()  # asked first, so that the last samples are drained too
        if time.monotonic() - drained_s > _STALE_S:
            # This process stood still. Old gaze, published now, would pass for fresh.
            for _ in link.queued():
                assembler.note_loss()
        heard = sum(map(assembler.add, link.queued())) > 0
        drained_s = now_s = time.monotonic()
        yield from assembler.take()
        if assembler.losses > reported and (now_s >= report_s or not connected):
            log.warning("The link lost data %d time(s).", assembler.losses - reported)
            reported, report_s = assembler.losses, now_s + _REPORT_EVERY_S
        if not connected:
            return
        recording &= link.is_recording()
        if heard:
            notices.say("Receiving samples.")
            silent_from_s, recording = now_s, True
        elif now_s - silent_from_s > _SILENCE_S:
            # The route comes first, because a pulled cable leaves `recording` as it was.
            if news := route.attend() or (route.no_samples if recording else None):
                notices.say(news)
            silent_from_s, recording = now_s, True
        time.sleep(SEND_EVERY_S)
