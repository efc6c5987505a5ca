"""Weighs gaze against the people who may be verified.

Every question of who somebody is comes here, so the threshold is corrected for many people once.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gazeward_agent.scoring.cohort import Normaliser, Peers
from gazeward_agent.scoring.panel import Panel
from gazeward_agent.scoring.profiles import Profile, Summary
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import Floats

LEAD = math.log(9)  # with less over the next best, two people are too alike to name either


def correction_for(people: int) -> float:
    """How much to raise a threshold among this many people, who could each match by chance."""
    return math.log(max(people, 1))


class Evidence(NamedTuple):
    """What some gaze says of the person whom it matches best."""

    user: str
    score: float  # the LLR, less `shift`
    shift: float  # what the site's cohort takes off the LLR
    margin: float  # the score less the threshold for `verified`
    lead: float  # below 0 if somebody else who is known matches about as well
    has_look_alike: bool
    similarities: Mapping[str, float]  # of each feature; none while there are too few events
    scores: Floats  # of each of the gallery's people; NaN where there is none

    def clears(self, extra: float = 0.0) -> bool:
        """Whether it is enough to name the person, with the threshold this much higher."""
        return self.margin >= extra and self.lead >= 0


class Gallery:
    """Holds each person's reference, which is their profile plus any gaze that is added here."""

    def __init__(self, scorer: Scorer, profiles: Mapping[str, Profile]) -> None:
        self._scorer, self._cohort, self._profiles = scorer, scorer.cohort, profiles
        self._names = list(profiles)
        self._peers: dict[str, tuple[Peers, Normaliser]] = {}
        self._rivals = np.flatnonzero([name not in profiles for name in self._cohort.people])
        self.log_size = correction_for(len(profiles))
        self._threshold = scorer.threshold + self.log_size
        self._enrolled = scorer.panel(list(profiles.values()))
        self.forget()

    def forget(self) -> None:
        """Go back to the profiles alone."""
        self.references = dict(self._profiles)
        self.likely = dict(self._profiles)  # the references, and gaze that was not quite verified
        self._grown: Panel | None = None

    def add_likely(self, user: str, gaze: Summary) -> None:
        """Add gaze that raises no score, but by which like gaze can keep or regain `verified`."""
        self.likely[user] = self.likely[user].plus(self._scorer.matcher, gaze)

    def add(self, user: str, gaze: Summary) -> None:
        self.add_likely(user, gaze)
        self.references[user] = self.references[user].plus(self._scorer.matcher, gaze)
        self._grown = self._scorer.panel(list(self.references.values()), quick=True)

    def weigh(self, gaze: Summary, *, enrolled_only: bool = False) -> Evidence | None:
        """The evidence for the best match, or None if the gaze can be compared with nobody."""
        llrs, similarities = self._enrolled.weigh(gaze)
        if self._grown and not enrolled_only:
            llrs = self._helped(llrs, self._grown.weigh(gaze)[0])
        ranked = sorted((r, i) for i, r in enumerate(llrs.tolist()) if not math.isnan(r))
        if not ranked:
            return None
        llr, best = ranked[-1]
        user = self._names[best]
        if user not in self._peers:
            peers = self._cohort.peers(user, self._profiles[user])
            self._peers[user] = peers, self._cohort.normaliser(peers)
        peers, (shift, rise, relief) = self._peers[user]
        lead = llr - ranked[-2][0] - LEAD if len(ranked) > 1 else math.inf
        if len(peers.others) or len(self._rivals):  # otherwise the gaze changes none of this
            known = self._cohort.llrs(gaze)
            shift, rise, relief = self._cohort.normaliser(peers, known)
            rival = float(np.fmax.reduce(known[self._rivals], initial=-math.inf))
            lead = min(lead, llr - rival + self._scorer.cohort_rule.rival)
        alike, features = similarities[best].tolist(), self._scorer.matcher.features
        named = {} if math.isnan(sum(alike)) else dict(zip(features, alike, strict=True))
        margin = llr - shift - (self._threshold + rise - relief)
        return Evidence(user, llr - shift, shift, margin, lead, rise > 0, named, llrs - shift)

    def _helped(self, enrolled: Floats, grown: Floats) -> Floats:
        """The LLRs against the enrolments, plus a share of what the added gaze gains.

        Strangers at one task are alike, and the cohort shows that only for the task that it did.
        So added gaze counts for less than its LLR says.
        """
        gain = np.fmax(grown - enrolled, 0.0)
        return np.asarray(enrolled + self._scorer.levels.added_share * gain)
