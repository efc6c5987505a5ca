"""Every call into SR Research's pylink."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from gazeward_bridge.geometry import PixelRange, pixel_range
from gazeward_protocol.errors import GazewardError, MissingExtraError

_REPLY_S = 0.5
_POLL_S = 0.001
_ASKS = 2  # one lost packet is no pulled cable
_CONNECT_AS_SLAVE = 2
_MACHINE_CLOCK = 1


class LinkError(GazewardError):
    """The link is not usable now, but may be later."""


class TrialMode(NamedTuple):
    """How the tracker records the present trial. None is for what it did not say."""

    rate_hz: float | None
    filter_level: int | None
    pixels: PixelRange | None


class LinkStatus(NamedTuple):
    """What the tracker tells anyone who asks. It does not say who its owner is."""

    asked_s: float
    has_owner: bool
    broadcasting: bool
    file_open: bool
    recording: bool
    calibrating: bool


class Link:
    """A connection to the tracker. Making one takes a UDP port.

    A `slave`, in pylink's word, gets its data from an experiment on this computer, the master.
    """

    def __init__(self, pylink: Any, address: str, *, slave: bool = False) -> None:
        self._pylink, self._address, self._slave = pylink, address, slave
        if slave:
            pylink.setClockBase(_MACHINE_CLOCK)
        try:
            # Never pylink.EyeLink(address): it throws out the owner and rewrites its settings.
            self._tracker = pylink.EyeLinkListener()
        except RuntimeError:
            raise GazewardError(
                "pylink cannot open a UDP port: 4000 to 4010 are in use, or this computer has no "
                "network. Close other EyeLink programs, or run the bridge on a second computer."
            ) from None
        if self._tracker.setAddress(address):
            raise GazewardError(f"'{address}' is not an IPv4 address; correct [bridge.eyelink]")

    def status(self) -> LinkStatus:
        """Asking for the time makes the tracker send its status, connected or not."""
        for _ in range(_ASKS):
            asked_s = time.monotonic()
            with suppress(RuntimeError):
                self._tracker.requestTime()
                if _awaited(self._tracker.readTime):
                    break
        else:
            raise LinkError(
                f"No tracker answers at {self._address}. Start the Host PC's software, check the "
                "cable and this computer's address on that network, or set address under "
                "[bridge.eyelink]."
            )
        pylink, info, screen = self._pylink, self._tracker.getTrackerInfo(), None
        with suppress(RuntimeError):  # how pylink reports a screen that it does not know
            screen = self._tracker.getTrackerMode()
        targets = (pylink.EL_CALIBRATE_MODE, pylink.EL_VALIDATE_MODE, pylink.EL_DRIFT_CORR_MODE)
        return LinkStatus(
            asked_s,
            has_owner=bool(info.getLinkFlags() & (pylink.LINK_CONNECTED | pylink.LINK_BROADCAST)),
            broadcasting=bool(info.getLinkFlags() & pylink.LINK_BROADCAST),
            file_open=bool(info.getTrackerDataOutputState() & pylink.DFILE_IS_OPEN),
            recording=screen == pylink.EL_RECORD_MODE,
            calibrating=screen in targets,
        )

    def open_as_owner(self) -> None:
        """Displaces any owner: pylink takes an argument for a busy test, but ignores it."""
        self._tracker.open(self._address)

    def open_as_listener(self) -> None:
        self._tracker.quietMode(0)
        if self._tracker.broadcastOpen():
            raise RuntimeError("it refused to broadcast")
        self._receive_quietly()

    def open_as_slave(self) -> None:
        """Raises RuntimeError where there is no master."""
        self._tracker.open(self._address, 0, _CONNECT_AS_SLAVE)
        self._receive_quietly()

    def close(self) -> None:
        if self.is_connected():
            self._tracker.close()

    def start_samples(self) -> None:
        """Over the link, and to no file. startRecording would lock the Host PC's record screen."""
        if code := self._tracker.startData(self._pylink.RECORD_LINK_SAMPLES, 0):
            raise RuntimeError(f"recording did not start, code {code}")

    def stop_samples(self) -> None:
        self._tracker.stopData()

    def show_setup(self) -> None:
        self._tracker.startSetup()

    def is_connected(self) -> bool:
        """False also after 20 s without a packet, until the next one. A slave's code is -1."""
        return bool(self._tracker.isConnected())

    def is_recording(self) -> bool:
        """Like `is_idle` and `is_in_setup`, by the last packet: it outlives a pulled cable."""
        return bool(self._tracker.getCurrentMode() & self._pylink.IN_RECORD_MODE)

    def is_idle(self) -> bool:
        return bool(self._tracker.getCurrentMode() & self._pylink.IN_IDLE_MODE)

    def is_in_setup(self) -> bool:
        return bool(self._tracker.getCurrentMode() & self._pylink.IN_SETUP_MODE)

    def queued(self) -> Iterator[Any]:
        """Each waiting sample in turn, and None where the queue says that it lost data."""
        while kind := self._tracker.getNextData():
            if kind == self._pylink.SAMPLE_TYPE:
                yield self._tracker.getFloatData()
            elif kind == self._pylink.LOSTDATAEVENT:
                yield None

    def discard_queued(self) -> None:
        while self._tracker.getNextData():
            pass

    def mode(self) -> TrialMode:
        """Meaningful once a sample of the trial has been read."""
        _, rate_hz, _, _, level = self._tracker.getModeData()
        reply = ""
        if not self._slave:  # whose request would replace one that the experiment is waiting on
            with suppress(RuntimeError):
                self._tracker.readRequest("screen_pixel_coords")
                reply = _awaited(self._tracker.readReply) or ""
        return TrialMode(
            float(rate_hz) if rate_hz > 0 else None,
            level if level in (0, 1, 2) else None,
            pixel_range([float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", reply)]),
        )

    def _receive_quietly(self) -> None:
        self._tracker.quietMode(1)  # no command can leave
        self._tracker.resetData()
        self._tracker.dataSwitch(self._pylink.RECORD_LINK_SAMPLES | self._pylink.RECORD_LINK_EVENTS)


def _awaited(read: Any) -> Any:
    deadline_s = time.monotonic() + _REPLY_S
    while not (reply := read()) and time.monotonic() < deadline_s:
        time.sleep(_POLL_S)
    return reply


def import_pylink() -> Any:
    try:
        import pylink
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "pylink":
            raise MissingExtraError("eyelink") from None
        raise GazewardError(
            f"pylink is installed, but cannot load: {error}. Install sr-research-pylink again, "
            "with this Python's pip."
        ) from None
    if not hasattr(pylink, "EyeLinkListener"):
        raise GazewardError(
            "The installed 'pylink' is not SR Research's. Uninstall pylink or pylink-square, "
            "then run pip install sr-research-pylink"
        )
    return pylink
