"""ASC, the text that SR Research's edf2asc writes."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import cast

import numpy as np

from gazeward_bridge import geometry
from gazeward_bridge.files.asc_headers import AscBlock, survey
from gazeward_bridge.files.remarks import Remarks
from gazeward_bridge.geometry import Projection
from gazeward_bridge.native import (
    Chunk,
    NativeFile,
    NoSamplesError,
    break_at_start,
    checked_rate,
    peek,
    rate_of,
)
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eyes

_ROW = re.compile(rb"^\d[\d.,]*(?:[ \t]+\S+){3}.*", re.MULTILINE)
_EYE_FLAGS = {1: re.compile(rb"[.I][.C][.R]"), 2: re.compile(rb"[.I][.C][.R][.C][.R]")}
_START_SLACK_MS = 100.0
_TOLERATED_DAMAGE = 100  # rows


def open_asc(
    lines: Callable[[], Iterable[bytes]], settings: BridgeSettings, remarks: Remarks
) -> NativeFile:
    """`lines` yields the text in runs of whole lines, afresh at each call."""
    blocks = survey(lines())
    described = [block for block in blocks if block.kind]
    if not any(block.eyes for block in blocks):
        blocks[0].eyes = _eyes_of_rows(lines(), settings)
    _share_headers(blocks)
    eyes = cast(Eyes, "".join(sorted({eye for block in described or blocks for eye in block.eyes})))
    time_ms, chunks = peek(_chunks(lines(), blocks, eyes, settings, remarks))
    if not len(time_ms):
        raise NoSamplesError(
            "it holds no samples. Export them from the EDF with edf2asc, without -e or -ns (in the "
            "graphical converter, choose Samples and Events), or give gazeward the EDF itself"
        )
    rates_hz = sorted({block.rate_hz for block in described if block.rate_hz})
    if len(rates_hz) > 1:
        raise GazewardError(
            f"its blocks have different rates ({rates_hz[0]:g} and {rates_hz[-1]:g} Hz); "
            "split it at the START line where the rate changes"
        )
    levels = {block.filter_level for block in described}
    return NativeFile(
        "ASC",
        checked_rate(rates_hz[0]) if rates_hz else rate_of(time_ms),
        eyes,
        chunks,
        filter_level=levels.pop() if len(levels) == 1 else None,
        blocks=len(blocks) - 1,
    )


def _share_headers(blocks: list[AscBlock]) -> None:
    """A block that lost its start or its END takes what it lacks from its neighbour."""
    for before, block in itertools.chain(
        itertools.pairwise(blocks), itertools.pairwise(reversed(blocks))
    ):
        block.eyes = block.eyes or before.eyes
        block.kind = block.kind or before.kind
        block.pixels = block.pixels or before.pixels
        if (block.kind, block.pixels) == (before.kind, before.pixels):
            block.px_per_deg = block.px_per_deg or before.px_per_deg


def _eyes_of_rows(pieces: Iterable[bytes], settings: BridgeSettings) -> str:
    """Without a header, the width of a row's flags tells one eye from two."""
    rows = (row[0].split() for piece in pieces for row in _ROW.finditer(piece))
    widths = []
    for fields in itertools.islice(rows, 100):
        widths.append(len(fields))
        for count, flags in _EYE_FLAGS.items():
            if any(map(flags.fullmatch, fields[1 + 3 * count :])):
                return "LR" if count == 2 else "R" if settings.files.eyes == "R" else "L"
    if max(widths, default=0) >= 7 and settings.files.eyes is None:
        raise GazewardError(
            "without a header or flags, its columns could be two eyes or one eye with extras; "
            'set eyes = "L", "R" or "LR" under [bridge.files]'
        )
    return settings.files.eyes or "L"


def _chunks(
    pieces: Iterable[bytes],
    blocks: list[AscBlock],
    eyes: str,
    settings: BridgeSettings,
    remarks: Remarks,
) -> Iterator[Chunk]:
    # Imported here, so that reading a table does not load numba.
    from gazeward_bridge.files.asc_rows import parse_rows

    last, samples, damaged = None, 0, 0
    for block, text in _by_block(pieces, blocks):
        time_ms, own, broken, doubtful = parse_rows(
            text,
            len(block.eyes),
            earliest_ms=block.start_ms - _START_SLACK_MS,
            tabbed=block is blocks[0] and len(blocks) > 1,
        )
        remarks.leave_out(broken.rows, "that are incomplete", broken.first)
        remarks.leave_out(doubtful.rows, "that seem to continue a message", doubtful.first)
        if not set(block.eyes) <= set(eyes):
            remarks.leave_out(len(time_ms), "in a block of another eye that has no SAMPLES line")
            continue
        samples, damaged = samples + len(time_ms), damaged + broken.rows
        if damaged > _TOLERATED_DAMAGE and damaged > samples / 10:
            raise GazewardError(
                "many of its rows are not a time followed by x, y and pupil for each eye; "
                "convert the EDF again with edf2asc's defaults"
            )
        if len(time_ms):
            gaze = np.full((len(time_ms), len(eyes), 2), np.nan)
            first = eyes.index(block.eyes)
            gaze[:, first : first + len(block.eyes)] = own / block.prescaler
            breaks = break_at_start(len(time_ms), last is not None and last is not block)
            yield Chunk(time_ms, gaze, _projection(block, settings), breaks)
            last = block


def _by_block(pieces: Iterable[bytes], blocks: list[AscBlock]) -> Iterator[tuple[AscBlock, bytes]]:
    index = offset = 0
    for piece in pieces:
        start = 0
        while index + 1 < len(blocks) and (stop := blocks[index + 1].offset - offset) < len(piece):
            yield blocks[index], piece[start:stop]
            index, start = index + 1, stop
        yield blocks[index], piece[start:]
        offset += len(piece)


def _projection(block: AscBlock, settings: BridgeSettings) -> Projection:
    if block.kind == "HREF":
        return geometry.HREF
    if block.kind == "PUPIL":
        return geometry.Unknown(
            "it holds raw camera positions, not gaze; convert the EDF again with edf2asc -sg"
        )
    if block.kind is None and settings.files.units != "px":
        return geometry.Unknown(
            "it has no SAMPLES header, so its units are unknown; convert the EDF again without "
            '-s, or set units = "px" under [bridge.files] and describe [bridge.screen]'
        )
    scale = None if settings.files.prefer_screen else block.px_per_deg
    scale = scale and (scale[0] / block.prescaler, scale[1] / block.prescaler)
    return geometry.from_resolution(settings.screen, block.pixels, scale)
