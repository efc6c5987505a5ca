"""From a source's own units to degrees: x rightwards and y upwards from the screen's centre."""

from collections.abc import Callable
from dataclasses import dataclass
from math import copysign

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge.settings import ScreenSettings
from gazeward_protocol.errors import GazewardError

Gaze = NDArray[np.float64]  # the last axis is (x, y)
Projection = Callable[[Gaze], Gaze]
Pair = tuple[float, float]
PixelRange = tuple[float, float, float, float]  # left, top, right, bottom, as in GAZE_COORDS
Corner = tuple[str, str]  # top, bottom or center; then left, right or center

TOP_LEFT = ("top", "left")
CORNERS = {"top-left": TOP_LEFT, "bottom-left": ("bottom", "left"), "center": ("center", "center")}
MM_PER_UNIT = {"m": 1000.0, "cm": 10.0, "mm": 1.0}
HREF_DISTANCE = 15_000.0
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
class Plane:
    """A flat surface that faces the eye, its distance given in each axis's own signed unit."""

    centre: Pair
    distance: Pair

    def __call__(self, gaze: Gaze) -> Gaze:
        degrees: Gaze = np.degrees(np.arctan((gaze - self.centre) / self.distance))
        return degrees


@dataclass(frozen=True)
class Linear:
    """A fixed, signed number of units per degree."""

    centre: Pair
    per_degree: Pair

    def __call__(self, gaze: Gaze) -> Gaze:
        degrees: Gaze = (gaze - self.centre) / self.per_degree
        return degrees


DEGREES = Linear((0.0, 0.0), (1.0, 1.0))
HREF = Plane((0.0, 0.0), (HREF_DISTANCE, -HREF_DISTANCE))


def from_screen(screen: ScreenSettings, pixels: PixelRange | None = None) -> Projection:
    """Pixels to degrees by the measured screen. The source's own pixel range comes first."""
    pixels = pixels or _configured_range(screen)
    if not (pixels and screen.width_mm and screen.height_mm and screen.distance_mm):
        return _ask_for(screen, _SIZES if pixels else _SIZES + _COUNTS)
    across, up = _extent(pixels)
    x_per_mm, y_per_mm = across / screen.width_mm, up / screen.height_mm
    return Plane(_centre(pixels), (screen.distance_mm * x_per_mm, screen.distance_mm * y_per_mm))


def from_resolution(
    screen: ScreenSettings, pixels: PixelRange | None, px_per_deg: Pair | None
) -> Projection:
    """Pixels to degrees by the tracker's own mean scale, or by the screen where it gave none."""
    if px_per_deg is None:
        return from_screen(screen, pixels)
    pixels = pixels or _configured_range(screen)
    if pixels is None:
        return _ask_for(screen, _COUNTS)
    across, up = _extent(pixels)
    return Linear(_centre(pixels), (copysign(px_per_deg[0], across), copysign(px_per_deg[1], up)))


def from_fractions(screen: ScreenSettings) -> Projection:
    """To degrees from shares of the screen's width and height, counted from the top left."""
    require_measured(screen)
    return from_unit("normalized", screen, TOP_LEFT)


def from_unit(unit: str, screen: ScreenSettings, corner: Corner) -> Projection:
    """To degrees from px, normalized, percent, mm, cm or m, counted from a place on the screen."""
    needed = _SIZES + _COUNTS if unit == "px" else _SIZES
    if not all(getattr(screen, name) for name in needed):
        return _ask_for(screen, needed)
    width_mm, height_mm, distance_mm = require_measured(screen)
    extents = {
        "px": (screen.width_px or 0, screen.height_px or 0),
        "normalized": (1.0, 1.0),
        "percent": (100.0, 100.0),
        **{name: (width_mm / mm, height_mm / mm) for name, mm in MM_PER_UNIT.items()},
    }
    across, up = extents[unit]
    last = 1 if unit == "px" else 0  # pixels are numbered from 0 to one less than their count
    vertical, horizontal = corner
    return Plane(
        (
            0.0 if horizontal == "center" else (across - last) / 2,
            0.0 if vertical == "center" else (up - last) / 2,
        ),
        (
            distance_mm * (across / width_mm) * (-1 if horizontal == "right" else 1),
            distance_mm * (up / height_mm) * (-1 if vertical == "top" else 1),
        ),
    )


def require_measured(screen: ScreenSettings) -> tuple[float, float, float]:
    """The screen's width, height and distance in millimetres."""
    if not (screen.width_mm and screen.height_mm and screen.distance_mm):
        raise UnknownGeometryError(_ask_for(screen, _SIZES).remedy)
    return screen.width_mm, screen.height_mm, screen.distance_mm


def pixel_range(numbers: list[float]) -> PixelRange | None:
    """The four numbers of GAZE_COORDS or screen_pixel_coords, if they enclose an area."""
    if len(numbers) != 4:
        return None
    left, top, right, bottom = numbers
    return (left, top, right, bottom) if right != left and bottom != top else None


def _configured_range(screen: ScreenSettings) -> PixelRange | None:
    if screen.width_px is None or screen.height_px is None:
        return None
    return (0.0, 0.0, screen.width_px - 1.0, screen.height_px - 1.0)


def _extent(pixels: PixelRange) -> Pair:
    """Pixels rightwards and upwards across the screen: negative if they count the other way."""
    across, up = pixels[2] - pixels[0], pixels[1] - pixels[3]
    return across + copysign(1, across), up + copysign(1, up)


def _centre(pixels: PixelRange) -> Pair:
    return (pixels[0] + pixels[2]) / 2, (pixels[1] + pixels[3]) / 2


def _ask_for(screen: ScreenSettings, names: list[str]) -> Unknown:
    unset = [name for name in names if getattr(screen, name) is None]
    return Unknown(
        "turning screen positions into degrees needs the screen's geometry: "
        f"set {', '.join(unset)} under [bridge.screen] in the configuration"
    )
