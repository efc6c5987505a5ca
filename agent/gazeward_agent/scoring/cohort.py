"""Normalising scores by the people known at a site (S-norm), so that one threshold serves all.

On some set-ups everybody scores alike. That shows on both sides of a comparison: in how the others
score against the enrolment, and in how the gaze scores against the others.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers.extraction import EYES
from gazeward_agent.scoring.calibration import CohortRule, DecisionRule
from gazeward_agent.scoring.panel import Panel
from gazeward_agent.scoring.profiles import Profile, Summary
from gazeward_agent.signal.tables import Floats

MIN_PEOPLE = 5  # fewer show little of a site
COLLEAGUE = "colleague #"  # and a number; no user's name has that sign


class Peers(NamedTuple):
    """What a cohort shows of one enrolment. The arrays have a place for each of its people."""

    llrs: Floats  # of each against the enrolment; NaN for the person themself
    others: NDArray[np.intp]  # the places of everybody else
    local: NDArray[np.intp]  # and of those among them who were recorded on the same set-up
    level: float  # the mean LLR of `others`
    local_level: float
    closest: float  # the highest LLR
    margin: float  # for a set-up that the model does not know
    relief: float = 0.0  # for one that it knows well


class Normaliser(NamedTuple):
    shift: float  # taken off an LLR, to make it a score
    rise: float  # added to the threshold, for a look-alike
    relief: float  # taken off it

    @property
    def total(self) -> float:
        return self.shift + self.rise - self.relief


class Cohort:
    """Everyone known at a site, by name: the enrolled, and colleagues under numbers."""

    def __init__(
        self,
        people: Mapping[str, Profile],
        panel: Callable[[Sequence[Profile]], Panel],
        strangeness: Callable[[Profile], float],
        rules: tuple[DecisionRule, CohortRule],
        threshold: float,
    ) -> None:
        # Strangers score no differently with their other eye, so that one will do.
        self.people = {name: each.for_both_eyes() for name, each in people.items() if each.eyes}
        self._panel_of, self._strangeness, self._threshold = panel, strangeness, threshold
        self._panel = panel(list(self.people.values()))
        self._decision, self._rule = rules
        # The lowest LLR at which somebody can count as a look-alike, whoever else is known
        self.least_alike_llr = threshold - self._rule.luck - self._rule.max_relief

    def __len__(self) -> int:
        return len(self.people)

    def llrs(self, gaze: Summary) -> Floats:
        """The LLR of the gaze against each of the people."""
        return self._panel.weigh(gaze)[0] if self.people else np.empty(0)

    def likeness(self) -> float:
        """How much higher two people on one set-up score here than strangers usually do."""
        people, llrs = list(self.people.values()), []
        for place, each in enumerate(people):
            alike = [i for i in range(place) if people[i].setup.is_like(each.setup)]
            llrs += self.llrs(each.summary(EYES[:1]))[alike].tolist()
        # The median, since a few of the pairs may be one person twice
        return float(np.median(llrs)) - self._decision.stranger_llr if llrs else math.nan

    def closest(self, gaze: Summary) -> tuple[str, float] | None:
        """Whom the gaze matches best, and the LLR less what it owes to matching the rest too."""
        llrs = self.llrs(gaze)
        if np.isnan(llrs).all():
            return None
        best = int(np.nanargmax(llrs))
        rest = np.delete(llrs, best)
        return list(self.people)[best], llrs[best] - max(self._excess(self._level(rest), rest), 0.0)

    def peers(self, name: str, profile: Profile) -> Peers:
        """How the cohort scores against this enrolment. Whoever has its name is left out."""
        panel = self._panel_of([profile])
        llrs = np.array(
            [
                math.nan if other == name else panel.weigh(each.summary(profile.eyes))[0][0]
                for other, each in self.people.items()
            ]
        )
        others, people = np.flatnonzero(~np.isnan(llrs)), list(self.people.values())
        local = others[[people[place].setup.is_like(profile.setup) for place in others]]
        return Peers(
            llrs,
            others,
            local,
            self._level(llrs[others]),
            self._level(llrs[local]),
            float(llrs[others].max(initial=-math.inf)),
            self._decision.margin_for(self._strangeness(profile)),
            familiar.relief
            if profile.is_familiar and (familiar := self._decision.familiar)
            else 0.0,
        )

    def normaliser(self, peers: Peers, known: Floats | None = None) -> Normaliser:
        """`known` is `llrs` of the gaze. Without it, gaze is taken to score as the others do."""
        rule, known = self._rule, peers.llrs if known is None else known
        margin = peers.margin * max(1 - rule.margin_share * rule.share_of(len(peers.local)), 0.0)
        shift = max(self._excess(peers.local_level, known[peers.local]) + margin, -rule.max_relief)
        # People from another set-up score low for that reason alone, so they give no relief.
        if len(peers.others) > len(peers.local):
            anyone = self._excess(peers.level, known[peers.others])
            shift = max(shift, anyone + margin) if anyone > 0 else shift
        rise = peers.closest + rule.luck - shift - (self._threshold - peers.relief)
        return Normaliser(shift, min(max(rise, 0.0), rule.max_rise), peers.relief)

    def look_alikes(self, peers: Peers) -> list[str]:
        """The names of those who score like the person of this enrolment, the closest first.

        Each is judged by the cohort without them, since they raise the level that they are held to.
        """
        llrs, found = peers.llrs, []
        for place in np.argsort(-llrs)[: np.count_nonzero(llrs >= self.least_alike_llr)]:
            others, local = (each[each != place] for each in (peers.others, peers.local))
            peers = peers._replace(
                others=others,
                local=local,
                level=self._level(llrs[others]),
                local_level=self._level(llrs[local]),
                closest=llrs[others].max(initial=-math.inf),
            )
            if llrs[place] + self._rule.luck < self._threshold + self.normaliser(peers).total:
                break
            found.append(list(self.people)[place])
        return found

    def _excess(self, enrolment_level: float, known: Floats) -> float:
        """How much of an LLR is owed to these people scoring higher than strangers usually do."""
        level = (enrolment_level + self._level(known)) / 2 - self._decision.stranger_llr
        weight = self._rule.weight * self._rule.share_of(len(known))
        return 0.0 if math.isnan(level) else weight * level

    def _level(self, llrs: Floats) -> float:
        """Their mean. A look-alike may be the person, and is allowed for apart, up to a limit."""
        capped = np.minimum(llrs, self._threshold).tolist()
        return float(sum(capped) / len(capped)) if capped else math.nan
