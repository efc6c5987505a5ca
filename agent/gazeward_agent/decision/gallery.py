"""The people whom a seat may verify, and what a stretch of gaze says of them."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gazeward_agent.matchers.base import Floats
from gazeward_agent.matchers.extraction import Tables
from gazeward_agent.scoring.identification import LEAD
from gazeward_agent.scoring.profiles import Reference
from gazeward_agent.scoring.scorer import Scorer
from gazeward_protocol.samples import Eye


class Evidence(NamedTuple):
    """For the person whom the gaze matches best."""

    user: str
    ratio: float  # against a stranger
    margin: float  # over the threshold for `verified`
    lead: float  # over what it takes to be told from the next best
    gaze_s: float
    similarities: Floats


class Gallery:
    def __init__(self, scorer: Scorer, references: Mapping[str, Reference]) -> None:
        self._scorer, self._references = scorer, references
        self._names, self._people = list(references), list(references.values())
        # Each further person is another chance of a false match.
        self.log_size = math.log(len(references))
        self._thresholds = list(map(scorer.threshold, self._people))

    def is_strict(self, user: str) -> bool:
        """Whether the people known at this site have raised this one's threshold."""
        return self._scorer.threshold(self._references[user]) > self._scorer.site.usual

    def weigh(self, gaze: Mapping[Eye, Tables], gaze_s: float) -> Evidence | None:
        ratios, similarities = self._scorer.weigh(gaze, self._people)
        ranked = sorted((r, i) for i, r in enumerate(ratios.tolist()) if not math.isnan(r))
        if not ranked:
            return None
        ratio, best = ranked[-1]
        lead = ratio - ranked[-2][0] - LEAD if len(ranked) > 1 else np.inf
        margin = ratio - self._thresholds[best] - self.log_size
        return Evidence(self._names[best], ratio, margin, lead, gaze_s, similarities[best])

    def continuity(
        self, user: str, gaze: Mapping[Eye, Tables], moments_ms: Sequence[float]
    ) -> list[float]:
        return self._scorer.continuity(gaze, moments_ms, self._references[user])
