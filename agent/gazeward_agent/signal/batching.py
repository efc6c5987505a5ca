"""Holding a tracker's small blocks until a step may end: ten cost little more than one."""

import math

import numpy as np

from gazeward_protocol.samples import SampleBlock

_MOST_HELD, _SMALL_SAMPLES = 32, 256  # blocks, in case the clock is stuck; and their size


class Batcher:
    """For one stream. `due_ms` is the tracker's time from which samples must not wait."""

    def __init__(self) -> None:
        self.due_ms = self._last_ms = -math.inf
        self._held: list[tuple[bytes, bytes, bytes]] = []  # copies: a caller may reuse its arrays

    def push(self, block: SampleBlock) -> SampleBlock | None:
        """All the samples that have come, once any of them may end a step."""
        if not len(block):
            return None
        before_ms, self._last_ms = self._last_ms, float(block.time_ms[-1])
        is_early = before_ms <= block.time_ms[0] <= self._last_ms < self.due_ms
        is_early = is_early and len(block) <= _SMALL_SAMPLES
        if not is_early and not self._held:
            return block
        self._held.append(
            (
                np.asarray(block.time_ms, np.float64).tobytes(),
                np.asarray(block.gaze_deg, np.float32).tobytes(),
                np.asarray(block.breaks, np.bool_).tobytes(),
            )
        )
        if is_early and len(self._held) < _MOST_HELD:
            return None
        time_ms, gaze_deg, breaks = map(b"".join, zip(*self._held, strict=True))
        self._held = []
        return SampleBlock(
            block.stream,
            np.frombuffer(time_ms, np.float64),
            np.frombuffer(gaze_deg, np.float32).reshape(-1, len(block.stream.eyes), 2),
            np.frombuffer(breaks, np.bool_),
        )
