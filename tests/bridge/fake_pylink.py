"""Stands in for pylink and the tracker behind it, on a clock that runs only in sleep().

Its quirks are those of pylink 2.2.596.0. test_pylink_contract.py holds its public names and
signatures to the real package's.
"""

import itertools
from collections import deque
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from bridge.rig import pixels

CONSTANTS = {
    "SAMPLE_TYPE": 200,
    "LOSTDATAEVENT": 0x3F,
    "STARTFIX": 7,
    "RECORD_LINK_SAMPLES": 4,
    "RECORD_LINK_EVENTS": 8,
    "LINK_CONNECTED": 0x10,
    "LINK_BROADCAST": 0x20,
    "IN_IDLE_MODE": 1,
    "IN_SETUP_MODE": 2,
    "IN_RECORD_MODE": 4,
    "IN_TARGET_MODE": 8,
    "IN_DISCONNECT_MODE": 0x4000,
    "EL_IDLE_MODE": 1,
    "EL_SETUP_MENU_MODE": 3,
    "EL_CALIBRATE_MODE": 11,
    "EL_VALIDATE_MODE": 12,
    "EL_DRIFT_CORR_MODE": 13,
    "EL_RECORD_MODE": 14,
    "DFILE_IS_OPEN": 0x80,
    "MISSING_DATA": -32768,
    "SAMPLE_LEFT": 0x8000,
    "SAMPLE_RIGHT": 0x4000,
    "SAMPLE_GAZEXY": 0x0400,
}
C = SimpleNamespace(**CONSTANTS)
CALIBRATING = C.IN_SETUP_MODE | C.IN_TARGET_MODE
SCREENS = {
    C.IN_IDLE_MODE: C.EL_IDLE_MODE,
    C.IN_SETUP_MODE: C.EL_SETUP_MENU_MODE,
    C.IN_RECORD_MODE: C.EL_RECORD_MODE,
    CALIBRATING: C.EL_CALIBRATE_MODE,
}
QUEUE_ITEMS = 4000  # the real queue is far longer, and overflows in the same way
TIMEOUT_S = 20.0
NO_REPLY = 1000
OWNER, LISTENER, SLAVE = 1, 2, -1  # as isConnected() tells them apart


@dataclass
class SampleData:
    gaze: tuple

    def getGaze(self):
        return self.gaze


@dataclass
class Sample:
    time: float
    flags: int
    eyes: dict

    def getTime(self):
        return self.time

    def getFlags(self):
        return self.flags

    def getLeftEye(self):
        return self.eyes.get("L")

    def getRightEye(self):
        return self.eyes.get("R")


@dataclass
class ILinkData:
    flags: int = 0
    output: int = 0

    def getLinkFlags(self):
        return self.flags

    def getTrackerDataOutputState(self):
        return self.output


