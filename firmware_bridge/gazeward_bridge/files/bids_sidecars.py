"""The JSON sidecars of a BIDS recording, found by BIDS's inheritance rules."""

import itertools
import json
from typing import Any, TypeVar

import msgspec

from gazeward_bridge.files.source import AnyPath, read_lines
from gazeward_protocol.errors import GazewardError

_MAX_DEPTH = 4  # sub/ses/datatype below the data set's root
_MAX_PIECES = 16  # 8 MiB
_Shape = TypeVar("_Shape")


class _Column(msgspec.Struct, rename="pascal"):
    units: str | None = None


class Physio(msgspec.Struct, rename="pascal"):
    columns: list[str]
    sampling_frequency: float
    recorded_eye: str
    x_coordinate: _Column = msgspec.field(name="x_coordinate", default_factory=_Column)
    y_coordinate: _Column = msgspec.field(name="y_coordinate", default_factory=_Column)
    manufacturer: str = ""
    sample_coordinate_units: str = ""  # from the standard's drafts, which eye2bids follows


class BidsScreen(msgspec.Struct, rename="pascal"):
    screen_distance: float | list[float] | None = None
    screen_size: tuple[float, float] | None = None
    screen_resolution: tuple[int, int] | None = None
    screen_origin: list[str] | str = ""
    environment_coordinates: str = ""  # the drafts' name for the origin


def physio_of(path: AnyPath) -> Physio:
    return _checked(sidecar(path, "physio"), Physio, "physio")


def screen_of(path: AnyPath) -> BidsScreen:
    """BIDS puts the screen in _events.json, and converters in any of three sidecars."""
    given: dict[str, Any] = {}
    for suffix in ("physio", "physioevents", "events"):
        content = sidecar(path, suffix)
        presentation = content.get("StimulusPresentation", {})
        given |= content | _given(_checked(presentation, dict[str, Any], suffix))
        screen = _checked(given, BidsScreen, suffix)
    return screen


def sidecar(path: AnyPath, suffix: str) -> dict[str, Any]:
    """The files whose entities are among this one's, the nearest counting most."""
    entities = set(path.name.split("_")[:-1])
    merged: dict[str, Any] = {}
    for folder in _folders(path):
        candidates = (file for file in folder.iterdir() if file.name.endswith(f"{suffix}.json"))
        for file in sorted(candidates, key=lambda file: -len(file.name)):
            *own, last = file.name.split("_")
            if last == f"{suffix}.json" and set(own) <= entities:
                merged = _given(_read(file)) | merged
    return merged


def _given(content: dict[str, Any]) -> dict[str, Any]:
    """Converters write each of these for what they were not told."""
    unknown: tuple[object, ...] = (None, "n/a", "", [], [None, None], ["n/a", "n/a"])
    return {name: value for name, value in content.items() if value not in unknown}


def _checked(content: object, shape: type[_Shape], suffix: str) -> _Shape:
    try:
        # Not strictly, since programs often write a count of pixels as 1680.0.
        return msgspec.convert(content, shape, strict=False)
    except msgspec.ValidationError as error:
        raise GazewardError(
            f"its _{suffix}.json is missing or faulty ({error}); "
            "keep one beside it, as BIDS 1.11 describes it"
        ) from None


def _read(file: AnyPath) -> dict[str, Any]:
    try:
        text = b"".join(itertools.islice(read_lines(file, None), _MAX_PIECES))
        # Python's own writer, which most converters use, spells an unknown number NaN.
        content = json.loads(text, parse_constant=lambda _: None)
        return msgspec.convert(content, dict[str, Any])
    except (GazewardError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise GazewardError(f"its sidecar {file.name} cannot be used: {error}") from None


def _folders(path: AnyPath) -> list[Any]:
    """The file's folder and, inside a data set, those above it up to the root."""
    folders: list[Any] = [path.absolute().parent if hasattr(path, "absolute") else path.parent]
    while not (folders[-1] / "dataset_description.json").exists():
        if len(folders) == _MAX_DEPTH:
            return folders[:1]
        folders.append(folders[-1].parent)
    return folders
