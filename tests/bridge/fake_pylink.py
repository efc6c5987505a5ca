"""Stands in for pylink and the tracker behind it, on a clock that runs only in sleep().

test_pylink_contract.py holds its public names and signatures to the real package's.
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
    "MISSING_DATA": -32768,
    "SAMPLE_LEFT": 0x8000,
    "SAMPLE_RIGHT": 0x4000,
    "SAMPLE_GAZEXY": 0x0400,
}
C = SimpleNamespace(**CONSTANTS)
QUEUE_ITEMS = 4000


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
    flags: int

    def getLinkFlags(self):
        return self.flags


class Host:
    """The tracker. Its script is a generator that changes it and yields seconds to let pass."""

    def __init__(self, *, owner="experiment", mode=C.IN_IDLE_MODE):
        self.on, self.ports_free, self.owner, self.mode = True, True, owner, mode
        self.link_samples, self.adds_half_ms = True, True
        self.coords = "0.00,0.00,1679.00,1049.00"
        self.rate_hz, self.link_filter = 1000, 1
        self.listening, self.commands, self.queue = False, [], deque()
        self.now_s = self._due_s = 0.0
        self.script = iter(())

    def module(self):
        return SimpleNamespace(EyeLinkListener=lambda: EyeLinkListener(self), **CONSTANTS)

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

    def disconnect(self):
        self.owner, self.listening, self.mode = None, False, C.IN_IDLE_MODE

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
        receiving = self.listening or self.owner == "bridge"
        if receiving and self.link_samples and self.mode == C.IN_RECORD_MODE:
            self.queue.append((kind, item))
            if len(self.queue) > QUEUE_ITEMS:
                self.queue.popleft()
                self.queue[0] = (C.LOSTDATAEVENT, None)


class EyeLinkListener:
    def __init__(self, host):
        if not host.ports_free:
            raise RuntimeError("eyelink_core initialization failed ")
        self._host, self._item, self._quiet, self._switched = host, None, 0, 0
        self._time, self._reply = 0, ""

    def _command(self, name, mode):
        assert self._host.owner == "bridge", f"{name} would disturb the experiment"
        self._host.commands.append(name)
        self._host.mode = mode

    def setAddress(self, address):
        return 0 if address.count(".") == 3 else -1

    def quietMode(self, mode):
        self._quiet = mode

    def requestTime(self):
        self._time = 1234 * (self._host.on and self._quiet < 2)

    def readTime(self):
        return self._time

    def getTrackerInfo(self):
        return ILinkData(C.LINK_CONNECTED * bool(self._host.owner))

    def broadcastOpen(self):
        self._host.listening = True
        return 0

    def open(self, address, busytest):
        if busytest and self._host.owner:
            raise RuntimeError(f"Could not connect to tracker at {address}")
        self._host.owner = "bridge"

    def close(self):
        self._command("close", self._host.mode)
        self._host.owner = None

    def isConnected(self):
        return 1 if self._host.owner == "bridge" else 2 * self._host.listening

    def resetData(self):
        self._host.queue.clear()

    def dataSwitch(self, flags):
        self._switched = flags & C.RECORD_LINK_SAMPLES

    def startRecording(self, file_samples, file_events, link_samples, link_events):
        assert not (file_samples or file_events), "no file is open on the Host PC"
        self._command("startRecording", C.IN_RECORD_MODE)
        self._switched = link_samples
        return 0

    def stopRecording(self):
        self._command("stopRecording", C.IN_IDLE_MODE)

    def startSetup(self):
        self._command("startSetup", C.IN_SETUP_MODE)

    def getCurrentMode(self):
        return self._host.mode

    def getNextData(self):
        if not (self._switched and self._host.queue):
            return 0
        kind, self._item = self._host.queue.popleft()
        return kind

    def getFloatData(self):
        return self._item

    def getModeData(self):
        if not self._host.rate_hz:
            return (-1, *[C.MISSING_DATA] * 4)
        return (0, int(self._host.rate_hz), 1, 2, self._host.link_filter)

    def readRequest(self, name):
        answers = name == "screen_pixel_coords" and self._quiet < 2
        self._reply = self._host.coords if answers else ""

    def readReply(self):
        return self._reply
