"""The JSON sidecars of a BIDS recording, and what they say of its units and its screen."""

import itertools
import json
import math
from typing import Any, TypeVar

import msgspec

from gazeward_bridge.files.names import GAZE_UNITS, gaze_unit_in, key
from gazeward_bridge.files.source import AnyPath, InputFile, Remarks
from gazeward_bridge.geometry import MM_PER_UNIT, Corner
from gazeward_bridge.settings import DEFAULTS, ScreenSettings
from gazeward_protocol.errors import GazewardError

_Shape = TypeVar("_Shape")

_UNITS: dict[str, str] = {
    **GAZE_UNITS,
    **dict.fromkeys(["rad", "radian", "radians"], "rad"),
    **dict.fromkeys(["normalized", "normalised", "proportion"], "normalized"),
    **dict.fromkeys(["percent", "percentage"], "percent"),
    **{
        name: symbol
        for symbol, prefix in (("m", ""), ("cm", "centi"), ("mm", "milli"))
        for name in (symbol, *(f"{prefix}met{end}" for end in ("er", "ers", "re", "res")))
    },
}
_ARBITRARY = {"", "n_a", "a_u", "au", "arbitrary"}
_NOT_GIVEN: tuple[object, ...] = (None, "n/a", "", [], [None, None], ["n/a", "n/a"])
_MAX_DEPTH = 4  # sub/ses/datatype below the data set's root


class Physio(msgspec.Struct, rename="pascal"):
    columns: list[str]
    sampling_frequency: float
    recorded_eye: str = ""


class _Presentation(msgspec.Struct, rename="pascal"):
    screen_distance: float | list[float] | None = None
    screen_size: tuple[float, float] | None = None
    screen_resolution: tuple[int, int] | None = None
    screen_origin: list[str] | str = ""
    environment_coordinates: str = ""  # what the standard's drafts call the origin


def sidecar(path: AnyPath, suffix: str) -> dict[str, Any]:
    """Merge the sidecars that apply to a file, from its folder up to the data set's root."""
    folders: list[Any] = [path.absolute().parent if hasattr(path, "absolute") else path.parent]
    while len(folders) <= _MAX_DEPTH and not (folders[-1] / "dataset_description.json").exists():
        folders.append(folders[-1].parent)
    merged: dict[str, Any] = {}
    for folder in folders if len(folders) <= _MAX_DEPTH else folders[:1]:
        candidates = (file for file in folder.iterdir() if file.name.endswith(f"{suffix}.json"))
        for file in sorted(candidates, key=lambda file: -len(file.name)):
            *entities, last = file.name.split("_")
            if last == f"{suffix}.json" and set(entities) <= set(path.name.split("_")[:-1]):
                merged = _given(_read(file)) | merged
    return merged


def checked(content: object, shape: type[_Shape], suffix: str) -> _Shape:
    try:
        # Not strictly, since programs often write a count of pixels as 1680.0.
        return msgspec.convert(content, shape, strict=False)
    except msgspec.ValidationError as error:
        raise GazewardError(
            f"its _{suffix}.json is missing or faulty ({error}); "
            "keep one beside it, as BIDS 1.11 describes it"
        ) from None


def unit_of(physio: dict[str, Any], columns: list[str]) -> str | None:
    """The unit of these columns; None if none is given, and "?" if it is unknown or they differ."""
    units = set()
    for column in columns:
        own = checked(physio.get(column, {}), dict[str, Any], "physio").get("Units")
        said = (own, physio.get("SampleCoordinateUnits"), gaze_unit_in(column))  # drafts, tables
        words = [key(str(unit or "").replace("%", "percent")) for unit in said]
        units.add(next((_UNITS.get(word, "?") for word in words if word not in _ARBITRARY), None))
    return units.pop() if len(units) == 1 else "?"


def screen_of(file: InputFile) -> tuple[ScreenSettings, Corner | None]:
    """The screen and its origin. BIDS puts them in _events.json, and converters in two more."""
    given: dict[str, Any] = {}
    for suffix in ("physio", "physioevents", "events"):
        content = sidecar(file.path, suffix)
        presentation = checked(content.get("StimulusPresentation", {}), dict[str, Any], suffix)
        given |= content | _given(presentation)
        shown = checked(given, _Presentation, suffix)
    screen: dict[str, Any] = msgspec.structs.asdict(file.settings.screen)
    if distance := shown.screen_distance:
        length = math.hypot(*distance) if isinstance(distance, list) else distance
        screen["distance_mm"] = length * _mm_per_unit("ScreenDistance", length, file.remarks)
    if size := shown.screen_size:
        mm_per_unit = _mm_per_unit("ScreenSize", size[0], file.remarks)
        screen["width_mm"], screen["height_mm"] = (side * mm_per_unit for side in size)
    if counts := shown.screen_resolution:
        short = all(count % 2 for count in counts)  # eye2bids gives 1919 by 1079, the last pixel
        screen["width_px"], screen["height_px"] = (count + short for count in counts)
    try:
        return msgspec.convert(screen, ScreenSettings), _corner(shown)
    except msgspec.ValidationError as error:
        raise GazewardError(
            f"the screen in its sidecars is implausible ({error}); BIDS gives sizes in metres"
        ) from None


def _corner(shown: _Presentation) -> Corner | None:
    said = shown.screen_origin or shown.environment_coordinates
    words = set(key(str(said)).replace("centre", "center").replace("upper", "top").split("_"))
    vertical = words & {"top", "bottom"} or words & {"center"}
    horizontal = words & {"left", "right"} or words & {"center"}
    if len(vertical) == len(horizontal) == 1:
        return vertical.pop(), horizontal.pop()
    if shown.screen_origin:
        raise GazewardError(f'its ScreenOrigin is {said}; give a pair such as ["top", "left"]')
    return None


def _mm_per_unit(name: str, length: float, remarks: Remarks) -> float:
    """BIDS asks for metres, but one of its own examples has a ScreenDistance of 60."""
    for unit, mm in MM_PER_UNIT.items():
        if length > 20 and 250 <= length * mm <= 1500:  # under tenfold, so one unit fits at most
            remarks.note(f"its {name} of {length:g} cannot be in metres, and is taken as {unit}")
            return mm
    return MM_PER_UNIT["m"]


def _given(content: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in content.items() if value not in _NOT_GIVEN}


def _read(file: AnyPath) -> dict[str, Any]:
    try:
        text = b"".join(itertools.islice(InputFile(file, DEFAULTS).lines(), 32))  # 8 MiB
        # Python's own writer, which most converters use, spells an unknown number NaN.
        return msgspec.convert(json.loads(text, parse_constant=lambda _: None), dict[str, Any])
    except (GazewardError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise GazewardError(f"its sidecar {file.name} cannot be used: {error}") from None
