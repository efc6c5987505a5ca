"""CEM-B with saccadic vigor and acceleration (Rigas, Komogortsev and Shadmehr, 2016).

It compares the distributions of the 18 features in the paper's Table 1.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers import fusion as rules
from gazeward_agent.matchers.base import Matcher, Template, with_amounts
from gazeward_agent.matchers.distributions import Statistic, compare_rows
from gazeward_agent.matchers.fusion import EventPart, Positive
from gazeward_agent.model import Model
from gazeward_agent.settings import FusionName
from gazeward_agent.signal import columns as c
from gazeward_agent.signal.equations import vigor
from gazeward_agent.signal.ivt import RIGAS, EventDetector
from gazeward_agent.signal.tables import Floats, Rows
from gazeward_protocol.compiled import kernel

PART = "cemb"
# Vigor depends on a fit, so `with_vigor` appends it to the event table.
VIGOR_X, VIGOR_Y = c.WIDTH, c.WIDTH + 1


class Feature(NamedTuple):
    name: str
    kind: int
    column: int
    group: Literal["original", "vigor", "acceleration"] = "original"


FEATURES = (
    Feature("fixation_start_ms", c.FIXATION, c.START_MS),
    Feature("fixation_duration_ms", c.FIXATION, c.DURATION_MS),
    Feature("fixation_centroid_x_deg", c.FIXATION, c.CENTROID_X),
    Feature("fixation_centroid_y_deg", c.FIXATION, c.CENTROID_Y),
    Feature("saccade_start_ms", c.SACCADE, c.START_MS),
    Feature("saccade_duration_ms", c.SACCADE, c.DURATION_MS),
    Feature("amplitude_x_deg", c.SACCADE, c.AMPLITUDE_X),
    Feature("amplitude_y_deg", c.SACCADE, c.AMPLITUDE_Y),
    Feature("mean_velocity_x_deg_s", c.SACCADE, c.MEAN_VELOCITY_X),
    Feature("mean_velocity_y_deg_s", c.SACCADE, c.MEAN_VELOCITY_Y),
    Feature("peak_velocity_x_deg_s", c.SACCADE, c.PEAK_VELOCITY_X),
    Feature("peak_velocity_y_deg_s", c.SACCADE, c.PEAK_VELOCITY_Y),
    Feature("vigor_x_deg_s", c.SACCADE, VIGOR_X, "vigor"),
    Feature("vigor_y_deg_s", c.SACCADE, VIGOR_Y, "vigor"),
    Feature("mean_acceleration_x_deg_s2", c.SACCADE, c.MEAN_ACCELERATION_X, "acceleration"),
    Feature("mean_acceleration_y_deg_s2", c.SACCADE, c.MEAN_ACCELERATION_Y, "acceleration"),
    Feature("acceleration_ratio_x", c.SACCADE, c.ACCELERATION_RATIO_X, "acceleration"),
    Feature("acceleration_ratio_y", c.SACCADE, c.ACCELERATION_RATIO_Y, "acceleration"),
)
# What the matcher fuses, as indices into FEATURES: a start time says nothing in a rolling window.
LIVE = tuple(i for i, feature in enumerate(FEATURES) if feature.column != c.START_MS)
LIVE_NAMES = tuple(FEATURES[i].name for i in LIVE)


@kernel
def with_vigor(rows: Rows, b_avg_deg: tuple[float, float]) -> Rows:
    """The event table with the columns VIGOR_X and VIGOR_Y."""
    out = np.empty((len(rows), c.WIDTH + 2))
    for i in range(len(rows)):
        for column in range(c.WIDTH):
            out[i, column] = rows[i, column]
        for axis in range(2):
            out[i, VIGOR_X + axis] = vigor(
                rows[i, c.PEAK_VELOCITY_X + axis], rows[i, c.AMPLITUDE_X + axis], b_avg_deg[axis]
            )
    return out


class FeatureSet:
    """Some of the features, in the table's order, which has the fixations' first."""

    def __init__(self, features: Sequence[Feature] = FEATURES, statistic: Statistic = "ks") -> None:
        self._columns = [
            np.array([feature.column for feature in features if feature.kind == kind], np.int64)
            for kind in (c.FIXATION, c.SACCADE)
        ]
        self._count = len(features)
        self._is_ks = statistic == "ks"

    def distributions(self, rows: Rows) -> Template:
        """Each feature's sorted values, from rows that have their vigor."""
        fixations = _gather(rows, c.FIXATION, self._columns[0])
        saccades = _gather(rows, c.SACCADE, self._columns[1])
        fixations.sort()  # numpy sorts with vector instructions; numba does not
        saccades.sort()
        return {"fixations": fixations, "saccades": saccades}

    def similarities(self, probe: Template, templates: Sequence[Template]) -> Floats:
        """Shape (templates, features); a row of NaN where either side has too few events."""
        out = np.empty((len(templates), self._count))
        split, scorable = len(self._columns[0]), _enough(probe)
        fixations, saccades = probe["fixations"], probe["saccades"]
        for i, template in enumerate(templates):
            if scorable and _enough(template):
                compare_rows(fixations, template["fixations"], self._is_ks, out[i])
                compare_rows(saccades, template["saccades"], self._is_ks, out[i, split:])
            else:
                out[i] = np.nan
        return out


