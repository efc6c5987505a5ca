"""The CEM-P matcher and its part of a model."""

import math
from collections.abc import Sequence

import numpy as np

from gazeward_agent.matchers.base import Matcher, Template, with_amounts
from gazeward_agent.matchers.cemp.features import FEATURES, differences, summary
from gazeward_agent.matchers.event_part import EventPart, Positive
from gazeward_agent.matchers.fusion import weighted_mean
from gazeward_agent.model import Model
from gazeward_agent.settings import FusionName
from gazeward_agent.signal.ivt import HOLLAND, EventDetector
from gazeward_agent.signal.tables import Floats, Rows

PART = "cemp"
NAMES = tuple(feature.name for feature in FEATURES)
_erfc = np.vectorize(math.erfc, otypes=[float])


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
