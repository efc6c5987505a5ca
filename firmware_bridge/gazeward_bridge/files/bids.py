"""BIDS eye tracking: a table without a header for each eye, described by JSON sidecars."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, cast

import msgspec
import numpy as np

from gazeward_bridge import geometry
from gazeward_bridge.files.cells import Header
from gazeward_bridge.files.columns import MS_PER_UNIT, Layout
from gazeward_bridge.files.source import AnyPath, plain_name, read_bytes
from gazeward_bridge.files.tables import chunk_of, rows_of
from gazeward_bridge.geometry import Projection
from gazeward_bridge.native import Chunk, NativeFile, NoSamplesError, checked_rate, peek
from gazeward_bridge.settings import BridgeSettings, ScreenSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eye

_NAME = re.compile(r".*_recording-eye(\d+)_physio\.tsv")
_COLUMNS = ("timestamp", "x_coordinate", "y_coordinate")
_MAX_DEPTH = 4  # sub/ses/datatype below the data set's root
_NotGiven = Literal["n/a"]


class _Column(msgspec.Struct, rename="pascal"):
    units: str = ""


class _Physio(msgspec.Struct, rename="pascal"):
    columns: list[str]
    sampling_frequency: float
    recorded_eye: Literal["left", "right", "cyclopean"]
    x_coordinate: _Column = msgspec.field(name="x_coordinate", default_factory=_Column)
    y_coordinate: _Column = msgspec.field(name="y_coordinate", default_factory=_Column)


class _Screen(msgspec.Struct, rename="pascal"):
    screen_distance: float | list[float] | _NotGiven = "n/a"  # metres
    screen_size: tuple[float, float] | _NotGiven = "n/a"
    screen_resolution: tuple[int, int] | _NotGiven = "n/a"
    screen_origin: (
        tuple[Literal["top", "bottom", "center"], Literal["left", "right", "center"]] | None
    ) = None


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
    try:
        physio = msgspec.convert(_sidecar(path, "physio"), _Physio)
        screen = msgspec.convert(_sidecar(path, "events").get("StimulusPresentation", {}), _Screen)
    except msgspec.DecodeError as error:
        raise GazewardError(
            f"its _physio.json or _events.json is missing or faulty ({error}); "
            "keep them beside it, as BIDS 1.11 describes them"
        ) from None
    if not set(_COLUMNS) <= set(physio.columns):
        raise GazewardError(f"the Columns in its _physio.json must include {', '.join(_COLUMNS)}")
    rate_hz = checked_rate(physio.sampling_frequency)
    eye: Eye = "R" if physio.recorded_eye == "right" else "L"
    layout = Layout("BIDS", _COLUMNS[0], 1.0, {eye: _COLUMNS[1:]}, None)
    projection = _projection(physio, screen, settings.screen)
    rows = rows_of(path, Header(physio.columns, "\t", 0), layout, settings.files)
    times, chunks = peek(chunk_of(cells, layout, projection) for cells in rows)
    if len(times) < 2:
        raise NoSamplesError("it holds no samples; convert the recording to BIDS again")
    ms_per_unit = _ms_per_unit(np.diff(times), rate_hz)
    in_ms = (replace(chunk, time_ms=chunk.time_ms * ms_per_unit) for chunk in chunks)
    return NativeFile("BIDS", rate_hz, eye, in_ms)


def _ms_per_unit(steps: geometry.Gaze, rate_hz: float) -> float:
    """The one unit in which the timestamps agree with the stated rate."""
    step = np.quantile(steps, 0.75)
    for ms_per_unit in MS_PER_UNIT.values():
        if 0.5 < step * ms_per_unit * rate_hz / 1000 < (2.1 if rate_hz > 1000 else 1.5):
            return ms_per_unit
    raise GazewardError(
        f"its timestamps do not fit its SamplingFrequency of {rate_hz:g}; correct _physio.json"
    )


def _sidecar(path: AnyPath, suffix: str) -> dict[str, Any]:
    """BIDS's inheritance: files whose entities are among this one's, the nearest counting most."""
    entities = set(path.name.split("_")[:-1])
    merged: dict[str, Any] = {}
    for folder in _folders(path):
        candidates = (file for file in folder.iterdir() if file.name.endswith(f"{suffix}.json"))
        for file in sorted(candidates, key=lambda file: -len(file.name)):
            *own, last = file.name.split("_")
            if last == f"{suffix}.json" and set(own) <= entities:
                text = next(read_bytes(file), b"").decode("utf-8-sig", "replace")
                merged = msgspec.json.decode(text, type=dict[str, Any]) | merged
    return merged


def _folders(path: AnyPath) -> list[Any]:
    """The file's folder and, inside a data set, those above it up to the root."""
    folders: list[Any] = [path.absolute().parent if hasattr(path, "absolute") else path.parent]
    while not (folders[-1] / "dataset_description.json").exists():
        if len(folders) == _MAX_DEPTH:
            return folders[:1]
        folders.append(folders[-1].parent)
    return folders


def _projection(physio: _Physio, screen: _Screen, configured: ScreenSettings) -> Projection:
    units = {physio.x_coordinate.units.lower(), physio.y_coordinate.units.lower()}
    if units <= {"deg", "degree", "degrees", "dva", "°"}:
        downwards = screen.screen_origin is not None and screen.screen_origin[0] == "top"
        return geometry.Linear((0.0, 0.0), (1.0, -1.0 if downwards else 1.0))
    if not units <= {"px", "pixel", "pixels"}:
        return geometry.Unknown(
            "the Units of x_coordinate and y_coordinate in its _physio.json must be pixel or deg"
        )
    measured = _measured(screen, configured)
    if screen.screen_origin is None or not (measured.width_px and measured.height_px):
        return geometry.Unknown(
            "gaze is in pixels, so StimulusPresentation in its _events.json must give "
            "ScreenOrigin and ScreenResolution"
        )
    width, height = measured.width_px - 1.0, measured.height_px - 1.0
    vertical, horizontal = screen.screen_origin
    left, right = {"left": (0, width), "right": (width, 0)}.get(horizontal, (-width / 2, width / 2))
    top, bottom = {"top": (0, height), "bottom": (height, 0)}.get(
        vertical, (height / 2, -height / 2)
    )
    return geometry.from_screen(measured, (left, top, right, bottom))


def _measured(screen: _Screen, configured: ScreenSettings) -> ScreenSettings:
    given: dict[str, Any] = msgspec.structs.asdict(configured)
    if screen.screen_distance != "n/a":
        given["distance_mm"] = 1000 * float(np.linalg.norm(screen.screen_distance))
    if screen.screen_size != "n/a":
        given["width_mm"], given["height_mm"] = (1000 * side for side in screen.screen_size)
    if screen.screen_resolution != "n/a":
        given["width_px"], given["height_px"] = screen.screen_resolution
    try:
        return msgspec.convert(given, ScreenSettings)
    except msgspec.ValidationError as error:
        raise GazewardError(
            f"the screen in its _events.json is implausible ({error}); BIDS gives sizes in metres"
        ) from None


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
