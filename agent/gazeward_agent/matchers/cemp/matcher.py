"""The CEM-P matcher and its part of a model."""

import math
from collections.abc import Sequence

import numpy as np

from gazeward_agent.matchers.base import Floats, Rows, Template, stacked
from gazeward_agent.matchers.cemp.features import FEATURES, differences, summary
from gazeward_agent.matchers.event_part import EventPart, Positive
from gazeward_agent.matchers.fusion import weighted_mean
from gazeward_agent.model import Model
from gazeward_agent.signal.ivt import HOLLAND, EventDetector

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


class CempMatcher:
    """Compares one number for each feature of the scanpath."""

    def __init__(self, model: Model) -> None:
        part = model.part(PART, CempPart)
        part.require(PART, HOLLAND, NAMES)
        self._sigmas = np.array(part.sigmas)
        self._fusion = weighted_mean(part.weights)

    def extractor(self, rate_hz: float) -> CempExtractor:
        return CempExtractor(rate_hz)

    def encode(self, rows: Rows) -> Rows:
        return rows

    def template(self, recordings: Sequence[Rows]) -> Template:
        return summary(stacked(recordings))

    def similarities(self, probe: Template, templates: Sequence[Template]) -> Floats:
        """Shape (templates, 14), in the order of FEATURES."""
        return gaussian_similarity(differences(probe, templates), self._sigmas)

    def compare(self, probe: Template, templates: Sequence[Template]) -> Floats:
        return self._fusion(self.similarities(probe, templates))
