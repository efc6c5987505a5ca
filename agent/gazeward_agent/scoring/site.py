"""Site adaptation: thresholds that follow how the people known here score against each other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
import numpy as np

from gazeward_agent.signal.tables import Floats

MIN_PEOPLE = 5


class SiteRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """All in nats."""

    # The worst impostor in some hundreds lies this far above the site's upper quintile of pairs.
    headroom: float = 3.0
    # An impostor's best moment lies this far above the score of their whole recording.
    luck: float = 1.0
    # Two names may be one person, who must still be able to get in.
    max_rise: float = 3.0


class Pair(NamedTuple):
    sitter: str
    enrolled: str
    score: float


@dataclass(frozen=True)
class Site:
    threshold: float  # for anyone who is not in `raised`
    usual: float  # the threshold where nobody is known
    people: int = 0  # who could be compared with somebody, or the first, who has nobody yet
    pairs: Sequence[Pair] = ()  # highest first
    raised: Mapping[str, float] = field(default_factory=dict)  # those whom a colleague resembles

    @property
    def is_known(self) -> bool:
        return self.people >= MIN_PEOPLE


def adapted(
    names: Sequence[str], scores: Floats, least: float, usual: float, rule: SiteRule
) -> Site:
    """`scores` has a row for each sitter and a column for each enrolled; NaN if not compared.

    `usual` exceeds `least` by a margin for an unknown lab, which this one may show it needs not.
    """
    closest = {
        name: llr
        for name, llr in zip(names, np.fmax.reduce(scores, initial=-np.inf).tolist(), strict=True)
        if llr > -math.inf
    }
    threshold = usual
    if len(closest) >= MIN_PEOPLE:
        # Not the very highest, or one person under two names would shut everybody out.
        feared = float(np.nanpercentile(scores, 80)) + rule.headroom
        threshold = max(least, feared, min(usual, max(closest.values()) + rule.luck))
    pairs = [
        Pair(names[row], names[column], float(scores[row, column]))
        for row, column in np.argwhere(~np.isnan(scores)).tolist()
    ]
    return Site(
        threshold,
        usual,
        len(closest) or min(len(names), 1),
        sorted(pairs, key=lambda pair: -pair.score),
        {
            name: min(llr + rule.luck, threshold + rule.max_rise)
            for name, llr in closest.items()
            if llr + rule.luck > threshold
        },
    )
