"""The three ways to an EyeLink's samples: when each may connect, and what it leaves behind."""

import time
from typing import Any, Protocol

from gazeward_bridge.eyelink import port
from gazeward_bridge.eyelink.link import Link, LinkError, LinkStatus

RESTART_AFTER_S = 10.0  # for the operator to get from the record screen to the set-up screen
_FRESH_S = 0.05
_LOOKS = 10
_ABANDONED_FOR_S = 1.0  # after that, the owner may be an experiment that has just started

LINK_SAMPLES_OFF = (
    "The tracker is recording, but sends no gaze samples over the link. The experiment must pass "
    "1 as startRecording's third argument, with GAZE in link_sample_data."
)
BUSY = (
    "The tracker is in use, and taking it would end that recording. If the program that holds it "
    "has crashed, run `gazeward bridge eyelink --own --force` once."
)
PAUSED = (
    "The Host PC has left the record screen. Recording starts again once it has shown the "
    f"offline screen for {RESTART_AFTER_S:g} s."
)


class NoExperimentError(LinkError):
    """Usual between experiments, so it is always waited out."""


class Route(Protocol):
    greeting: str
    no_samples: str  # the likely cause when the tracker records and no gaze comes

    def connect(self) -> Link:
        """Raises LinkError, or pylink's RuntimeError, and can then be called again."""

    def attend(self) -> str | None:
        """Called every few seconds while no gaze comes. Raises as `connect` does, or has news."""

    def release(self) -> None:
        """Called once, at the end."""


class OwnRoute:
    """Holds the tracker and makes it record. No setting is changed.

    The Host PC keeps a session until it is closed or displaced, so "connected" may mean this
    process before its cable was pulled, a program that has died, or a running experiment.
    """

    greeting = "Recording."
    no_samples = (
        "The tracker is recording, but sends this bridge no gaze. Press Esc on the Host PC if the "
        "recording was started there, and check that link_sample_data has GAZE."
    )

    def __init__(self, pylink: Any, address: str, *, force: bool) -> None:
        abandoned = port.is_abandoned(address)  # before pylink takes the port
        self._abandoned_until_s = time.monotonic() + _ABANDONED_FOR_S if abandoned else None
        self._link = Link(pylink, address)
        self._force = force
        self._started = False  # whether the present recording is ours to stop
        self._intruded = False  # whether someone else has opened a file since we took the tracker
        self._found_setup = self._found_file = False
        self._idle_since_s: float | None = None

    def connect(self) -> Link:
        link, status = self._link, self._fresh_status()
        self._idle_since_s = None
        if status.has_owner and link.is_connected():
            self._give_way_to_a_file(status)
            link.discard_queued()  # the cable is back; opening again could displace a newcomer
            return link
        force, self._force = self._force, False
        if not (force or self._may_take(status)):
            raise LinkError(BUSY)
        link.open_as_owner()
        self._found_setup, self._found_file = link.is_in_setup(), status.file_open
        self._started = self._intruded = False
        if not status.calibrating:
            self._start()
        return link

    def attend(self) -> str | None:
        status = self._link.status()
        self._started = False
        if not status.has_owner:
            raise LinkError("The Host PC has dropped the connection.")
        self._give_way_to_a_file(status)
        if not self._link.is_idle():
            self._idle_since_s = None
        elif self._idle_since_s is None:
            self._idle_since_s = status.asked_s
        elif status.asked_s - self._idle_since_s >= RESTART_AFTER_S:
            self._start()
            return None
        return None if status.recording else PAUSED

    def release(self) -> None:
        if self._intruded:
            return
        try:
            if self._started and self._link.is_recording():
                self._link.stop_samples()
                if self._found_setup:
                    self._link.show_setup()
        finally:
            self._link.close()

    def _give_way_to_a_file(self, status: LinkStatus) -> None:
        """It is the operator's, or that of an experiment that connected while the cable was out."""
        self._intruded = status.file_open and not self._found_file
        if self._intruded:
            raise LinkError(BUSY)

    def _fresh_status(self) -> LinkStatus:
        """An experiment that connects between this look and our open is thrown out."""
        for _ in range(_LOOKS):
            status = self._link.status()
            if time.monotonic() - status.asked_s < _FRESH_S:
                return status
        raise LinkError("The tracker answers too slowly to tell that it is free; check the link.")

    def _may_take(self, status: LinkStatus) -> bool:
        if not status.has_owner:
            return not (status.recording or status.calibrating)  # someone works at the Host PC
        # A broadcast reaches the port whoever the owner is, and a file is an experiment's data.
        if status.broadcasting or status.file_open or self._abandoned_until_s is None:
            return False
        return time.monotonic() < self._abandoned_until_s

    def _start(self) -> None:
        self._started, self._idle_since_s = True, None
        self._link.start_samples()


class ListenRoute:
    """Receives what an experiment on another computer receives, and cannot command the tracker."""

    greeting = "Listening beside the experiment."
    no_samples = LINK_SAMPLES_OFF

    def __init__(self, pylink: Any, address: str) -> None:
        self._link = Link(pylink, address)

    def connect(self) -> Link:
        if self._experiments_status().broadcasting and self._link.is_connected():
            self._link.discard_queued()  # the cable is back; opening again sends a disconnect
        else:
            self._link.open_as_listener()
        return self._link

    def attend(self) -> None:
        self._experiments_status()

    def release(self) -> None:
        """No close(), which sends the disconnect message that SR tells listeners to withhold."""

    def _experiments_status(self) -> LinkStatus:
        status = self._link.status()
        if not status.has_owner:
            raise NoExperimentError(
                "The tracker is there, but no experiment is connected to it, so there is nothing "
                "to listen to. Start the experiment, or use --own."
            )
        return status


class SharedRoute:
    """SR's mode for one computer: the experiment's pylink passes on all that it receives."""

    greeting = "Sharing the experiment's connection."
    no_samples = (
        "The experiment is recording, but passes on no gaze. Check the tracker's cable, and that "
        "startRecording's third argument is 1, with GAZE in link_sample_data."
    )

    def __init__(self, pylink: Any, address: str) -> None:
        self._pylink, self._address = pylink, address
        self._link: Link | None = None

    def connect(self) -> Link:
        if not port.is_taken():  # pylink would take it, and leave the experiment another
            raise NoExperimentError("No experiment is using pylink on this computer.")
        self._link = self._link or Link(self._pylink, self._address, slave=True)
        try:
            self._link.open_as_slave()
        except RuntimeError:
            raise NoExperimentError(
                "No experiment is sharing its connection. To do so, it calls pylink.setClockBase(1)"
                " and then pylink.EyeLink(address, connect_mode=3)."
            ) from None
        return self._link

    def attend(self) -> None:
        """A slave is not told that its master has gone, and a master's close() waits for it."""
        self.release()
        self.connect()

    def release(self) -> None:
        if self._link:
            self._link.close()
