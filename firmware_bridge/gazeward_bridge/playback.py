"""Recorded or simulated samples, handed on at the pace of a tracker."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from gazeward_bridge.files import read_blocks
from gazeward_bridge.native import SEND_EVERY_S
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)

MAX_PAUSE_MS = 60_000.0  # no verdict depends on how much longer a pause was
_MAX_BLOCK_S = 0.5
_MAX_LAG_S = 0.5


def replay(paths: Sequence[Path], settings: BridgeSettings, *, join: bool) -> Iterator[SampleBlock]:
    """Each file as a stream, or all as one. A file that cannot play is refused before any does."""
    streams = [next(read_blocks(path, settings)).stream for path in paths]
    kinds = [f"{stream.rate_hz:g} Hz, eyes {stream.eyes}" for stream in streams]
    for path, kind in zip(paths, kinds, strict=True):
        if join and kind != kinds[0]:
            first = f"{paths[0]} ({kinds[0]})"
            raise GazewardError(f"{path} ({kind}) cannot continue {first}; leave out --join")

    def announced(path: Path) -> Iterator[SampleBlock]:
        log.info("Replaying %s", path)
        yield from read_blocks(path, settings)

    return (joined if join else chain.from_iterable)(map(announced, paths))


def joined(recordings: Iterable[Iterable[SampleBlock]]) -> Iterator[SampleBlock]:
    """One stream, in which each recording starts a sample after the one before it ends."""
    stream, next_ms = None, None
    for recording in recordings:
        shift_ms = None
        for block in recording:
            stream = stream or block.stream
            breaks = block.breaks
            if shift_ms is None:
                shift_ms = 0.0 if next_ms is None else next_ms - block.time_ms[0]
                breaks = np.insert(breaks[1:], 0, next_ms is None and breaks[0])
            time_ms = block.time_ms + shift_ms
            next_ms = time_ms[-1] + 1000 / stream.rate_hz
            yield SampleBlock(stream, time_ms, block.gaze_deg, breaks)


def paced(
    blocks: Iterable[SampleBlock],
    speed: float = 1.0,
    *,
    clock: Callable[[], float] = time.monotonic,
    sleep: Callable[[float], None] = time.sleep,
) -> Iterator[SampleBlock]:
    """The same samples in small blocks, each held back until its last sample is due."""
    due_s, last = -np.inf, None
    for block in blocks:
        period_ms = 1000 / block.stream.rate_hz
        size = max(1, round(min(SEND_EVERY_S * speed, _MAX_BLOCK_S) * block.stream.rate_hz))
        for part in (part for run in _runs(block) for part in run.split(size)):
            pause_ms = 0.0
            if last is not None and last.stream == part.stream:
                pause_ms = part.time_ms[0] - last.time_ms[-1] - period_ms
            # After a stall, carry on from here: a burst would overrun the subscribers.
            now_s = clock()
            due_s = now_s if now_s - due_s > _MAX_LAG_S else due_s
            due_s += (len(part) * period_ms + min(max(pause_ms, 0), MAX_PAUSE_MS)) / 1000 / speed
            sleep(max(0.0, due_s - now_s))
            last = part
            yield part


def _runs(block: SampleBlock) -> Iterator[SampleBlock]:
    pauses = np.flatnonzero(np.diff(block.time_ms) > 1600 / block.stream.rate_hz) + 1
    return (block[start:stop] for start, stop in pairwise([0, *pauses, len(block)]))
