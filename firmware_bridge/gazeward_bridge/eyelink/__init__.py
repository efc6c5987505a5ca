"""Live samples from an EyeLink, by listening beside an experiment or by owning the tracker."""

import logging
import time
from collections.abc import Generator, Iterator

from gazeward_bridge.eyelink.assembly import Assembler
from gazeward_bridge.eyelink.link import Link, LinkError, NoOwnerError
from gazeward_bridge.geometry import require_measured
from gazeward_bridge.notices import Notices
from gazeward_bridge.settings import BridgeSettings, ScreenSettings
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)

_DRAIN_EVERY_S = 0.05
_RETRY_S = 0.5
_SILENCE_S = 2.0
_STALE_S = 2.0
_REPORT_EVERY_S = 10.0

LINK_SAMPLES_OFF = (
    "The tracker is recording, but sends no gaze samples over the link. The experiment must pass "
    "1 as startRecording's third argument, with GAZE in link_sample_data."
)


def eyelink_blocks(
    settings: BridgeSettings, *, own: bool = False, wait: bool = False
) -> Generator[SampleBlock, None, None]:
    """Endless; close it to let go of the tracker. Each connection is a new stream.

    A missing or busy tracker is an error at the start, unless `wait`, and is waited out later.
    """
    require_measured(settings.screen)
    link, notices = Link(settings.eyelink.address), Notices(log)
    while True:
        try:
            with link.owning() if own else link.listening():
                wait = True
                notices.say("Recording." if own else "Listening beside the experiment.")
                yield from _connected(link, settings.screen, own, notices)
            notices.say("The connection to the tracker ended.")
        except NoOwnerError as error:
            wait = True
            notices.say(f"{error} Waiting.")
        except (LinkError, RuntimeError) as error:
            if isinstance(error, RuntimeError):  # all that pylink ever raises
                error = LinkError(f"The link failed ({error}). Check the cable and the Host PC.")
            if not wait:
                raise error from None
            notices.say(f"{error} Waiting.")
        time.sleep(_RETRY_S)


def _connected(
    link: Link, screen: ScreenSettings, own: bool, notices: Notices
) -> Iterator[SampleBlock]:
    assembler = Assembler(screen, link.mode)
    drained_s = heard_s = time.monotonic()
    reported, report_s = 0, drained_s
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
        if heard:
            notices.say("Receiving samples.")
            heard_s = now_s
        elif not link.is_recording():
            heard_s = now_s
            if own and link.is_idle():  # the operator is back from recalibrating
                link.start_recording()
        elif now_s - heard_s > _SILENCE_S:
            notices.say(LINK_SAMPLES_OFF)
        time.sleep(_DRAIN_EVERY_S)


def _drain(link: Link, assembler: Assembler) -> bool:
    heard = False
    for sample in link.queued():
        if sample is None:
            assembler.note_loss()
        else:
            heard |= assembler.add(sample)
    return heard
