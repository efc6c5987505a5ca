"""The CEM-B matcher and its part of a model."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from gazeward_agent.matchers import fusion as rules
from gazeward_agent.matchers.base import Matcher, Template, with_amounts
from gazeward_agent.matchers.cemb.features import FEATURES, LIVE, FeatureSet, with_vigor
from gazeward_agent.matchers.distributions import Statistic
from gazeward_agent.matchers.event_part import EventPart, Positive
from gazeward_agent.model import Model
from gazeward_agent.settings import FusionName
from gazeward_agent.signal.ivt import RIGAS, EventDetector
from gazeward_agent.signal.tables import Floats, Rows

PART = "cemb"
LIVE_NAMES = tuple(FEATURES[i].name for i in LIVE)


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
