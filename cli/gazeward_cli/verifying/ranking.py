"""Who, of everyone enrolled, a recording belongs to."""

import logging

from gazeward_agent.core.identifying import Candidate, identify
from gazeward_agent.core.scorer import Profile
from gazeward_agent.store import DamagedEnrolmentError, NotEnrolledError
from gazeward_cli.rig import Rig
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)


def profiles_of_all(rig: Rig) -> dict[str, Profile]:
    """Everyone whose enrolment can be read."""
    profiles = {}
    for name in rig.store.names():
        try:
            profiles[name] = rig.store.profile(name, rig.scorer)
        except (DamagedEnrolmentError, NotEnrolledError) as error:
            log.warning("Leaving out %s. %s", name, error)
    return profiles


def rank(rig: Rig, recording: SampleBlock) -> list[Candidate]:
    if not (profiles := profiles_of_all(rig)):
        raise GazewardError("There is nobody to compare with: run `gazeward enroll NAME` first.")
    return identify(rig.scorer, rig.scorer.observe(recording), profiles)


def table(candidates: list[Candidate]) -> list[str]:
    """The ranking, and a last line with the answer."""
    best = candidates[0]
    if best.score is None:
        return ["Nobody matches: the recording holds too little usable gaze of an enrolled eye."]
    width = max(len("user"), *(len(each.user) for each in candidates))
    rows = [
        f"{each.user:{width}}  {each.score:7.2f}  {each.probability:11.3f}"
        for each in candidates
        if each.score is not None
    ]
    answer = f"This is {best.user}." if best.accepted else "Nobody matches."
    return [f"{'user':{width}}    score  probability", *rows, answer]