class Host:
    """The tracker. Its script is a generator that changes it and yields seconds to let pass.

    `owner` is None, "bridge", or "experiment". The tracker keeps an owner that has died.
    """

    def __init__(self, *, owner="experiment", mode=C.IN_IDLE_MODE):
        self.on, self.ports_free, self.owner, self.mode = True, True, owner, mode
        self.link_samples, self.adds_half_ms = True, True
        self.coords = "0.00,0.00,1679.00,1049.00"
        self.rate_hz, self.link_filter = 1000, 1
        self.broadcasting = self.file_open = self.locked = False
        self.port_holder = None  # who on the bridge's computer has UDP port 4000
        self.owner_is_here = owner == "bridge"  # whether the tracker sends to that port
        self.master = None  # stands for a connection that an experiment here shares
        self.client = None  # pylink in the bridge's process
        self.sent, self.harm = [], []  # all that the bridge sent, and what that cost an experiment
        self.lose_requests = 0
        self.now_s = self._due_s = 0.0
        self.script = iter(())

    def module(self):
        return SimpleNamespace(
            EyeLinkListener=lambda: EyeLinkListener(self),
            setClockBase=lambda base: None,
            **CONSTANTS,
        )

    def port(self):
        """Stands in for gazeward_bridge.eyelink.port."""

        def is_abandoned(address):
            sends_here = self.owner and (self.owner_is_here or self.broadcasting)
            return bool(self.on and sends_here and not self.port_holder)

        return SimpleNamespace(is_taken=lambda: bool(self.port_holder), is_abandoned=is_abandoned)

    def monotonic(self):
        return self.now_s

    def sleep(self, seconds):
        """When the script is over, the user presses Ctrl-C."""
        self.now_s += seconds
        while self._due_s <= self.now_s:
            step_s = next(self.script, None)
            if step_s is None:
                raise KeyboardInterrupt
            self._due_s += step_s
        self._report()

    def connect(self, *, here=False, shares=False, file_open=False):
        """An experiment starts, on the bridge's computer or another, and displaces any owner."""
        if here and self.port_holder:
            self.harm.append("the experiment's port was taken")
        self._drop_clients()
        self.owner, self.owner_is_here, self.file_open = "experiment", here, file_open
        self.port_holder = "experiment" if here else self.port_holder
        self.master = object() if shares else None

    def disconnect(self):
        """The experiment closes its link and exits."""
        self._drop_clients()
        self.crash()
        self.owner, self.owner_is_here, self.file_open = None, False, False

    def crash(self):
        """The experiment dies, and the tracker is not told."""
        self.master = None
        self.port_holder = None if self.port_holder == "experiment" else self.port_holder

    def kill_bridge(self):
        """Nothing that the bridge does from now on reaches the tracker."""
        self.client._host, self.client, self.port_holder = Host(), None, None
        raise KeyboardInterrupt

    def restart(self):
        self.owner, self.broadcasting, self.mode = None, False, C.IN_IDLE_MODE

    def press_escape(self):
        if not self.locked:
            self.mode = C.IN_IDLE_MODE

    def _drop_clients(self):
        if self.on and self.client and self.client._role != SLAVE:
            self.client._role = 0
        self.broadcasting, self.mode = False, C.IN_IDLE_MODE

    def _reaches_client(self):
        if not (self.on and self.client):
            return False
        if self.client._role == SLAVE:
            return self.client._master is self.master
        return self.owner == "bridge" or self.broadcasting

    def _report(self):
        if self._reaches_client():
            self.client._hear()

    def trial(self, recording, *, drop=range(0), announce=True, gaze=True):
        """Record these samples, leaving out those in `drop`, as a lost packet would."""
        stream, ours = recording.stream, self.owner == "bridge"
        self.rate_hz = self.rate_hz and stream.rate_hz
        self.mode = self.mode if ours else C.IN_RECORD_MODE
        flags = C.SAMPLE_LEFT * ("L" in stream.eyes) | C.SAMPLE_RIGHT * ("R" in stream.eyes)
        positions = np.nan_to_num(pixels(recording.gaze_deg), nan=C.MISSING_DATA).tolist()
        for index, time_ms, position in zip(itertools.count(), recording.time_ms, positions):
            eyes = {
                eye: SampleData(tuple(xy)) for eye, xy in zip(stream.eyes, position, strict=True)
            }
            sample = Sample(
                (time_ms if self.adds_half_ms else time_ms // 1) % 2**32,
                flags | C.SAMPLE_GAZEXY * gaze | 2 * bool(time_ms % 1),
                eyes,
            )
            if index not in drop:
                self._send(C.SAMPLE_TYPE, sample)
            elif announce and index == drop[0]:
                self._send(C.LOSTDATAEVENT, None)
            if index % 97 == 0:
                self._send(C.STARTFIX, None)
            yield 1 / stream.rate_hz
        self.mode = self.mode if ours else C.IN_IDLE_MODE

    def _send(self, kind, item):
        if self._reaches_client() and self.link_samples and self.mode == C.IN_RECORD_MODE:
            self.client._hear()
            queue = self.client._queue
            queue.append((kind, item))
            if len(queue) > QUEUE_ITEMS:
                queue.popleft()
                queue[0] = (C.LOSTDATAEVENT, None)


class EyeLinkListener:
    """It knows only what the last packet said."""

    def __init__(self, host):
        if not host.ports_free:
            raise RuntimeError("eyelink_core initialization failed ")
        host.client, host.port_holder = self, host.port_holder or "bridge"
        self._host, self._role, self._master, self._quiet = host, 0, None, 0
        self._queue, self._item, self._switched = deque(), None, 0
        self._heard_s, self._mode, self._info = host.now_s, None, ILinkData()
        self._time, self._reply = 0, ""

    def _hear(self):
        host = self._host
        flags = C.LINK_CONNECTED * bool(host.owner) | C.LINK_BROADCAST * host.broadcasting
        self._heard_s, self._mode = host.now_s, host.mode
        self._info = ILinkData(flags, C.DFILE_IS_OPEN * host.file_open)

    def _send(self, name, mode=None):
        """The tracker obeys only its owner."""
        host = self._host
        if not self.isConnected():
            raise RuntimeError("Link terminated or tracker not connected")
        host.sent.append(name)
        if not (host.on and host.owner == "bridge"):
            return NO_REPLY
        host.mode = mode or host.mode
        self._hear()
        return 0

    def setAddress(self, address):
        return 0 if address.count(".") == 3 else -1

    def quietMode(self, mode):
        self._quiet = mode

    def requestTime(self):
        host = self._host
        answered = host.on and self._quiet < 2 and self._role != SLAVE and not host.lose_requests
        host.lose_requests = max(host.lose_requests - 1, 0)
        self._time = 1234 * answered
        if answered:
            self._hear()

    def readTime(self):
        return self._time

    def getTrackerInfo(self):
        return self._info

    def getTrackerMode(self):
        if self._mode not in SCREENS:
            raise RuntimeError("EyeLink not initialized")
        return SCREENS[self._mode]

    def broadcastOpen(self):
        self.close()
        self._role, self._host.broadcasting = LISTENER, True
        self._hear()
        return 0

    def open(self, address, busytest=0, connect_mode=0):
        """The busy test is ignored."""
        host = self._host
        if connect_mode == 2:
            if not host.master:
                host.port_holder = None if host.port_holder == "bridge" else host.port_holder
                raise RuntimeError("Could not connect to master. ")
            self._role, self._master = SLAVE, host.master
            return
        self.close()
        if not host.on:
            raise RuntimeError(f"Could not connect to tracker at {address}")
        if host.owner == "experiment":
            host.harm.append("the experiment was thrown out")
        host.sent.append("open")
        host.owner, host.owner_is_here, self._role = "bridge", True, OWNER
        self._hear()

    def close(self):
        if self.isConnected() > 0 and self._send("close") == 0:
            self._host.owner, self._host.owner_is_here = None, False
        self._role = 0

    def isConnected(self):
        """A slave is never told that its master has gone."""
        timed_out = self._role != SLAVE and self._host.now_s - self._heard_s > TIMEOUT_S
        return 0 if timed_out else self._role

    def resetData(self):
        self._queue.clear()

    def dataSwitch(self, flags):
        self._switched = flags & C.RECORD_LINK_SAMPLES

    def startData(self, flags, lock):
        assert not flags & 3, "no file is open on the Host PC"
        self._host.locked = bool(lock)
        self.resetData()
        self.dataSwitch(flags)
        return self._send("startData", C.IN_RECORD_MODE)

    def stopData(self):
        self._switched = 0
        return self._send("stopData", C.IN_IDLE_MODE)

    def startSetup(self):
        return self._send("startSetup", C.IN_SETUP_MODE)

    def getCurrentMode(self):
        return self._mode or 0 if self.isConnected() else C.IN_DISCONNECT_MODE

    def getNextData(self):
        if not (self._switched and self._queue):
            return 0
        kind, self._item = self._queue.popleft()
        return kind

    def getFloatData(self):
        return self._item

    def getModeData(self):
        if not self._host.rate_hz:
            return (-1, *[C.MISSING_DATA] * 4)
        return (0, int(self._host.rate_hz), 1, 2, self._host.link_filter)

    def readRequest(self, name):
        if self._role == SLAVE:
            self._host.harm.append("the experiment's own request was replaced")
        answers = name == "screen_pixel_coords" and self._quiet < 2 and self._host.on
        self._reply = self._host.coords if answers else ""

    def readReply(self):
        return self._reply
