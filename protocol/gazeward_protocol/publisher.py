"""Publishes gaze samples to the agent, from a bridge or from inside an experiment."""

from __future__ import annotations

import math
import secrets
import struct
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

import msgspec

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Source
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock, wire
from gazeward_protocol.transport.outlet import open_outlet

if TYPE_CHECKING:
    from gazeward_protocol.samples import Eyes, SampleBlock

STUCK_AFTER_S = 30.0
_TICK_S = 0.05
_LONGEST_BLOCK_S = 0.5  # one step of the agent; a longer block would delay a verdict
# How far a lossless publisher runs ahead: a queue so short that nothing in it grows late.
_AHEAD_S = 1.0
_AHEAD_BLOCKS = 100
_MAX_FLOAT32 = 3e38


class Publisher:
    """Send whole blocks with `send`, or single samples with `begin` and `push`:

        with Publisher() as gaze:
            gaze.begin(rate_hz=1000, eyes="L")
            gaze.push(time_ms, x_deg, y_deg)

    It never waits for the agent, unless `lossless`: then it keeps to the slowest receiver's pace.
    """

    def __init__(
        self, endpoint: str | None = None, *, lossless: bool = False, home: Home | None = None
    ) -> None:
        self._resources = ExitStack()
        self._outlet = self._resources.enter_context(
            open_outlet("samples", endpoint, home or Home.locate())
        )
        self._lossless = lossless
        self._ahead = 0.0  # the share of the allowance used since receivers last caught up
        self._pending: _Pending | None = None
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._tend, name="gazeward-publisher", daemon=True)
        self._thread.start()

    def wait_for_subscriber(self, timeout_s: float) -> bool:
        """Whether somebody is listening. What is sent before that is heard by nobody."""
        with self._lock:
            return self._serve_until(
                lambda: any(map(wire.SAMPLES.startswith, self._outlet.topics)), timeout_s
            )

    def send(self, block: SampleBlock) -> None:
        """Publish a block of any length."""
        info = block.stream
        _check_stream(info.stream_id, info.rate_hz, info.filter_level)
        _check_time(bool((abs(block.time_ms) <= wire.MAX_TRACKER_MS).all()))
        stream = msgspec.structs.asdict(info) | {"rate_hz": float(info.rate_hz)}
        for part in block.split(_block_samples(info.rate_hz)):
            gaze_deg = part.gaze_deg.astype("<f4")
            gaze_deg[abs(gaze_deg) == math.inf] = math.nan
            arrays = (part.time_ms.astype("<f8"), gaze_deg, part.breaks.astype("u1"))
            with self._lock:
                self._send(stream, *(array.tobytes() for array in arrays))
                self._keep_pace(len(part) / info.rate_hz)

    def begin(
        self,
        rate_hz: float,
        eyes: Eyes = "L",
        *,
        filter_level: int | None = None,
        source: Source = Source.LIVE,
    ) -> None:
        """Start a stream for `push`. Do so once a session: it drops all evidence."""
        if eyes not in ("L", "R", "LR"):
            raise GazewardError(f"eyes is {eyes!r}: give 'L', 'R' or 'LR'.")
        stream_id = secrets.token_hex(8)
        _check_stream(stream_id, rate_hz, filter_level)
        stream = {"stream_id": stream_id, "eyes": eyes, "source": Source(source)}
        with self._lock:
            self._flush()
            self._pending = _Pending(
                stream | {"rate_hz": float(rate_hz), "filter_level": filter_level},
                float(rate_hz),
                values=2 * len(eyes),
            )

    def push(self, time_ms: float, *gaze_deg: float | None) -> None:
        """Queue a sample: x and y for each eye, left first; None or NaN where the eye is lost."""
        with self._lock:
            if self._pending is None or len(gaze_deg) != self._pending.values:
                raise GazewardError("Call begin(), then push a time with x and y for each eye.")
            _check_time(abs(time_ms) <= wire.MAX_TRACKER_MS)
            self._pending.add(time_ms, gaze_deg)
            if self._pending.count >= _block_samples(self._pending.rate_hz):
                self._flush()
            self._keep_pace(1 / self._pending.rate_hz, blocks=0)

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        self._thread.join()
        with self._resources, self._lock:
            self._flush()
            self._pending = None
            if self._lossless:
                self._await_receivers()

    def __enter__(self) -> Publisher:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        self._lossless &= failure is None  # Ctrl-C should not wait for a stuck receiver
        self.close()

    def _tend(self) -> None:
        while not self._closed.wait(_TICK_S):
            with self._lock:
                self._outlet.serve()
                self._flush()

    def _flush(self) -> None:
        if self._pending and self._pending.count:
            self._send(self._pending.stream, *self._pending.take())

    def _send(self, stream: object, *arrays: bytes) -> None:
        fields = dict(zip(("time_ms", "gaze_deg", "breaks"), arrays, strict=True))
        self._outlet.send(wire.SAMPLES, {"stream": stream, **fields})

    def _keep_pace(self, gaze_s: float, blocks: int = 1) -> None:
        self._ahead += max(gaze_s / _AHEAD_S, blocks / _AHEAD_BLOCKS)
        if self._lossless and self._ahead >= 1:
            self._await_receivers()

    def _await_receivers(self) -> None:
        self._ahead = 0.0
        self._outlet.serve()
        marks = {topic for topic in self._outlet.topics if topic.startswith(wire.MARK)}
        for mark in marks:
            self._outlet.send(mark, {})
        if not self._serve_until(lambda: marks.isdisjoint(self._outlet.topics), STUCK_AFTER_S):
            raise GazewardError(
                f"A receiver has read nothing for {STUCK_AFTER_S:.0f} s: "
                "resume or stop it, and start again."
            )

    def _serve_until(self, done: Callable[[], bool], timeout_s: float) -> bool:
        deadline_s = clock.steady_s() + timeout_s
        self._outlet.serve()
        while not done() and (left_s := deadline_s - clock.steady_s()) > 0:
            self._outlet.serve(min(left_s, 1.0))
        return done()


class _Pending:
    """Pushed samples, packed as they come so that a bad one fails in its caller's thread."""

    def __init__(self, stream: object, rate_hz: float, values: int) -> None:
        self.stream = stream
        self.rate_hz = rate_hz
        self.values = values
        self._times: list[bytes] = []
        self._gaze: list[bytes] = []

    @property
    def count(self) -> int:
        return len(self._times)

    def add(self, time_ms: float, gaze_deg: tuple[float | None, ...]) -> None:
        known = [v if v is not None and abs(v) < _MAX_FLOAT32 else math.nan for v in gaze_deg]
        self._gaze.append(struct.pack(f"<{self.values}f", *known))
        self._times.append(struct.pack("<d", time_ms))

    def take(self) -> tuple[bytes, bytes, bytes]:
        arrays = b"".join(self._times), b"".join(self._gaze), bytes(self.count)
        self._times, self._gaze = [], []
        return arrays


def _block_samples(rate_hz: float) -> int:
    return min(math.ceil(rate_hz * _LONGEST_BLOCK_S), wire.MAX_BLOCK_SAMPLES)


def _check_stream(stream_id: str, rate_hz: float, filter_level: int | None) -> None:
    if fault := wire.stream_fault(stream_id, rate_hz, filter_level):
        raise GazewardError(f"Cannot publish this stream: {fault}.")


def _check_time(in_range: bool) -> None:
    if not in_range:
        raise GazewardError("A sample's time is missing or huge: give the tracker's time in ms.")
