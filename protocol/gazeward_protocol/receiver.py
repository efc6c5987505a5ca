"""Receives gaze samples from a bridge."""

from __future__ import annotations

import logging
from contextlib import ExitStack
from typing import Annotated

import msgspec
import numpy as np

from gazeward_protocol.errors import Tally, WireError
from gazeward_protocol.home import Home
from gazeward_protocol.samples import SampleBlock, StreamInfo
from gazeward_protocol.transport import clock, wire
from gazeward_protocol.transport.inlet import MAX_AGE_S, Message, open_inlet

log = logging.getLogger(__name__)


class _Packed(msgspec.Struct, frozen=True):
    stream: StreamInfo
    time_ms: bytearray
    gaze_deg: bytearray
    breaks: Annotated[bytearray, msgspec.Meta(min_length=1, max_length=wire.MAX_BLOCK_SAMPLES)]


def decode_block(payload: bytes) -> SampleBlock:
    packed = wire.decode(payload, _Packed)
    stream, count = packed.stream, len(packed.breaks)
    if fault := wire.stream_fault(stream.stream_id, stream.rate_hz, stream.filter_level):
        raise WireError(fault)
    if (len(packed.time_ms), len(packed.gaze_deg)) != (8 * count, 8 * count * len(stream.eyes)):
        raise WireError("the arrays differ in length")
    time_ms = np.frombuffer(packed.time_ms, "<f8")
    gaze_deg = np.frombuffer(packed.gaze_deg, "<f4").reshape(count, -1, 2)
    # This runs for every block, on cold caches, where numpy's any() and all() are slow.
    if 0 in (abs(time_ms) <= wire.MAX_TRACKER_MS).tobytes() or 1 in np.isinf(gaze_deg).tobytes():
        raise WireError("a time or a position is out of range")
    if packed.breaks.strip(b"\0\1"):
        raise WireError("a break is neither 0 nor 1")
    return SampleBlock(stream, time_ms, gaze_deg, np.frombuffer(packed.breaks, np.bool_))


class SampleReceiver:
    """Yields blocks in order. Malformed, repeated and late ones are dropped, and counted."""

    def __init__(
        self, endpoint: str | None = None, *, home: Home | None = None, max_age_s: float = MAX_AGE_S
    ) -> None:
        self.faults = Tally(log)
        self._resources = ExitStack()
        decoders = {wire.SAMPLES: decode_block}
        self.inlet = self._resources.enter_context(
            open_inlet("samples", endpoint, home or Home.locate(), decoders, self.faults, max_age_s)
        )

    def receive(self, timeout_s: float) -> SampleBlock | None:
        """The next block, or None if none comes in time."""
        deadline_s = clock.steady_s() + timeout_s
        while True:
            if message := self.step(min(deadline_s - clock.steady_s(), 1.0)):
                return message.body
            if clock.steady_s() >= deadline_s:
                return None

    def step(self, timeout_s: float) -> Message[SampleBlock] | None:
        """For event loops: the next block and when it was sent, or None if woken without one."""
        message = self.inlet.receive(timeout_s)
        if message and message.after_loss:
            message.body.breaks[0] = True
        return message

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> SampleReceiver:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
