"""CEM-P: complex eye movement patterns (Holland and Komogortsev, 2013).

It compares the 14 features of the paper's Figure 2. The paper's recordings are all equally long.
Here totals are divided by the time observed, and the two features that grow with time, but not in
proportion, are compared at equal lengths.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gazeward_agent.matchers.base import Matcher, Template, with_amounts
from gazeward_agent.matchers.fusion import EventPart, Positive, weighted_mean
from gazeward_agent.model import Model
from gazeward_agent.settings import FusionName
from gazeward_agent.signal import columns as c
from gazeward_agent.signal.ivt import HOLLAND, EventDetector
from gazeward_agent.signal.tables import Floats, Rows
from gazeward_protocol.compiled import kernel

PART = "cemp"
REGION_RADIUS_DEG = 2.0
_erfc = np.vectorize(math.erfc, otypes=[float])
_SHORTEST_PIECE_S = 2.0


class Scanpath:
    """The events of one window, by kind."""

    def __init__(self, rows: Rows) -> None:
        is_fixation = rows[:, c.KIND] == c.FIXATION
        self.fixations, self.saccades = rows[is_fixation], rows[~is_fixation]
        self.points = np.ascontiguousarray(self.fixations[:, c.CENTROID_X : c.CENTROID_Y + 1])
        self.vectors = self.saccades[:, c.AMPLITUDE_X : c.AMPLITUDE_Y + 1]
        self.amplitudes = np.hypot(self.vectors[:, 0], self.vectors[:, 1])
        # Blinks and pauses are in no event, so they do not count as time observed.
        self.seconds = float(rows[:, c.DURATION_MS].sum()) / 1000


def slope(x: Floats, y: Floats) -> float:
    """By least squares; zero if x never varies."""
    dx = x - x.mean()
    return float(dx @ y / (dx @ dx)) if np.ptp(x) > 1e-9 else 0.0


def main_sequence_slope(path: Scanpath) -> float:
    """The exponent of the power law from amplitude to peak velocity."""
    # Saccades joined across a short fixation can add up to no distance at all.
    amplitudes = np.maximum(path.amplitudes, 0.1)
    return slope(np.log(amplitudes), np.log(path.saccades[:, c.PEAK_SPEED]))


def waveform_q(path: Scanpath) -> float:
    """Peak over mean velocity: 1.5 for a parabolic profile, 2 for a triangular one."""
    return float(np.mean(path.saccades[:, c.PEAK_SPEED] / path.saccades[:, c.MEAN_SPEED]))


def inflections(path: Scanpath) -> int:
    """Saccades that reverse the one before, horizontally or vertically."""
    return int(np.count_nonzero((path.vectors[1:] * path.vectors[:-1] < 0).any(axis=1)))


def hull_area_deg2(points: Floats) -> float:
    """The area of the convex hull: zero for points on a line, where Qhull would fail."""
    ordered = points[np.lexsort((points[:, 1], points[:, 0]))]
    return _area_under_chain(ordered) + _area_under_chain(ordered[::-1].copy())


@kernel
def _area_under_chain(ordered: Floats) -> float:
    """One half of Andrew's monotone chain, and its terms of the shoelace formula."""
    x, y = np.empty(len(ordered)), np.empty(len(ordered))
    n = 0
    for i in range(len(ordered)):
        px, py = ordered[i, 0], ordered[i, 1]
        while n >= 2:
            if (x[n - 1] - x[n - 2]) * (py - y[n - 2]) > (y[n - 1] - y[n - 2]) * (px - x[n - 2]):
                break
            n -= 1
        x[n], y[n] = px, py
        n += 1
    area = 0.0
    for i in range(n - 1):
        area += (x[i] * y[i + 1] - x[i + 1] * y[i]) / 2
    return area


@kernel
def count_regions(points: Floats) -> int:
    """Leader clustering: a fixation far from every region's first fixation founds a new region."""
    leaders = np.empty(len(points), np.int64)
    count = 0
    for i in range(len(points)):
        for j in leaders[:count]:
            dx, dy = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
            if dx**2 + dy**2 <= REGION_RADIUS_DEG**2:
                break
        else:
            leaders[count] = i
            count += 1
    return count


class ScanpathFeature(NamedTuple):
    name: str
    of: Callable[[Scanpath], float]
    extent: Callable[[Floats], float] | None = None  # if it grows with time: the same, of points


def _extent(name: str, of_points: Callable[[Floats], float]) -> ScanpathFeature:
    return ScanpathFeature(name, lambda path: of_points(path.points), of_points)


