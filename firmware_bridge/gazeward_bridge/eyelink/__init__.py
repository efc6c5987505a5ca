"""Live samples from an EyeLink, by owning the tracker or beside an experiment that does."""

import logging
import time
from collections.abc import Generator, Iterator
from contextlib import suppress

from gazeward_bridge.eyelink import routes
from gazeward_bridge.eyelink.assembly import Assembler
from gazeward_bridge.eyelink.errors import LinkError, NoExperimentError, NoRouteError
from gazeward_bridge.eyelink.link import Link, import_pylink
from gazeward_bridge.geometry import UnknownGeometryError, require_measured
from gazeward_bridge.native import SEND_EVERY_S, Notices
from gazeward_bridge.settings import BridgeSettings, RouteName, ScreenSettings
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)

_RETRY_S = 0.5
_SILENCE_S = 2.0
_STALE_S = 2.0
_REPORT_EVERY_S = 10.0


def checked_route(settings: BridgeSettings, given: RouteName | None = None) -> RouteName:
    """The given route, or else the configured one, if the settings suffice for it."""
    screen, name = settings.screen, given or settings.eyelink.route
    require_measured(screen)
    if name is None:
        raise NoRouteError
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
    """Endless; close it to let go of the tracker. Each connection is a new stream.

    A missing or busy tracker is an error at the start, unless `wait`, and is waited out later.
    With `force`, the route "own" takes a busy tracker, once.
    """
    route = _route(checked_route(settings, route_name), settings.eyelink.address, force)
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
                wait |= isinstance(error, NoExperimentError)
                if not wait:
                    raise error from None
                notices.say(f"{error} Waiting.")
            time.sleep(_RETRY_S)
    finally:
        with suppress(RuntimeError):  # a dead link has nothing to hand back
            route.release()


def _route(name: RouteName, address: str, force: bool) -> routes.Route:
    pylink = import_pylink()
    if name == "own":
        return routes.Own(pylink, address, force=force)
    return routes.Listen(pylink, address) if name == "listen" else routes.Shared(pylink, address)


def _connected(
    route: routes.Route, link: Link, screen: ScreenSettings, notices: Notices
) -> Iterator[SampleBlock]:
    assembler = Assembler(screen, link.mode)
    drained_s = silent_from_s = time.monotonic()
    reported, report_s = 0, drained_s
    recording = True  # throughout the present silence
    while True:
        connected = link.is_connected()  # asked first, so that the last samples are drained too
        if time.monotonic() - drained_s > _STALE_S:
            # This process stood still. Old gaze, published now, would pass for fresh.
            for _ in link.queued():
                assembler.note_loss()
        heard = _drain(link, assembler)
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


def _drain(link: Link, assembler: Assembler) -> bool:
    heard = False
    for sample in link.queued():
        if sample is None:
            assembler.note_loss()
        else:
            heard |= assembler.add(sample)
    return heard
