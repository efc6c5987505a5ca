"""BIDS eye tracking: a table without a header for each eye, described by JSON sidecars."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge.files import positions
from gazeward_bridge.files.bids_sidecars import Physio, physio_of, screen_of, sidecar
from gazeward_bridge.files.bids_units import coordinates_of
from gazeward_bridge.files.columns import ColumnLayout
from gazeward_bridge.files.headers import TableHeader
from gazeward_bridge.files.names import MS_PER_UNIT, eye_in, key
from gazeward_bridge.files.remarks import Remarks
from gazeward_bridge.files.rows import chunk_of, rows_of
from gazeward_bridge.files.source import AnyPath, plain_name, read_lines
from gazeward_bridge.native import Chunk, NativeFile, NoSamplesError, checked_rate
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eye

_NUMBERED = re.compile(r".*_recording-eye(\d+)_physio\.tsv")
_TIMES = ("timestamp", "time", "eye_timestamp")  # BIDS's, MNE-BIDS's and early eye2bids's
_GAZE = ("x_coordinate", "y_coordinate")
_NEITHER_EYE = ("cyclopean", "both")


def is_eye_tracking(path: AnyPath) -> bool:
    """The labels eye1 and eye2 are only recommended, so the sidecar decides for any other."""
    if _eye_number(path) is not None:
        return True
    if not plain_name(path).name.endswith("_physio.tsv"):
        return False
    return _GAZE[0] in str(sidecar(path, "physio").get("Columns"))


def is_read_with_first_eye(path: AnyPath) -> bool:
    return _eye_number(path) not in (None, 1) and _other_eye(path, 1).exists()


def open_bids(path: AnyPath, settings: BridgeSettings, remarks: Remarks) -> NativeFile:
    """The first eye's file stands for both, where there is a second."""
    physio = physio_of(path)
    file = _open_eye(path, physio, settings, remarks)
    if _eye_number(path) != 1 or not (other := _other_eye(path, 2)).exists():
        return file
    try:
        others = physio_of(other)
        if {eye_in(physio.recorded_eye), eye_in(others.recorded_eye)} != {"L", "R"}:
            remarks.note(f"left out {other.name}, since their RecordedEye are not left and right")
            return file
        second = _open_eye(other, others, settings, remarks)
    except GazewardError as error:
        error.args = (f"its second eye, {other.name}: {error}",)
        raise
    left, right = (file, second) if file.eyes == "L" else (second, file)
    return replace(file, eyes="LR", chunks=_side_by_side(left.chunks, right.chunks))


def _eye_number(path: AnyPath) -> int | None:
    name = _NUMBERED.fullmatch(str(plain_name(path)))
    return int(name[1]) if name else None


def _other_eye(path: AnyPath, number: int) -> AnyPath:
    name = re.sub(r"recording-eye\d+", f"recording-eye{number}", path.name, flags=re.IGNORECASE)
    return cast(AnyPath, path.parent) / name


def _open_eye(
    path: AnyPath, physio: Physio, settings: BridgeSettings, remarks: Remarks
) -> NativeFile:
    files = settings.files
    time = next((name for name in _TIMES if name in physio.columns), None)
    if time is None or not set(_GAZE) <= set(physio.columns):
        raise GazewardError(
            f"the Columns in its _physio.json must include timestamp, {' and '.join(_GAZE)}"
        )
    rate_hz = checked_rate(physio.sampling_frequency)
    eye = _eye(physio, "R" if files.eyes == "R" else "L")
    coordinates = coordinates_of(physio, screen_of(path), settings, remarks)
    layout = ColumnLayout("BIDS", time, 1.0, {eye: _GAZE}, None)
    # BIDS forbids a header, but pandas writes one unless it is told not to.
    first_line = next(read_lines(path, files.encoding, 1 << 12), b"").partition(b"\n")[0]
    header = TableHeader(
        physio.columns, "\t", int(first_line.decode().split("\t") == physio.columns)
    )
    rows = rows_of(path, header, layout, files, remarks)
    opening = list(itertools.islice(rows, 2))
    if sum(map(len, opening)) < 2:
        raise NoSamplesError("it holds no samples; convert the recording to BIDS again")
    times = np.concatenate([cells.numbers(time) for cells in opening])
    layout = replace(layout, ms_per_unit=_ms_per_unit(np.diff(times[np.isfinite(times)]), rate_hz))
    rows = itertools.chain(opening, rows)
    chunks = positions.without_stand_ins(
        (chunk_of(cells, layout, coordinates.projection) for cells in rows),
        files,
        remarks,
        from_corner=coordinates.from_corner,
    )
    chunks = positions.refusing_misfit(chunks, files, unit=coordinates.assumed_unit, top_left=False)
    return NativeFile("BIDS", rate_hz, eye, chunks)


def _eye(physio: Physio, unnamed: Eye) -> Eye:
    eye = eye_in(physio.recorded_eye)
    if eye is None and key(physio.recorded_eye) not in _NEITHER_EYE:
        raise GazewardError(
            f"the RecordedEye in its _physio.json is {physio.recorded_eye!r}, and must be left, "
            "right or cyclopean"
        )
    return eye or unnamed


def _ms_per_unit(steps: NDArray[np.float64], rate_hz: float) -> float:
    """The one unit in which the timestamps agree with the stated rate."""
    step = np.quantile(steps, 0.75) if len(steps) else 0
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
