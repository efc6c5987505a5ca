"""The 14 features of Holland and Komogortsev's Figure 2, comparable between unequal lengths.

The paper's recordings are all as long as each other. Here totals are divided by the time observed,
and the two features that grow with time, but not in proportion, are compared at equal lengths.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gazeward_agent.matchers.base import Template
from gazeward_agent.matchers.cemp.geometry import count_regions, hull_area_deg2
from gazeward_agent.signal import columns as c
from gazeward_agent.signal.tables import Floats, Rows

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