FEATURES = (
    ScanpathFeature("fixations_per_s", lambda p: len(p.fixations) / p.seconds),
    ScanpathFeature("mean_fixation_duration_ms", lambda p: p.fixations[:, c.DURATION_MS].mean()),
    ScanpathFeature("mean_amplitude_deg", lambda p: p.amplitudes.mean()),
    ScanpathFeature("mean_amplitude_x_deg", lambda p: np.abs(p.vectors[:, 0]).mean()),
    ScanpathFeature("mean_amplitude_y_deg", lambda p: np.abs(p.vectors[:, 1]).mean()),
    ScanpathFeature("mean_velocity_deg_s", lambda p: p.saccades[:, c.MEAN_SPEED].mean()),
    ScanpathFeature("mean_peak_velocity_deg_s", lambda p: p.saccades[:, c.PEAK_SPEED].mean()),
    ScanpathFeature(
        "duration_slope_ms_deg", lambda p: slope(p.amplitudes, p.saccades[:, c.DURATION_MS])
    ),
    ScanpathFeature("main_sequence_slope", main_sequence_slope),
    ScanpathFeature("waveform_q", waveform_q),
    ScanpathFeature("scanpath_deg_per_s", lambda p: p.amplitudes.sum() / p.seconds),
    _extent("hull_area_deg2", hull_area_deg2),
    _extent("regions_of_interest", count_regions),
    ScanpathFeature("inflections_per_s", lambda p: inflections(p) / p.seconds),
)
NAMES = tuple(feature.name for feature in FEATURES)
_EXTENTS = {i: feature.extent for i, feature in enumerate(FEATURES) if feature.extent}


def features(rows: Rows) -> Floats:
    """The 14 values; all NaN if there are too few events."""
    path = Scanpath(rows)
    if min(len(path.fixations), len(path.saccades)) < c.MIN_EVENTS:
        return np.full(len(FEATURES), np.nan)
    return np.array([feature.of(path) for feature in FEATURES])


def summary(rows: Rows) -> Template:
    """The features, and the mean extents of the window's halves, quarters and so on."""
    values, path = features(rows), Scanpath(rows)
    lengths_s, extents = [path.seconds], [values[list(_EXTENTS)]]
    elapsed_s = (np.cumsum(rows[:, c.DURATION_MS]) / 1000)[rows[:, c.KIND] == c.FIXATION]
    while (length_s := lengths_s[0] / 2) >= _SHORTEST_PIECE_S:
        edges_s = length_s * np.arange(1, 2 ** len(lengths_s))
        pieces = np.split(path.points, np.searchsorted(elapsed_s, edges_s))
        lengths_s.insert(0, length_s)
        extents.insert(0, np.array([np.mean([of(p) for p in pieces]) for of in _EXTENTS.values()]))
    return {"values": values, "lengths_s": np.array(lengths_s), "extents": np.array(extents)}


def differences(probe: Template, templates: Sequence[Template]) -> Floats:
    """Probe less template, shape (templates, 14), each pair at the length of its shorter side."""
    out = np.empty((len(templates), len(FEATURES)))
    for row, template in zip(out, templates, strict=True):
        length_s = min(probe["lengths_s"][-1], template["lengths_s"][-1])
        row[:] = _values_at(probe, length_s) - _values_at(template, length_s)
    return out


def _values_at(summarised: Template, length_s: float) -> Floats:
    values = summarised["values"]
    if length_s < summarised["lengths_s"][-1]:
        values = values.copy()
        for i, extents in zip(_EXTENTS, summarised["extents"].T, strict=True):
            values[i] = np.interp(length_s, summarised["lengths_s"], extents)
    return values


class CempPart(EventPart, frozen=True):
    sigmas: tuple[Positive, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.sigmas) != len(self.features):
            raise ValueError("each feature needs a standard deviation")


def gaussian_similarity(difference: Floats, sigmas: Floats) -> Floats:
    """Holland Eq. 1: 1 - |2 Phi(difference / sigma) - 1|, which is the two tails beyond it."""
    return np.asarray(_erfc(np.abs(difference) / (sigmas * np.sqrt(2))))


class CempExtractor(EventDetector):
    def __init__(self, rate_hz: float) -> None:
        super().__init__(rate_hz, HOLLAND)


class CempMatcher(Matcher):
    """Compares one number for each feature of the scanpath."""

    name = PART
    extractor = CempExtractor
    features = NAMES

    def __init__(self, model: Model, fusion: FusionName = "wm") -> None:
        part = model.part(PART, CempPart)
        part.require(PART, HOLLAND, NAMES)
        self._sigmas = np.array(part.sigmas)
        self._fusion = weighted_mean(part.weights)

    def template(self, rows: Rows) -> Template:
        return summary(rows)

    def similarities(self, probe: Template, templates: Sequence[Template]) -> Floats:
        """Shape (templates, 14), in the order of FEATURES."""
        return gaussian_similarity(differences(probe, templates), self._sigmas)

    def compare(self, probe: Template, templates: Sequence[Template]) -> Floats:
        return self._fusion(self.similarities(probe, templates))

    def measures(self, probe: Template, templates: Sequence[Template]) -> tuple[Floats, Floats]:
        similarities = self.similarities(probe, templates)
        return with_amounts(probe, templates, self._fusion(similarities)), similarities
