"""Gaze samples in degrees, as every source yields them and the agent takes them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from gazeward_protocol.events import Source

Eye = Literal["L", "R"]
Eyes = Literal["L", "R", "LR"]


class StreamInfo(msgspec.Struct, frozen=True, kw_only=True):
    """What stays the same throughout a stream."""

    stream_id: str
    rate_hz: float
    eyes: Eyes
    source: Source
    filter_level: int | None = None  # the EyeLink's heuristic filter, 0 to 2; None if unknown


@dataclass(frozen=True, eq=False)
class SampleBlock:
    """Consecutive samples of one stream. A whole recording is one long block.

    `gaze_deg` has the shape (samples, eyes, 2): left eye first, x rightwards and y upwards from
    the screen's centre, NaN when lost. `breaks` is true for a sample that does not continue the
    one before it. A step in `time_ms` is a break whether or not it is marked.
    """

    stream: StreamInfo
    time_ms: NDArray[np.float64]
    gaze_deg: NDArray[np.float32]
    breaks: NDArray[np.bool_]

    def __post_init__(self) -> None:
        count = len(self.time_ms)
        shapes = (self.time_ms.shape, self.gaze_deg.shape, self.breaks.shape)
        expected = ((count,), (count, len(self.stream.eyes), 2), (count,))
        if shapes != expected:
            raise ValueError(f"time, gaze and breaks have shapes {shapes}, not {expected}")

    def __len__(self) -> int:
        return len(self.time_ms)

    def __getitem__(self, span: slice) -> SampleBlock:
        return SampleBlock(self.stream, self.time_ms[span], self.gaze_deg[span], self.breaks[span])

    def split(self, samples: int) -> Iterator[SampleBlock]:
        """Yield the same samples in blocks of at most this many."""
        for start in range(0, len(self), samples):
            yield self[start : start + samples]


def concatenate(blocks: Iterable[SampleBlock]) -> SampleBlock:
    """Join one or more blocks, under the first one's stream description."""
    parts = list(blocks)
    return SampleBlock(
        parts[0].stream,
        np.concatenate([part.time_ms for part in parts]),
        np.concatenate([part.gaze_deg for part in parts]),
        np.concatenate([part.breaks for part in parts]),
    )
