"""From a source's own units to degrees: x rightwards and y upwards from the screen's centre."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge.settings import ScreenSettings
from gazeward_protocol.errors import GazewardError

Gaze = NDArray[np.float64]  # the last axis is (x, y)
Projection = Callable[[Gaze], Gaze]
Pair = tuple[float, float]
PixelRange = tuple[float, float, float, float]  # left, top, right, bottom, as in GAZE_COORDS
Corner = tuple[str, str]  # top, bottom or center; then left, right or center

CORNERS = {"top-left": ("top", "left"), "bottom-left": ("bottom", "left")}
CORNERS["center"] = ("center", "center")
MM_PER_UNIT = {"m": 1000.0, "cm": 10.0, "mm": 1.0}
# The last three are PsychoPy's, whose degrees are in proportion to the distance on the screen.
CENTRED_UNITS = ("deg", "rad", "flat deg", "height", "norm")
_SIZES = ["width_mm", "height_mm", "distance_mm"]
_COUNTS = ["width_px", "height_px"]


class UnknownGeometryError(GazewardError):
    """The samples are readable, but nothing says how they become degrees."""


@dataclass(frozen=True)
class Unknown:
    """Stands in for a projection, so that a file can be counted even if it cannot be converted."""

    remedy: str

    def __call__(self, gaze: Gaze) -> Gaze:
        raise UnknownGeometryError(self.remedy)


@dataclass(frozen=True)
class Converter:
    """Turns gaze into degrees from the centre.

    `units` is the number in a degree or, if `flat`, the distance to a surface that faces the eye.
    It is negative for an axis that counts leftwards or downwards.
    """

    centre: Pair
    units: Pair
    flat: bool = False

    def __call__(self, gaze: Gaze) -> Gaze:
        scaled = np.empty(gaze.shape)
        for axis in (0, 1):  # several times quicker than broadcasting a pair
            scaled[..., axis] = (gaze[..., axis] - self.centre[axis]) / self.units[axis]
        return np.degrees(np.arctan(scaled)) if self.flat else scaled


DEGREES: Projection = np.asarray
HREF = Converter((0.0, 0.0), (15_000.0, -15_000.0), flat=True)


def from_pixels(
    screen: ScreenSettings, pixels: PixelRange | None, px_per_deg: Pair | None = None
) -> Projection:
    """To degrees by the tracker's own scale and pixel range, or else by the configured screen."""
    if unset := _unset(screen, _SIZES * (px_per_deg is None) + _COUNTS * (pixels is None)):
        return unset
    last = (screen.width_px or 0) - 1.0, (screen.height_px or 0) - 1.0
    left, top, right, bottom = pixels or (0.0, 0.0, *last)
    centre = (left + right) / 2, (top + bottom) / 2
    across, up = (span + math.copysign(1, span) for span in (right - left, top - bottom))
    if px_per_deg:
        return Converter(
            centre, (math.copysign(px_per_deg[0], across), math.copysign(px_per_deg[1], up))
        )
    return _screen(screen, centre, across, up)


def from_fractions(screen: ScreenSettings) -> Projection:
    """To degrees from shares of the screen's width and height, counted from the top left."""
    require_measured(screen)
    return from_unit("normalized", screen)


def from_unit(unit: str, screen: ScreenSettings, corner: Corner | None = None) -> Projection:
    """To degrees from any unit, counted from this place, or else from the unit's usual one."""
    vertical, horizontal = corner or CORNERS["center" if unit in CENTRED_UNITS else "top-left"]
    upwards = -1 if vertical == "top" else 1
    if per_unit := {"deg": 1.0, "rad": math.pi / 180, "flat deg": 180 / math.pi}.get(unit):
        return Converter((0.0, 0.0), (per_unit, upwards * per_unit), flat=unit == "flat deg")
    if unset := _unset(screen, _SIZES + _COUNTS * (unit == "px")):
        return unset
    width_mm, height_mm, _ = require_measured(screen)
    across, up = {
        "px": (screen.width_px or 0, screen.height_px or 0),
        "normalized": (1.0, 1.0),
        "percent": (100.0, 100.0),
        "height": (width_mm / height_mm, 1.0),
        "norm": (2.0, 2.0),
        **{name: (width_mm / mm, height_mm / mm) for name, mm in MM_PER_UNIT.items()},
    }[unit]
    last = 1 if unit == "px" else 0  # pixels are numbered from 0 to one less than their count
    centre = (
        (across - last) / 2 * (horizontal != "center"),
        (up - last) / 2 * (vertical != "center"),
    )
    return _screen(screen, centre, -across if horizontal == "right" else across, upwards * up)


def require_measured(screen: ScreenSettings) -> tuple[float, float, float]:
    """The screen's width, height and distance in millimetres."""
    if unset := _unset(screen, _SIZES):
        raise UnknownGeometryError(unset.remedy)
    return screen.width_mm or 0, screen.height_mm or 0, screen.distance_mm or 0


def pixel_range(numbers: list[float]) -> PixelRange | None:
    """The four numbers of GAZE_COORDS or screen_pixel_coords, if they enclose an area."""
    if len(numbers) != 4:
        return None
    left, top, right, bottom = numbers
    return (left, top, right, bottom) if right != left and bottom != top else None


def _screen(screen: ScreenSettings, centre: Pair, across: float, up: float) -> Converter:
    """The measured screen, which spans so many units rightwards and upwards."""
    width_mm, height_mm, distance_mm = require_measured(screen)
    return Converter(
        centre, (distance_mm * (across / width_mm), distance_mm * (up / height_mm)), True
    )


def _unset(screen: ScreenSettings, names: list[str]) -> Unknown | None:
    unset = ", ".join(name for name in names if getattr(screen, name) is None)
    need = "turning screen positions into degrees needs the screen's geometry"
    return (
        Unknown(f"{need}: set {unset} under [bridge.screen] in the configuration")
        if unset
        else None
    )
