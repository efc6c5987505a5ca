"""Samples as a source gives them, and the one step that makes sample blocks of them."""

import importlib
import itertools
import logging
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge.geometry import Gaze, Projection
from gazeward_bridge.settings import MAX_RATE_HZ, MIN_RATE_HZ
from gazeward_protocol.errors import GazewardError, MissingExtraError
from gazeward_protocol.events import Source
from gazeward_protocol.samples import Eyes, SampleBlock, StreamInfo

LINK_MISSING = -32_768.0
EDF_MISSING = 1e8
SEND_EVERY_S = 0.05  # each block costs the agent some work, and it decides only twice a second
CHUNK_ROWS = 10_000  # also enough to tell a file's rate
_USUAL_RATES_HZ = (30, 60, 90, 120, 150, 200, 240, 250, 300, 500, 600, 1000, 1200, 2000)


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some samples. `gaze` has the shape (samples, eyes, 2), and `to_degrees` converts it."""

    time_ms: NDArray[np.float64]
    gaze: Gaze
    to_degrees: Projection
    breaks: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.time_ms)

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Chunk":
        return Chunk(self.time_ms[rows], self.gaze[rows], self.to_degrees, self.breaks[rows])

    def lost(self, missing: float | None = None) -> NDArray[np.bool_]:
        """For each sample and eye, whether it holds no position."""
        absurd = ~(np.abs(self.gaze) < EDF_MISSING) | (self.gaze == LINK_MISSING)
        lost: NDArray[np.bool_] = absurd[..., 0] | absurd[..., 1]
        if missing is not None:
            lost |= (self.gaze[..., 0] == missing) & (self.gaze[..., 1] == missing)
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
    as_streamed: bool = False  # `bridge record` saved it, so it must play as the agent got it


@dataclass(frozen=True, order=True)
class FileSession:
    """One of the recordings in a file that holds several. Only the label is for callers."""

    label: str
    bookmark: int = 0  # by which its reader finds it
    start: int = 0  # in a table, the first line of the first and of the last piece that it is in
    end: int = 0


class Notices:
    """For a loop that polls: logs a message only when it differs from the one before."""

    def __init__(self, log: logging.Logger) -> None:
        self._log, self._last = log, ""

    def say(self, message: str) -> None:
        if message != self._last:
            self._log.info("%s", message)
        self._last = message


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise MissingExtraError(extra) from None


def new_stream(
    rate_hz: float, eyes: Eyes, source: Source, filter_level: int | None = None
) -> StreamInfo:
    return StreamInfo(
        stream_id=uuid.uuid4().hex,
        rate_hz=checked_rate(float(rate_hz)),
        eyes=eyes,
        source=source,
        filter_level=filter_level,
    )


def to_block(chunk: Chunk, stream: StreamInfo, missing: float | None = None) -> SampleBlock:
    gaze = chunk.gaze.copy()
    gaze.reshape(-1, 2)[np.flatnonzero(chunk.lost(missing))] = np.nan
    gaze_deg = chunk.to_degrees(gaze).astype(np.float32)
    return SampleBlock(stream, chunk.time_ms, gaze_deg, chunk.breaks)


def join_chunks(chunks: list[Chunk]) -> Chunk:
    parts = zip(*((chunk.time_ms, chunk.gaze, chunk.breaks) for chunk in chunks), strict=True)
    time_ms, gaze, breaks = map(np.concatenate, parts)
    return Chunk(time_ms, gaze, chunks[-1].to_degrees, breaks)


def first_rows(
    chunks: Iterator[Chunk], rows: int = CHUNK_ROWS, if_empty: str = "Export it again"
) -> tuple[Chunk, Iterator[Chunk]]:
    """Look ahead: return the first rows as one chunk, and an iterator that still has them all."""
    first, count = [], 0
    while count < rows and (chunk := next(chunks, None)):
        first.append(chunk)
        count += len(chunk)
    if not first:
        raise GazewardError(f"it holds no samples. {if_empty}")
    return (join_chunks(first) if first[1:] else first[0])[:rows], itertools.chain(first, chunks)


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
