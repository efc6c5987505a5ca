"""BIDS eye tracking: a table without a header for each eye, described by JSON sidecars."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np

from gazeward_bridge import geometry
from gazeward_bridge.files import repairs
from gazeward_bridge.files.bids_sidecars import Physio, checked, screen_of, sidecar, unit_of
from gazeward_bridge.files.cells import Cells, TableHeader
from gazeward_bridge.files.columns import ColumnLayout, is_header, usual_gaze
from gazeward_bridge.files.names import MS_PER_UNIT, eye_in, key
from gazeward_bridge.files.source import AnyPath, InputFile, plain_name
from gazeward_bridge.files.tables import chunk_of, rows_of
from gazeward_bridge.native import Chunk, NativeFile, checked_rate
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eyes

_NUMBERED = re.compile(r".*_recording-eye(\d+)_physio\.tsv")
_TIMES = ("timestamp", "time", "eye_timestamp")  # BIDS's, MNE-BIDS's and early eye2bids's
_GAZE = ("x_coordinate", "y_coordinate")


def is_eye_tracking(file: InputFile) -> bool:
    """The labels eye1 and eye2 are only recommended, so the sidecar decides for any other."""
    name = plain_name(file.path).name
    if not name.endswith("_physio.tsv") or _eye_number(file.path) is not None:
        return name.endswith("_physio.tsv")
    columns = checked(sidecar(file.path, "physio").get("Columns", []), list[str], "physio")
    of_eyes = re.search("eye|gaze|pupil", key(str([name, columns])))  # a motion sensor has x and y
    return _GAZE[0] in columns or bool(of_eyes and is_header(columns, file.settings.files))


def is_read_with_first_eye(path: AnyPath) -> bool:
    return _eye_number(path) not in (None, 1) and _other_eye(path, 1).exists()


def open_bids(file: InputFile) -> NativeFile:
    """The first eye's file stands for both, where there is a second."""
    first, eye = _open_eye(file)
    if _eye_number(file.path) != 1 or not (other := _other_eye(file.path, 2)).exists():
        return first
    try:
        if {eye, eye_in(str(sidecar(other, "physio").get("RecordedEye")))} != {"L", "R"}:
            why = "their RecordedEye are not left and right"
            file.remarks.note(f"left out {other.name}, since {why}")
            return first
        second, _ = _open_eye(replace(file, path=other))
    except GazewardError as error:
        error.args = (f"its second eye, {other.name}: {error}",)
        raise
    left, right = (first, second) if eye == "L" else (second, first)
    return replace(first, eyes="LR", chunks=_side_by_side(left.chunks, right.chunks))


def _eye_number(path: AnyPath) -> int | None:
    name = _NUMBERED.fullmatch(str(plain_name(path)))
    return int(name[1]) if name else None


def _other_eye(path: AnyPath, number: int) -> AnyPath:
    name = re.sub(r"recording-eye\d+", f"recording-eye{number}", path.name, flags=re.IGNORECASE)
    return cast(AnyPath, path.parent) / name


