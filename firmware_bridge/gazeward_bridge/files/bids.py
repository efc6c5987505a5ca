"""BIDS eye tracking: a table without a header for each eye, described by JSON sidecars."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge.files.bids_sidecars import describe
from gazeward_bridge.files.columns import MS_PER_UNIT, Layout
from gazeward_bridge.files.headers import Header
from gazeward_bridge.files.source import AnyPath, plain_name
from gazeward_bridge.files.tables import chunk_of, rows_of
from gazeward_bridge.native import Chunk, NativeFile, NoSamplesError, checked_rate, peek
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eye

_NAME = re.compile(r".*_recording-eye(\d+)_physio\.tsv")
_COLUMNS = ("timestamp", "x_coordinate", "y_coordinate")


def eye_number(path: AnyPath) -> int | None:
    """The N of `recording-eyeN`, or None if this is no BIDS eye-tracking file."""
    name = _NAME.fullmatch(str(plain_name(path)))
    return int(name[1]) if name else None


def other_eye(path: AnyPath, number: int) -> AnyPath:
    name = re.sub(r"recording-eye\d+", f"recording-eye{number}", path.name, flags=re.IGNORECASE)
    return cast(AnyPath, path.parent) / name


def open_bids(path: AnyPath, settings: BridgeSettings) -> NativeFile:
    """The first eye's file stands for both, where there is a second."""
    file = _open_eye(path, settings)
    if eye_number(path) != 1 or not other_eye(path, 2).exists():
        return file
    second = _open_eye(other_eye(path, 2), settings)
    if second.eyes == file.eyes:
        return file
    left, right = (file, second) if file.eyes == "L" else (second, file)
    return replace(file, eyes="LR", chunks=_side_by_side(left.chunks, right.chunks))


def _open_eye(path: AnyPath, settings: BridgeSettings) -> NativeFile:
    physio, projection = describe(path, settings.screen)
    if not set(_COLUMNS) <= set(physio.columns):
        raise GazewardError(f"the Columns in its _physio.json must include {', '.join(_COLUMNS)}")
    rate_hz = checked_rate(physio.sampling_frequency)
    eye: Eye = "R" if physio.recorded_eye == "right" else "L"
    layout = Layout("BIDS", _COLUMNS[0], 1.0, {eye: _COLUMNS[1:]}, None)
    rows = rows_of(path, Header(physio.columns, "\t", 0), layout, settings.files)
    times, chunks = peek(chunk_of(cells, layout, projection) for cells in rows)
    if len(times) < 2:
        raise NoSamplesError("it holds no samples; convert the recording to BIDS again")
    ms_per_unit = _ms_per_unit(np.diff(times), rate_hz)
    in_ms = (replace(chunk, time_ms=chunk.time_ms * ms_per_unit) for chunk in chunks)
    return NativeFile("BIDS", rate_hz, eye, in_ms)


def _ms_per_unit(steps: NDArray[np.float64], rate_hz: float) -> float:
    """The one unit in which the timestamps agree with the stated rate."""
    step = np.quantile(steps, 0.75)
    for ms_per_unit in MS_PER_UNIT.values():
        if 0.5 < step * ms_per_unit * rate_hz / 1000 < (2.1 if rate_hz > 1000 else 1.5):
            return ms_per_unit
    raise GazewardError(
        f"its timestamps do not fit its SamplingFrequency of {rate_hz:g}; correct _physio.json"
    )


def _side_by_side(left: Iterator[Chunk], right: Iterator[Chunk]) -> Iterator[Chunk]:
    mismatch = GazewardError(
        "its two eyes differ in timestamps or units; to read one alone, move the other's file away"
    )
    one, other = next(left, None), next(right, None)
    while one and other:
        count = min(len(one), len(other))
        same_times = np.array_equal(one.time_ms[:count], other.time_ms[:count])
        if not same_times or one.to_degrees != other.to_degrees:
            raise mismatch
        yield replace(one[:count], gaze=np.hstack([one.gaze[:count], other.gaze[:count]]))
        one, other = one[count:] or next(left, None), other[count:] or next(right, None)
    if one or other:
        raise mismatch
