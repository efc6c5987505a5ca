"""The default matcher: the learned one, with CEM-B's rolling distributions as one more measure."""

import math
from collections.abc import Sequence

import numpy as np

from gazeward_agent.matchers.base import Columns, Summariser, Template
from gazeward_agent.matchers.cemb import CembMatcher
from gazeward_agent.matchers.learned import MEASURES, LearnedMatcher, pooling
from gazeward_agent.model import Model
from gazeward_agent.settings import FusionName
from gazeward_agent.signal.tables import EVENTS, Floats, Tables, stacked

_LIKENESS = [pooling.COSINE, pooling.CENTRED_COSINE, pooling.NEARNESS]
_TASK = [pooling.OTHER_TASK, pooling.SCATTER]
_CONTEXT = [*_TASK, pooling.NEAREST_TWIN, pooling.OWN_NEAREST_TWIN, pooling.OWN_SIZE]


class FusedMatcher(LearnedMatcher):
    name = "fused"
    features = CembMatcher.features
    identity_columns = Columns([*_LIKENESS, pooling.CROSS_TASK_COSINE, MEASURES], _CONTEXT)
    continuity_columns = Columns([*_LIKENESS, *(MEASURES - 1 + c for c in _LIKENESS)], _CONTEXT)
    sameness_columns = Columns([pooling.COSINE, pooling.NEARNESS], [*_TASK, pooling.OWN_SIZE])
    # The network's false accepts come from a few look-alikes, and a small group may hold none.
    least_threshold = 2.5

    def __init__(self, model: Model, fusion: FusionName = "wm") -> None:
        super().__init__(model)
        self._cemb = CembMatcher(model)

    def encoded(self, tables: Tables) -> Tables:
        return self._cemb.encoded(super().encoded(tables))

    def summary(self, recordings: Sequence[Tables]) -> Template:
        events = stacked([each[EVENTS] for each in recordings])
        return self._cemb.template(events) | super().summary(recordings)

    def summariser(self) -> Summariser:
        cemb = self._cemb.summariser()
        return lambda tables: cemb(tables) | LearnedMatcher.summary(self, [tables])

    def measures(self, probe: Template, templates: Sequence[Template]) -> tuple[Floats, Floats]:
        measures = np.empty((len(templates), MEASURES + 1))
        scores, similarities = self._cemb.fused(probe, templates)
        for out, template, score in zip(measures, templates, scores.tolist(), strict=True):
            self._measure(probe, template, out)
            # CEM-B needs more saccades than the network, and until then has no opinion.
            out[MEASURES] = self._part.pooling.no_opinion if math.isnan(score) else score
        return measures, similarities
