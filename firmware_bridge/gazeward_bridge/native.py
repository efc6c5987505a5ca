"""Samples as a source gives them, and the one step that makes sample blocks of them."""

import itertools
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge.geometry import Gaze, Projection
from gazeward_bridge.settings import MAX_RATE_HZ, MIN_RATE_HZ
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Source
from gazeward_protocol.samples import Eyes, SampleBlock, StreamInfo

LINK_MISSING = -32_768.0
EDF_MISSING = 1e8
_SAMPLES_FOR_RATE = 2_000
_USUAL_RATES_HZ = (30, 60, 90, 120, 150, 200, 240, 250, 300, 500, 600, 1000, 1200, 2000)


class NoSamplesError(GazewardError):
    """A recording holds no samples. The message says how to get them."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """One or more samples. `gaze` has the shape (samples, eyes, 2), and `to_degrees` its units."""

    time_ms: NDArray[np.float64]
    gaze: Gaze
    to_degrees: Projection
    breaks: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.time_ms)

    def __getitem__(self, span: slice) -> "Chunk":
        return Chunk(self.time_ms[span], self.gaze[span], self.to_degrees, self.breaks[span])

    def lost(self, missing: float | None = None) -> NDArray[np.bool_]:
        """For each sample and eye, whether it holds no position."""
        x, y = self.gaze[..., 0], self.gaze[..., 1]
        lost: NDArray[np.bool_] = ~(np.maximum(np.abs(x), np.abs(y)) < EDF_MISSING)
        lost |= (x == LINK_MISSING) | (y == LINK_MISSING)
        if missing is not None:
            lost |= (x == missing) & (y == missing)
        return lost


@dataclass(frozen=True, eq=False)
class NativeFile:
    """An opened recording. Its chunks can be read once."""

    format: str
    rate_hz: float
    eyes: Eyes
    chunks: Iterator[Chunk]
    filter_level: int | None = None
    blocks: int | None = None  # START lines or their like; None where the format has none


@dataclass(frozen=True, order=True)
class FileSession:
    """One of the recordings in a file that holds several. Only the label is for callers."""

    label: str
    bookmark: int = 0  # where reading starts
    first_line: int = 0
    last_line: int = 0


def new_stream(
    rate_hz: float, eyes: Eyes, source: Source, filter_level: int | None = None
) -> StreamInfo:
    return StreamInfo(
        stream_id=uuid.uuid4().hex,
        rate_hz=float(rate_hz),
        eyes=eyes,
        source=source,
        filter_level=filter_level,
    )


def break_at_start(count: int, broken: bool) -> NDArray[np.bool_]:
    breaks = np.zeros(count, np.bool_)
    breaks[:1] = broken
    return breaks


def to_block(chunk: Chunk, stream: StreamInfo, missing: float | None = None) -> SampleBlock:
    gaze = chunk.gaze.copy()
    gaze[chunk.lost(missing)] = np.nan
    gaze_deg = chunk.to_degrees(gaze).astype(np.float32)
    return SampleBlock(stream, chunk.time_ms, gaze_deg, chunk.breaks)


def on_half_milliseconds(blocks: Iterable[SampleBlock]) -> Iterator[SampleBlock]:
    """At 2000 Hz, exports give each whole millisecond twice: move the second on by a half."""
    last_ms = np.nan
    for block in blocks:
        repeated = np.diff(block.time_ms, prepend=last_ms) == 0
        last_ms = block.time_ms[-1]
        yield SampleBlock(
            block.stream, block.time_ms + 0.5 * repeated, block.gaze_deg, block.breaks
        )


def peek(chunks: Iterable[Chunk]) -> tuple[NDArray[np.float64], Iterator[Chunk]]:
    """Enough of the first times to tell the rate, and all the chunks still."""
    remaining, opening, count = iter(chunks), [], 0
    while count < _SAMPLES_FOR_RATE and (chunk := next(remaining, None)):
        opening.append(chunk)
        count += len(chunk)
    time_ms = np.concatenate([np.empty(0), *(chunk.time_ms for chunk in opening)])
    return time_ms, itertools.chain(opening, remaining)


def rate_of(time_ms: NDArray[np.float64]) -> float:
    """The sampling rate that these times show, whatever their pauses and rounding."""
    steps_ms = np.diff(time_ms)
    forwards_ms = steps_ms[steps_ms > 0]
    if len(steps_ms) == 0:
        raise GazewardError("one sample is too few to tell the sampling rate; record for longer")
    typical_ms = np.median(forwards_ms) if len(forwards_ms) else -1.0
    regular_ms = steps_ms[(steps_ms >= 0) & (steps_ms <= 1.6 * typical_ms)]
    if len(regular_ms) <= len(steps_ms) / 2 or np.mean(steps_ms < 0) > 0.1:
        raise GazewardError(
            "its times do not advance steadily; keep the rows in the order in which they were "
            "recorded, and their times unrounded"
        )
    rate_hz = 1000 / float(regular_ms.mean())
    usual_hz = min(_USUAL_RATES_HZ, key=lambda usual: abs(usual - rate_hz))
    # Rounded times leave the count of steps uncertain by one.
    if abs(rate_hz / usual_hz - 1) <= 0.01 + 1 / max(len(regular_ms), 8):
        return float(usual_hz)
    return checked_rate(round(rate_hz, 3))


def checked_rate(rate_hz: float) -> float:
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise GazewardError(
            f"its sampling rate comes to {rate_hz:g} Hz, outside {MIN_RATE_HZ:g} to "
            f"{MAX_RATE_HZ:g} Hz; check the unit of its times"
        )
    return rate_hz
