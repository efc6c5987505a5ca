"""The default matcher: the learned one, with CEM-B's score as one more measure."""

import math
from collections.abc import Sequence

from gazeward_agent.matchers.base import Columns, Comparer, Template
from gazeward_agent.matchers.cemb import CembMatcher
from gazeward_agent.matchers.learned import LearnedMatcher
from gazeward_agent.matchers.learned import measures as m
from gazeward_agent.model import Model
from gazeward_agent.settings import FusionName
from gazeward_agent.signal.tables import EVENTS, Floats, Tables, stacked

_LIKENESS = [m.COSINE, m.NEARNESS]
_CONTEXT = [m.OVERLAP, m.COVER, m.LENGTH, m.OWN_LENGTH]
_TWINS = [m.NEAREST_TWIN, m.OWN_NEAREST_TWIN]


class FusedMatcher(LearnedMatcher):
    name = "fused"
    features = CembMatcher.features
    identity_columns = Columns([*_LIKENESS, m.CENTRED_COSINE, m.SECOND_OPINION], _CONTEXT + _TWINS)
    continuity_columns = Columns([*_LIKENESS, m.CENTRED_COSINE], _CONTEXT + _TWINS)
    sameness_columns = Columns(_LIKENESS, _CONTEXT)
    familiar_columns = Columns([*_LIKENESS, m.SECOND_OPINION], [m.OVERLAP, m.COVER])
    other_task_column = m.OTHER_TASK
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

    def against(self, templates: Sequence[Template], *, quick: bool = False) -> Comparer:
        network = super().against(templates)

        def both(probe: Template) -> tuple[Floats, Floats]:
            measures = network(probe)[0]
            scores, similarities = self._cemb.fused(probe, templates)
            # CEM-B needs more saccades than the network, and until then has no opinion.
            for place, score in enumerate(scores.tolist()):
                if not math.isnan(score):
                    measures[place, m.SECOND_OPINION] = score
            return measures, similarities

        return network if quick else both
