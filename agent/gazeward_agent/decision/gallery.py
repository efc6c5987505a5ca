"""The people whom a seat may verify, and what a stretch of gaze says of them."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gazeward_agent.matchers.base import Summariser
from gazeward_agent.scoring.identification import LEAD
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import Tables
from gazeward_protocol.samples import Eye


class Evidence(NamedTuple):
    """For the person whom the gaze matches best."""

    user: str
    llr: float  # against a stranger
    margin: float  # over the threshold for `verified`
    lead: float  # over what it takes to be told from the next best
    gaze_s: float
    similarities: Mapping[str, float]  # of each feature; none while there are too few events


class Gallery:
    def __init__(self, scorer: Scorer, profiles: Mapping[str, Profile]) -> None:
        self._scorer, self._profiles = scorer, profiles
        self._names, self._people = list(profiles), list(profiles.values())
        self._features = scorer.matcher.features
        # Each further person is another chance of a false match.
        self.log_size = math.log(len(profiles))
        self._thresholds = list(map(scorer.threshold, self._people))
        self._rolling: dict[bool, dict[Eye, Summariser]] = {True: {}, False: {}}
        # Those whose threshold the people known at this site have raised
        thresholds = zip(self._names, self._thresholds, strict=True)
        self.strict = {name for name, own in thresholds if own > scorer.site.usual}

    def weigh(self, gaze: Mapping[Eye, Tables], gaze_s: float, is_whole: bool) -> Evidence | None:
        llrs, similarities = self._scorer.weigh(gaze, self._people, self._rolling[is_whole])
        ranked = sorted((r, i) for i, r in enumerate(llrs.tolist()) if not math.isnan(r))
        if not ranked:
            return None
        llr, best = ranked[-1]
        lead = llr - ranked[-2][0] - LEAD if len(ranked) > 1 else np.inf
        margin = llr - self._thresholds[best] - self.log_size
        alike = similarities[best].tolist()
        named = {} if math.isnan(sum(alike)) else dict(zip(self._features, alike, strict=True))
        return Evidence(self._names[best], llr, margin, lead, gaze_s, named)

    def continuity(
        self, user: str, gaze: Mapping[Eye, Tables], moments_ms: Sequence[float]
    ) -> list[float]:
        return self._scorer.continuity(gaze, moments_ms, self._profiles[user])