def _open_eye(file: InputFile) -> tuple[NativeFile, str | None]:
    """One file, and the eye that its sidecar names."""
    files, described = file.settings.files, sidecar(file.path, "physio")
    physio = checked(described, Physio, "physio")
    rate_hz, eye = checked_rate(physio.sampling_frequency), eye_in(physio.recorded_eye)
    optional = not physio.recorded_eye and (files.eyes or _GAZE[0] not in physio.columns)
    if not (eye or optional or key(physio.recorded_eye) in ("cyclopean", "both")):
        raise GazewardError(
            f"the RecordedEye in its _physio.json is {physio.recorded_eye!r}, and must be left, "
            "right or cyclopean"
        )
    # Data sets from before the standard name their columns as tables do, and often have no time.
    names = [name.replace("_coordinate", "") if name in _GAZE else name for name in physio.columns]
    if not (gaze := usual_gaze(names, "R" if (eye or files.eyes) == "R" else "L")):
        raise GazewardError(f"the Columns in its _physio.json must include {' and '.join(_GAZE)}")
    time = next((name for name in _TIMES if name in names), None)
    layout = ColumnLayout("BIDS", time, 1000 / rate_hz, gaze, None)
    # BIDS forbids a header, but pandas writes one unless it is told not to.
    first_line = next(file.lines(1), b"").partition(b"\n")[0].decode()
    header = TableHeader(names, "\t", int(first_line.split("\t") == physio.columns))
    rows = rows_of(file, header, layout)
    opening = list(itertools.islice(rows, 2))
    if sum(map(len, opening)) < 2:
        raise GazewardError("it holds no samples; convert the recording to BIDS again")
    if time:
        layout = replace(layout, ms_per_unit=_ms_per_unit(opening, time, rate_hz))
    chunks = (chunk_of(each, layout, geometry.DEGREES) for each in itertools.chain(opening, rows))
    columns = [physio.columns[names.index(name)] for name in itertools.chain(*gaze.values())]
    eyes = cast(Eyes, "".join(gaze))
    return NativeFile("BIDS", rate_hz, eyes, _with_unit(chunks, file, described, columns)), eye


def _with_unit(
    chunks: Iterator[Chunk], file: InputFile, physio: dict[str, Any], columns: list[str]
) -> Iterator[Chunk]:
    files, stated = file.settings.files, unit_of(physio, columns)
    # eye2bids copies an EyeLink's pixels, and calls their unit arbitrary.
    eyelink = key(str(physio.get("Manufacturer"))).startswith("sr_research")
    unit: str | geometry.Unknown = stated or files.units or ("px" if eyelink else "?")
    screen, corner = screen_of(file)
    if unit == "?":
        unit = geometry.Unknown(
            f"the Units of {columns[0]} and {columns[1]} in its _physio.json must both be one "
            "of pixel, deg, rad, m, cm, mm, normalized or percent; where they are arbitrary, "
            "set units under [bridge.files]"
        )
    elif unit not in geometry.CENTRED_UNITS and not (corner or files.origin):
        if eyelink:
            corner = geometry.CORNERS["top-left"]
        elif columns[0] in _GAZE:
            unit = geometry.Unknown(
                "StimulusPresentation in its _events.json must give ScreenOrigin; or set origin = "
                '"top-left", "bottom-left" or "center" under [bridge.files]'
            )
    return repairs.with_unit(chunks, file, unit, stated=bool(stated), corner=corner, screen=screen)


def _ms_per_unit(rows: list[Cells], time: str, rate_hz: float) -> float:
    """The one unit in which the timestamps agree with the stated rate."""
    times = np.concatenate([cells.numbers(time) for cells in rows])
    steps = np.diff(times[np.isfinite(times)])
    step = np.quantile(steps, 0.75) if len(steps) else 0
    for ms_per_unit in MS_PER_UNIT.values():
        if 0.5 < step * ms_per_unit * rate_hz / 1000 < (2.1 if rate_hz > 1000 else 1.5):
            return ms_per_unit
    raise GazewardError(
        f"its timestamps do not fit its SamplingFrequency of {rate_hz:g}; correct _physio.json"
    )


def _side_by_side(left: Iterator[Chunk], right: Iterator[Chunk]) -> Iterator[Chunk]:
    one, other = next(left, None), next(right, None)
    while one and other and one.to_degrees == other.to_degrees:
        count = min(len(one), len(other))
        if not np.array_equal(one.time_ms[:count], other.time_ms[:count]):
            break
        yield replace(one[:count], gaze=np.hstack([one.gaze[:count], other.gaze[:count]]))
        one, other = one[count:] or next(left, None), other[count:] or next(right, None)
    if one or other:
        raise GazewardError(
            "its two eyes differ in timestamps or units; to read one alone, move the other's away"
        )
