"""What a BIDS recording's coordinates are measured in and from, and how they become degrees."""

import math
from dataclasses import dataclass
from typing import Any

import msgspec

from gazeward_bridge import geometry
from gazeward_bridge.files.bids_sidecars import BidsScreen, Physio
from gazeward_bridge.files.names import GAZE_UNITS, key
from gazeward_bridge.files.remarks import Remarks
from gazeward_bridge.geometry import MM_PER_UNIT, Corner, Projection
from gazeward_bridge.settings import BridgeSettings, ScreenSettings
from gazeward_protocol.errors import GazewardError

_UNITS: dict[str, str] = {
    **GAZE_UNITS,
    **dict.fromkeys(["rad", "radian", "radians"], "rad"),
    **dict.fromkeys(["normalized", "normalised", "proportion"], "normalized"),
    **dict.fromkeys(["percent", "percentage"], "percent"),
    **{
        f"{prefix}{ending}": symbol
        for symbol, prefix in (("m", ""), ("cm", "centi"), ("mm", "milli"))
        for ending in ("meter", "meters", "metre", "metres")
    },
    **{symbol: symbol for symbol in MM_PER_UNIT},
}
_ARBITRARY = {"", "n_a", "a_u", "au", "arbitrary"}
_PER_DEGREE = {"deg": 1.0, "rad": math.pi / 180}
_MAX_METRES = 20
_USUAL_MM = (250, 1500)  # for a screen's width or distance: under tenfold, so one unit fits at most


@dataclass(frozen=True)
class Coordinates:
    projection: Projection
    assumed_unit: str | None = None  # where the sidecars give none
    from_corner: bool = False


def coordinates_of(
    physio: Physio, screen: BidsScreen, settings: BridgeSettings, remarks: Remarks
) -> Coordinates:
    # eye2bids copies an EyeLink's pixels, and calls their unit arbitrary.
    eyelink = key(physio.manufacturer).startswith("sr_research")
    stated = _stated_unit(physio)
    assumed = None if stated else settings.files.units or ("px" if eyelink else None)
    unit = stated or assumed
    if unit not in _UNITS.values():
        return Coordinates(
            geometry.Unknown(
                "the Units of x_coordinate and y_coordinate in its _physio.json must both be one "
                "of pixel, deg, rad, m, cm, mm, normalized or percent; where they are arbitrary, "
                "set units under [bridge.files]"
            )
        )
    corner = _corner(screen)
    if unit in _PER_DEGREE:
        upwards = -1 if corner and corner[0] == "top" else 1
        scale = _PER_DEGREE[unit]
        return Coordinates(geometry.Linear((0.0, 0.0), (scale, upwards * scale)), assumed)
    corner = corner or geometry.CORNERS.get(settings.files.origin or "top-left" * eyelink)
    if corner is None:
        return Coordinates(
            geometry.Unknown(
                "StimulusPresentation in its _events.json must give ScreenOrigin; or set origin = "
                '"top-left", "bottom-left" or "center" under [bridge.files]'
            )
        )
    projection = geometry.from_unit(str(unit), _measured(screen, settings.screen, remarks), corner)
    return Coordinates(projection, assumed, "center" not in corner)


def _stated_unit(physio: Physio) -> str | None:
    units = set()
    for column in (physio.x_coordinate, physio.y_coordinate):
        said = (column.units or "", physio.sample_coordinate_units)
        words = [key(unit.replace("%", "percent")) for unit in said]
        units.add(next((_UNITS.get(word, "?") for word in words if word not in _ARBITRARY), None))
    return units.pop() if len(units) == 1 else "?"


def _corner(screen: BidsScreen) -> Corner | None:
    said = screen.screen_origin or screen.environment_coordinates
    words = set(key(str(said)).replace("centre", "center").replace("upper", "top").split("_"))
    vertical = words & {"top", "bottom"} or words & {"center"}
    horizontal = words & {"left", "right"} or words & {"center"}
    if len(vertical) == len(horizontal) == 1:
        return vertical.pop(), horizontal.pop()
    if screen.screen_origin:
        raise GazewardError(f'its ScreenOrigin is {said}; give a pair such as ["top", "left"]')
    return None


def _measured(screen: BidsScreen, configured: ScreenSettings, remarks: Remarks) -> ScreenSettings:
    given: dict[str, Any] = msgspec.structs.asdict(configured)
    if distance := screen.screen_distance:
        length = math.hypot(*distance) if isinstance(distance, list) else distance
        given["distance_mm"] = length * _mm_per_unit("ScreenDistance", length, remarks)
    if size := screen.screen_size:
        mm_per_unit = _mm_per_unit("ScreenSize", size[0], remarks)
        given["width_mm"], given["height_mm"] = (side * mm_per_unit for side in size)
    if counts := screen.screen_resolution:
        # eye2bids gives the last pixel's number, as in 1919 by 1079.
        short = all(count % 2 for count in counts)
        given["width_px"], given["height_px"] = (count + short for count in counts)
    try:
        return msgspec.convert(given, ScreenSettings)
    except msgspec.ValidationError as error:
        raise GazewardError(
            f"the screen in its sidecars is implausible ({error}); BIDS gives sizes in metres"
        ) from None


def _mm_per_unit(name: str, length: float, remarks: Remarks) -> float:
    """BIDS asks for metres, but one of its own examples has a ScreenDistance of 60."""
    for unit, mm in MM_PER_UNIT.items():
        if length > _MAX_METRES and _USUAL_MM[0] <= length * mm <= _USUAL_MM[1]:
            remarks.note(f"its {name} of {length:g} cannot be in metres, and is taken as {unit}")
            return mm
    return MM_PER_UNIT["m"]
