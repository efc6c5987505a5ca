"""Link samples to blocks: the clock, the eyes, lost data, and where a new stream begins."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gazeward_bridge.eyelink.link import TrialMode
from gazeward_bridge.geometry import from_pixels
from gazeward_bridge.native import Chunk, new_stream, rate_of, to_block
from gazeward_bridge.settings import ScreenSettings
from gazeward_protocol.events import Source
from gazeward_protocol.samples import Eyes, SampleBlock, StreamInfo

_LATER_HALF = 0x0002
_HAS_GAZE = 0x0400
_HAS_EYES: dict[int, Eyes] = {0x8000: "L", 0x4000: "R", 0xC000: "LR"}
_CLOCK_SPAN_MS = 2.0**32
_PAUSE_MS = 50.0  # a shorter gap is lost data, since no tracker restarts recording that fast
_SAMPLES_FOR_RATE = 50


class BlockAssembler:
    """Gathers one connection's samples into blocks. `read_mode` is asked as each trial starts."""

    def __init__(self, screen: ScreenSettings, read_mode: Callable[[], TrialMode]) -> None:
        self.losses = 0
        self._screen, self._read_mode = screen, read_mode
        self._mode = TrialMode(None, None, None)
        self._stream: StreamInfo | None = None
        self._eyes: Eyes = "L"
        self._last_ms, self._wraps_ms = -math.inf, 0.0
        self._lost = False
        self._rows: list[tuple[float, ...]] = []  # time, break, then x and y for each eye
        self._blocks: list[SampleBlock] = []

    def add(self, sample: Any) -> bool:
        """Take one pylink sample, or None for lost data. Return whether it carries gaze."""
        if sample is None:
            self.note_loss()
            return False
        flags = sample.getFlags()
        eyes = _HAS_EYES.get(flags & 0xC000)
        if eyes is None or not flags & _HAS_GAZE:
            return False
        time_ms = self._time_of(sample.getTime(), flags)
        step_ms = time_ms - self._last_ms
        if not 0 <= step_ms <= _PAUSE_MS or eyes != self._eyes:
            self._begin_trial(eyes, clock_restarted=step_ms < 0)
        elif self._mode.rate_hz and step_ms > 1600 / self._mode.rate_hz:
            self.note_loss()
        left = sample.getLeftEye().getGaze() if "L" in eyes else ()
        right = sample.getRightEye().getGaze() if "R" in eyes else ()
        self._rows.append((time_ms, self._lost, *left, *right))
        self._last_ms, self._lost = time_ms, False
        return True

    def note_loss(self) -> None:
        self.losses += not self._lost
        self._lost = True

    def take(self) -> list[SampleBlock]:
        """The samples added since the last call."""
        self._flush()
        blocks, self._blocks = self._blocks, []
        return blocks

    def _time_of(self, tracker_ms: float, flags: int) -> float:
        # Some releases of pylink add the half millisecond themselves, and some may not.
        time_ms = math.floor(tracker_ms) + (0.5 if flags & _LATER_HALF else 0.0) + self._wraps_ms
        if time_ms + _CLOCK_SPAN_MS - self._last_ms < 3_600_000:
            self._wraps_ms += _CLOCK_SPAN_MS
            time_ms += _CLOCK_SPAN_MS
        return time_ms

    def _begin_trial(self, eyes: Eyes, *, clock_restarted: bool) -> None:
        self._flush()
        self._rows.clear()  # a scrap too short to show its rate
        mode = self._read_mode()
        self._mode = mode._replace(pixels=mode.pixels or self._mode.pixels)
        self._eyes = eyes
        if clock_restarted:
            self._stream = None

    def _flush(self) -> None:
        if len(self._rows) < (1 if self._mode.rate_hz else _SAMPLES_FOR_RATE):
            return
        rows, self._rows = np.array(self._rows, np.float64), []
        time_ms = rows[:, 0].copy()
        # A listener who joins in mid-trial may have missed the packet that gives the rate.
        rate_hz = self._mode.rate_hz or rate_of(time_ms)
        self._mode = self._mode._replace(rate_hz=rate_hz)
        stream, setup = self._stream, (rate_hz, self._eyes, self._mode.filter_level)
        if stream is None or (stream.rate_hz, stream.eyes, stream.filter_level) != setup:
            stream = new_stream(rate_hz, self._eyes, Source.LIVE, self._mode.filter_level)
        self._stream = stream
        gaze = rows[:, 2:].reshape(len(rows), -1, 2)
        to_degrees = from_pixels(self._screen, self._mode.pixels)
        self._blocks.append(to_block(Chunk(time_ms, gaze, to_degrees, rows[:, 1] > 0), stream))
