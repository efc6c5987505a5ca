"""A name for a whole recording, if one enrolled person gave all of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gazeward_agent.recordings import sitters
from gazeward_agent.recordings.eyes import seen_s
from gazeward_agent.recordings.intruders import Sign, clearest_sign, llr_of, windows
from gazeward_agent.recordings.stretches import longest_run
from gazeward_agent.scoring.identification import Candidate, identify
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_protocol.samples import SampleBlock


@dataclass(frozen=True)
class Ranking:
    candidates: list[Candidate]  # best first; none is accepted if there is a second person
    second_person: Sign | None

    @property
    def user(self) -> str | None:
        return next((each.user for each in self.candidates if each.accepted), None)


def rank(scorer: Scorer, recording: SampleBlock, profiles: Mapping[str, Profile]) -> Ranking:
    candidates = identify(scorer, scorer.extract(recording), profiles)
    if not candidates or not (best := candidates[0]).accepted:
        split = sitters.second_person(scorer, {"": recording})
        return Ranking(candidates, Sign.at(longest_run(split.fewer), split.llr) if split else None)
    sign = clearest_sign(scorer, recording, profiles[best.user])
    if not sign or sign.llr > sitters.threshold(seen_s(recording)):
        sign = _another_enrolled(scorer, recording, profiles, best.user)
    return Ranking([replace(best, accepted=not sign), *candidates[1:]], sign)


def _another_enrolled(
    scorer: Scorer, recording: SampleBlock, profiles: Mapping[str, Profile], user: str
) -> Sign | None:
    """A visitor who is enrolled can be recognised, which is surer than noticing a change."""
    for window in windows(recording):
        llr = llr_of(scorer, window.samples, profiles[user])
        if llr < 0 and identify(scorer, scorer.extract(window.samples), profiles)[0].accepted:
            return Sign.at(window, llr)
    return None