def _enough(distributions: Template) -> bool:
    fixations: int = distributions["fixations"].shape[1]
    saccades: int = distributions["saccades"].shape[1]
    return fixations >= c.MIN_EVENTS and saccades >= c.MIN_EVENTS


@kernel
def _gather(rows: Rows, kind: int, columns: NDArray[np.int64]) -> Floats:
    count = 0
    for i in range(len(rows)):
        count += rows[i, c.KIND] == kind
    values, event = np.empty((len(columns), count)), 0
    for i in range(len(rows)):
        if rows[i, c.KIND] == kind:
            for feature in range(len(columns)):
                values[feature, event] = rows[i, columns[feature]]
            event += 1
    return values


class CembPart(EventPart, frozen=True):
    statistic: Statistic
    b_avg_deg: tuple[Positive, Positive]  # horizontal, vertical


class CembExtractor(EventDetector):
    def __init__(self, rate_hz: float) -> None:
        super().__init__(rate_hz, RIGAS)


class CembMatcher(Matcher):
    """Compares the distributions of fixation and saccade features."""

    name = PART
    features = LIVE_NAMES
    fusions = get_args(FusionName)

    def __init__(self, model: Model, fusion: FusionName = "wm") -> None:
        self._rule = f"{PART}_{fusion}"
        part = model.part(PART, CembPart)
        part.require(PART, RIGAS, LIVE_NAMES)
        self._b_avg_deg = part.b_avg_deg
        self._features = FeatureSet(FEATURES, part.statistic)
        self._live = np.array(LIVE)
        match fusion:
            case "sm":
                self._fusion = rules.weighted_mean(np.ones(len(LIVE)))
            case "wm":
                self._fusion = rules.weighted_mean(part.weights)
            case "rf":
                self._fusion = rules.random_forest(model)
            case "lr":
                self._fusion = rules.likelihood_ratio(model)

    @property
    def rule(self) -> str:
        return self._rule

    def encode(self, rows: Rows) -> Rows:
        return with_vigor(rows, self._b_avg_deg)

    def template(self, rows: Rows) -> Template:
        return self._features.distributions(rows)

    def similarities(self, probe: Template, templates: Sequence[Template]) -> Floats:
        """Shape (templates, 18), in the order of FEATURES."""
        return self._features.similarities(probe, templates)

    def fused(self, probe: Template, templates: Sequence[Template]) -> tuple[Floats, Floats]:
        """The scores, and the similarities of the live features behind them."""
        live = self.similarities(probe, templates).take(self._live, axis=1)
        return self._fusion(live), live

    def compare(self, probe: Template, templates: Sequence[Template]) -> Floats:
        return self.fused(probe, templates)[0]

    def measures(self, probe: Template, templates: Sequence[Template]) -> tuple[Floats, Floats]:
        scores, similarities = self.fused(probe, templates)
        return with_amounts(probe, templates, scores), similarities
