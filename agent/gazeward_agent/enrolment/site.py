"""What the people known at a site mean for each of the enrolled."""

from typing import NamedTuple

import numpy as np

from gazeward_agent.scoring.cohort import COLLEAGUE
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import Floats


class Demand(NamedTuple):
    """The LLR that one person needs to be verified, and why it is that much."""

    needed: float
    alone: float  # if nobody else were known
    local: int  # how many others were recorded on their set-up...
    foreign: int  # ...and on another
    look_alikes: list[str]  # by their names in the cohort, the closest first

    @classmethod
    def of(cls, scorer: Scorer, name: str, profile: Profile) -> "Demand":
        cohort, nobody = scorer.cohort, scorer.at_site({}).cohort
        peers = cohort.peers(name, profile)
        return cls(
            scorer.threshold + cohort.normaliser(peers).total,
            scorer.threshold + nobody.normaliser(nobody.peers(name, profile)).total,
            len(peers.local),
            len(peers.others) - len(peers.local),
            _look_alikes(scorer, name, profile, peers.llrs),
        )

    @property
    def alike_colleagues(self) -> list[int]:
        """The places in `Store.site` of those look-alikes who are not enrolled."""
        colleagues = (each for each in self.look_alikes if each.startswith(COLLEAGUE))
        return [int(each.removeprefix(COLLEAGUE)) - 1 for each in colleagues]


def could_look_alike(scorer: Scorer) -> float:
    """The least LLR at which somebody counts as a look-alike, with the kindest of cohorts."""
    return scorer.threshold - scorer.cohort_rule.luck - scorer.cohort_rule.max_relief


def _look_alikes(scorer: Scorer, name: str, profile: Profile, llrs: Floats) -> list[str]:
    """Each is judged by the cohort without them, or they would hide in the level they raise."""
    people = dict(scorer.cohort.people)
    names, found = list(people), []
    for place in np.argsort(-llrs)[: np.count_nonzero(llrs >= could_look_alike(scorer))]:
        del people[names[place]]
        rest = scorer.at_site(people).cohort
        needed = scorer.threshold + rest.normaliser(rest.peers(name, profile)).total
        if llrs[place] + scorer.cohort_rule.luck < needed:
            break
        found.append(names[place])
    return found
