"""The CEM-B matcher and its part of a model."""

from collections.abc import Sequence

import numpy as np

from gazeward_agent.matchers import fusion as fusions
from gazeward_agent.matchers.base import Floats, Rows, Template, stacked
from gazeward_agent.matchers.cemb.features import (
    FEATURES,
    LIVE,
    FeatureSet,
    with_vigor,
)
from gazeward_agent.matchers.distributions import Statistic
from gazeward_agent.matchers.event_part import EventPart, Positive
from gazeward_agent.model import Model
from gazeward_agent.settings import FusionName
from gazeward_agent.signal.ivt import RIGAS, EventDetector

PART = "cemb"
LIVE_NAMES = tuple(FEATURES[i].name for i in LIVE)


class CembPart(EventPart, frozen=True):
    statistic: Statistic
    b_avg_deg: tuple[Positive, Positive]  # horizontal, vertical


class CembExtractor(EventDetector):
    def __init__(self, rate_hz: float) -> None:
        super().__init__(rate_hz, RIGAS)


class CembMatcher:
    """Compares the distributions of fixation and saccade features."""

    def __init__(self, model: Model, fusion: FusionName) -> None:
        part = model.part(PART, CembPart)
        part.require(PART, RIGAS, LIVE_NAMES)
        self._b_avg_deg = part.b_avg_deg
        self._features = FeatureSet(FEATURES, part.statistic)
        self._live = np.array(LIVE)
        match fusion:
            case "sm":
                self._fusion = fusions.weighted_mean(np.ones(len(LIVE)))
            case "wm":
                self._fusion = fusions.weighted_mean(part.weights)
            case "rf":
                self._fusion = fusions.random_forest(model)
            case "lr":
                self._fusion = fusions.likelihood_ratio(model)

    def extractor(self, rate_hz: float) -> CembExtractor:
        return CembExtractor(rate_hz)

    def encode(self, rows: Rows) -> Rows:
        return with_vigor(rows, self._b_avg_deg)

    def template(self, recordings: Sequence[Rows]) -> Template:
        return self._features.distributions(stacked(recordings))

    def similarities(self, probe: Template, templates: Sequence[Template]) -> Floats:
        """Shape (templates, 18), in the order of FEATURES."""
        return self._features.similarities(probe, templates)

    def fuse(self, similarities: Floats) -> Floats:
        """The scores for what `similarities` returned."""
        return self._fusion(similarities.take(self._live, axis=1))

    def compare(self, probe: Template, templates: Sequence[Template]) -> Floats:
        return self.fuse(self.similarities(probe, templates))
