"""A name for a whole recording, if one enrolled person gave all of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gazeward_agent.matchers.extraction import Encoded
from gazeward_agent.recordings.sitters import OddPart, clearest_sign, second_person, threshold
from gazeward_agent.recordings.stretches import seen_s, windows
from gazeward_agent.scoring.identification import Candidate, identify, llr_of
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer


@dataclass(frozen=True)
class Ranking:
    candidates: list[Candidate]  # best first; none is accepted if there is a second person
    second_person: OddPart | None

    @property
    def user(self) -> str | None:
        return next((each.user for each in self.candidates if each.accepted), None)


def rank(scorer: Scorer, gaze: Encoded, profiles: Mapping[str, Profile]) -> Ranking:
    candidates = identify(scorer, gaze, profiles)
    if not candidates or not (best := candidates[0]).accepted:
        return Ranking(candidates, second_person(scorer, {"": gaze}))
    sign = clearest_sign(scorer, gaze, profiles[best.user].for_verifying(gaze.eyes))
    if not sign or sign.llr > threshold(seen_s(gaze)):
        sign = _another_enrolled(scorer, gaze, profiles, best.user)
    return Ranking([replace(best, accepted=not sign), *candidates[1:]], sign)


def _another_enrolled(
    scorer: Scorer, gaze: Encoded, profiles: Mapping[str, Profile], user: str
) -> OddPart | None:
    """A visitor who is enrolled can be recognised, which is surer than noticing a change."""
    for window in windows(gaze):
        llr = llr_of(scorer, window.gaze, profiles[user])
        if llr < 0 and identify(scorer, window.gaze, profiles)[0].accepted:
            return OddPart(llr, window)
    return None
