"""What the JSON sidecars of a BIDS recording say about its columns and its screen."""

from typing import Any, Literal, TypeVar

import msgspec
import numpy as np

from gazeward_bridge import geometry
from gazeward_bridge.files.source import AnyPath, read_bytes
from gazeward_bridge.geometry import Projection
from gazeward_bridge.settings import ScreenSettings
from gazeward_protocol.errors import GazewardError

_MAX_DEPTH = 4  # sub/ses/datatype below the data set's root
_NotGiven = Literal["n/a"]
_Shape = TypeVar("_Shape")


class _Column(msgspec.Struct, rename="pascal"):
    units: str = ""


class Physio(msgspec.Struct, rename="pascal"):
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


def describe(path: AnyPath, configured: ScreenSettings) -> tuple[Physio, Projection]:
    physio = _checked(_sidecar(path, "physio"), Physio, "physio")
    screen = _checked(_sidecar(path, "events").get("StimulusPresentation", {}), _Screen, "events")
    return physio, _projection(physio, screen, configured)


def _checked(content: object, shape: type[_Shape], suffix: str) -> _Shape:
    try:
        # Not strictly, since programs often write a count of pixels as 1680.0.
        return msgspec.convert(content, shape, strict=False)
    except msgspec.ValidationError as error:
        raise GazewardError(
            f"its _{suffix}.json is missing or faulty ({error}); "
            "keep one beside it, as BIDS 1.11 describes it"
        ) from None


def _sidecar(path: AnyPath, suffix: str) -> dict[str, Any]:
    """BIDS's inheritance: files whose entities are among this one's, the nearest counting most."""
    entities = set(path.name.split("_")[:-1])
    merged: dict[str, Any] = {}
    for folder in _folders(path):
        candidates = (file for file in folder.iterdir() if file.name.endswith(f"{suffix}.json"))
        for file in sorted(candidates, key=lambda file: -len(file.name)):
            *own, last = file.name.split("_")
            if last == f"{suffix}.json" and set(own) <= entities:
                merged = _read(file) | merged
    return merged


def _read(file: AnyPath) -> dict[str, Any]:
    try:
        text = next(read_bytes(file), b"").decode("utf-8-sig", "replace")
        return msgspec.json.decode(text, type=dict[str, Any])
    except (GazewardError, msgspec.DecodeError) as error:
        raise GazewardError(f"its sidecar {file.name} cannot be used: {error}") from None


def _folders(path: AnyPath) -> list[Any]:
    """The file's folder and, inside a data set, those above it up to the root."""
    folders: list[Any] = [path.absolute().parent if hasattr(path, "absolute") else path.parent]
    while not (folders[-1] / "dataset_description.json").exists():
        if len(folders) == _MAX_DEPTH:
            return folders[:1]
        folders.append(folders[-1].parent)
    return folders


def _projection(physio: Physio, screen: _Screen, configured: ScreenSettings) -> Projection:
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
