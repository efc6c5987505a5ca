"""Finds which of the enrolled people a whole recording is from, if any."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gazeward_agent.matchers.extraction import Extracted, usable_s
from gazeward_agent.scoring.flaws import noise_flaw, rate_flaw
from gazeward_agent.scoring.gallery import Evidence, Gallery, correction_for
from gazeward_agent.scoring.profiles import Profile, Summary, added
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import STEPS, Tables

MIN_GAZE_S = 3.0  # in a recording that is to clear a threshold


@dataclass(frozen=True)
class Candidate:
    user: str
    score: float | None  # None: too little gaze
    probability: float  # if a stranger is as likely beforehand as all the enrolled together
    accepted: bool


def identify(
    scorer: Scorer, extracted: Extracted, profiles: Mapping[str, Profile]
) -> list[Candidate]:
    """Every enrolled person as a candidate, the best first."""
    evidence = evidence_of(scorer, extracted, profiles)
    scores = evidence.scores if evidence else np.full(len(profiles), np.nan)
    weights = np.nan_to_num(scores, nan=-np.inf) - correction_for(len(profiles))
    chances = np.exp(weights - np.logaddexp.reduce(np.append(weights, 0.0)))
    names, named = list(profiles), evidence.user if evidence and evidence.clears() else None
    return [
        Candidate(
            names[i],
            None if np.isnan(scores[i]) else float(scores[i]),
            float(chances[i]),
            names[i] == named,
        )
        for i in np.argsort(-weights, kind="stable")
    ]


def resembled(
    scorer: Scorer, probes: Sequence[Extracted], profiles: Mapping[str, Profile]
) -> list[str]:
    """Everyone whose threshold any of these recordings clears, the best match first."""
    best = np.full(len(profiles), -np.inf)
    for evidence in filter(None, (evidence_of(scorer, each, profiles) for each in probes)):
        best = np.fmax(best, evidence.scores - evidence.score + evidence.margin)
    names = list(profiles)
    return [names[i] for i in np.argsort(-best) if best[i] >= correction_for(len(probes))]


def evidence_of(
    scorer: Scorer,
    extracted: Extracted,
    profiles: Mapping[str, Profile],
    older: Summary | None = None,
) -> Evidence | None:
    """Weigh a recording, with the sums of any `older` part of it. None if it cannot be compared.

    The margin is NaN if the signal is too poor to judge by.
    """
    scorer.require_thresholds()
    gaze = scorer.encoded(extracted)
    sound = {eye: own for eye, own in gaze.eyes.items() if is_sound(gaze.rate_hz, own)}
    usable = {name: each.for_verifying(gaze.eyes) for name, each in profiles.items()}
    summary = scorer.summary(sound or gaze.eyes)
    earlier = {eye: sums for eye, sums in (older or {}).items() if eye in summary}
    evidence = Gallery(scorer, usable).weigh(added(scorer.matcher, summary, earlier))
    return evidence._replace(margin=np.nan) if evidence and not sound else evidence


def is_sound(rate_hz: float, tables: Tables) -> bool:
    """Whether one eye's signal is good enough, and long enough, to judge anybody by."""
    steps = tables[STEPS]
    flawed = rate_flaw(rate_hz, steps) or noise_flaw(rate_hz, steps)
    return not flawed and usable_s(tables) >= MIN_GAZE_S


def llr_of(scorer: Scorer, extracted: Extracted, profile: Profile) -> float:
    """A whole recording's LLR, which the cohort has not normalised. NaN if there is none."""
    return float(scorer.window_scores(extracted, [profile], None)[1][0, 0])
