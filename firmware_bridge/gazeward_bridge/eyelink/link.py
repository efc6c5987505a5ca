"""Every call into SR Research's pylink."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from gazeward_bridge.geometry import PixelRange, pixel_range
from gazeward_protocol.errors import GazewardError, MissingExtraError

_REPLY_S = 0.5
_POLL_S = 0.002


class LinkError(GazewardError):
    """The link is not usable now, but may be later."""


class NoTrackerError(LinkError):
    def __init__(self, address: str) -> None:
        super().__init__(
            f"No tracker answers at {address}. Start the Host PC's software, check the cable and "
            "this computer's address on that network, or set address under [bridge.eyelink]."
        )


class NoOwnerError(LinkError):
    def __init__(self) -> None:
        super().__init__(
            "The tracker is there, but no experiment is connected to it, so there is nothing to "
            "listen to. Start the experiment, or use --own."
        )


class BusyError(LinkError):
    def __init__(self) -> None:
        super().__init__(
            "The tracker is in use, and taking it would end that recording. "
            "Leave out --own to listen instead."
        )


class PortInUseError(GazewardError):
    def __init__(self) -> None:
        super().__init__(
            "pylink cannot open a UDP port: 4000 to 4010 are in use, or this computer has no "
            "network. Close other EyeLink programs, or run the bridge on a second computer."
        )


class Mode(NamedTuple):
    """How the tracker records the present trial. None is for what it did not say."""

    rate_hz: float | None
    filter_level: int | None
    pixels: PixelRange | None


class Link:
    def __init__(self, address: str) -> None:
        self._pylink = _import_pylink()
        self._address = address
        try:
            # Never pylink.EyeLink(address): it throws out the owner and rewrites its settings.
            self._tracker = self._pylink.EyeLinkListener()
        except RuntimeError:
            raise PortInUseError from None
        if self._tracker.setAddress(address):
            raise GazewardError(f"'{address}' is not an IPv4 address; correct [bridge.eyelink]")

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Receive what the owner's experiment receives, without being able to disturb it."""
        tracker = self._tracker
        tracker.quietMode(0)
        if not self._has_owner():
            raise NoOwnerError
        if tracker.broadcastOpen():
            raise RuntimeError("it refused to broadcast")
        try:
            tracker.quietMode(1)
            tracker.resetData()
            tracker.dataSwitch(self._pylink.RECORD_LINK_SAMPLES | self._pylink.RECORD_LINK_EVENTS)
            yield
        finally:
            # Not close(), which sends the disconnect message that SR tells listeners to withhold.
            tracker.quietMode(2)

    @contextmanager
    def owning(self) -> Iterator[None]:
        """Take a free tracker. No setting is changed, and its screen is restored afterwards."""
        tracker = self._tracker
        if self._has_owner():
            raise BusyError
        tracker.open(self._address, 1)  # 1: fail, rather than displace an owner who just came
        try:
            found = tracker.getCurrentMode()
            if found & (self._pylink.IN_RECORD_MODE | self._pylink.IN_TARGET_MODE):
                raise BusyError  # someone is recording or calibrating at the Host PC
            try:
                self.start_recording()
                yield
            finally:
                if self.is_connected() and self.is_recording():
                    tracker.stopRecording()
                    if found & self._pylink.IN_SETUP_MODE:
                        tracker.startSetup()
        finally:
            if self.is_connected():
                tracker.close()

    def start_recording(self) -> None:
        """Samples over the link, and nothing to a file."""
        if code := self._tracker.startRecording(0, 0, 1, 0):
            raise RuntimeError(f"recording did not start, code {code}")

    def is_connected(self) -> bool:
        return bool(self._tracker.isConnected() > 0)

    def is_recording(self) -> bool:
        return bool(self._tracker.getCurrentMode() & self._pylink.IN_RECORD_MODE)

    def is_idle(self) -> bool:
        return bool(self._tracker.getCurrentMode() & self._pylink.IN_IDLE_MODE)

    def queued(self) -> Iterator[Any]:
        """Each waiting sample in turn, and None where the queue says that it lost data."""
        while kind := self._tracker.getNextData():
            if kind == self._pylink.SAMPLE_TYPE:
                yield self._tracker.getFloatData()
            elif kind == self._pylink.LOSTDATAEVENT:
                yield None

    def mode(self) -> Mode:
        """Meaningful once a sample of the trial has been read."""
        _, rate_hz, _, _, level = self._tracker.getModeData()
        reply = ""
        with suppress(RuntimeError):
            self._tracker.readRequest("screen_pixel_coords")
            reply = _awaited(self._tracker.readReply) or ""
        return Mode(
            float(rate_hz) if rate_hz > 0 else None,
            level if level in (0, 1, 2) else None,
            pixel_range([float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", reply)]),
        )

    def _has_owner(self) -> bool:
        """Asking for the time makes the tracker send its status, connected or not."""
        try:
            self._tracker.requestTime()
            answered = _awaited(self._tracker.readTime)
        except RuntimeError:
            answered = None
        if not answered:
            raise NoTrackerError(self._address)
        flags = self._tracker.getTrackerInfo().getLinkFlags()
        return bool(flags & (self._pylink.LINK_CONNECTED | self._pylink.LINK_BROADCAST))


def _awaited(read: Any) -> Any:
    deadline_s = time.monotonic() + _REPLY_S
    while not (reply := read()) and time.monotonic() < deadline_s:
        time.sleep(_POLL_S)
    return reply


def _import_pylink() -> Any:
    try:
        import pylink
    except ImportError:
        raise MissingExtraError("eyelink") from None
    if not hasattr(pylink, "EyeLinkListener"):
        raise GazewardError(
            "The installed 'pylink' is not SR Research's. Uninstall pylink or pylink-square, "
            "then run pip install sr-research-pylink"
        )
    return pylink
