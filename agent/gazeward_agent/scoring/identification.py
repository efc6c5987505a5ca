"""Which of many enrolled people a recording is from, if any."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gazeward_agent.matchers.extraction import Extracted, usable_s
from gazeward_agent.scoring.flaws import noise_flaw, rate_flaw
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer, comparable
from gazeward_agent.signal.tables import STEPS, Floats, Tables

MIN_GAZE_S = 3.0  # in a recording that is to clear a threshold
_MIN_PROBABILITY = 0.9  # below it, two enrolled people are too alike to name either
LEAD = math.log(_MIN_PROBABILITY / (1 - _MIN_PROBABILITY))


@dataclass(frozen=True)
class Candidate:
    user: str
    score: float | None  # None: too little gaze, or another eye than the enrolled one
    probability: float  # if a stranger is as likely beforehand as all the enrolled together
    accepted: bool


def identify(
    scorer: Scorer, extracted: Extracted, profiles: Mapping[str, Profile]
) -> list[Candidate]:
    """Best first. Each further person is another chance of a false match, so it takes more."""
    if not profiles:
        return []
    llrs, above = margins(scorer, extracted, list(profiles.values()))
    gallery = math.log(len(profiles))
    weights = np.nan_to_num(llrs, nan=-np.inf) - gallery
    chances = np.exp(weights - np.logaddexp.reduce(np.append(weights, 0.0)))
    names = list(profiles)
    return [
        Candidate(
            names[i],
            None if np.isnan(llrs[i]) else float(llrs[i]),
            float(chances[i]),
            bool(above[i] >= gallery and chances[i] >= _MIN_PROBABILITY),
        )
        for i in np.argsort(-weights, kind="stable")
    ]


def resembled(
    scorer: Scorer, probes: Sequence[Extracted], profiles: Mapping[str, Profile]
) -> list[str]:
    """Everyone whose threshold a probe clears, best first. It rises with the number of tries."""
    above = np.array([margins(scorer, each, list(profiles.values()))[1] for each in probes])
    best = dict(zip(profiles, np.fmax.reduce(above).tolist(), strict=True))
    found = (user for user in profiles if best[user] >= math.log(above.size))
    return sorted(found, key=lambda user: -best[user])


def margins(
    scorer: Scorer, extracted: Extracted, profiles: Sequence[Profile]
) -> tuple[Floats, Floats]:
    """A whole recording's LLR for each profile, and by how much it clears the threshold.

    Both are NaN where nothing can be said, and the margin also where the signal is too poor.
    """
    llrs, above = np.full((2, len(profiles)), np.nan)
    gaze = scorer.encoded(extracted)
    sound = {eye: own for eye, own in gaze.eyes.items() if is_sound(gaze.rate_hz, own)}
    found = comparable(gaze, profiles)
    llrs[list(found)] = scorer.weigh(sound or gaze.eyes, list(found.values()))[0]
    if sound:
        above[list(found)] = llrs[list(found)] - list(map(scorer.threshold, found.values()))
    return llrs, above


def is_sound(rate_hz: float, tables: Tables) -> bool:
    steps = tables[STEPS]
    flawed = rate_flaw(rate_hz, steps) or noise_flaw(rate_hz, steps)
    return not flawed and usable_s(tables) >= MIN_GAZE_S


def llr_of(scorer: Scorer, extracted: Extracted, profile: Profile) -> float:
    return float(margins(scorer, extracted, [profile])[0][0])
