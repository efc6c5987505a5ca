"""Who, of everyone enrolled, a recording belongs to."""

from gazeward_agent.scoring.identification import Candidate, identify
from gazeward_agent.signal.quality import supports_rate
from gazeward_cli.rig import Rig
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Reason
from gazeward_protocol.reasons import explain
from gazeward_protocol.samples import SampleBlock

_NEARLY_SURE = 0.9


def rank(rig: Rig, recording: SampleBlock) -> list[Candidate]:
    if not supports_rate(rate_hz := recording.stream.rate_hz):
        raise GazewardError(f"The gaze is at {rate_hz:g} Hz. {explain(Reason.UNSUPPORTED_RATE)}")
    if not (profiles := rig.profiles_of_all()):
        raise GazewardError("There is nobody to compare with: run `gazeward enroll NAME` first.")
    return identify(rig.scorer, rig.scorer.observe(recording), profiles)


def table(candidates: list[Candidate], top: int) -> list[str]:
    """The best of the ranking, and a last line with the answer."""
    best = candidates[0]
    if best.score is None:
        return ["Nobody matches: the recording holds too little usable gaze of an enrolled eye."]
    width = max(len("user"), *(len(each.user) for each in candidates[:top]))
    rows = [
        f"{each.user:{width}}  {each.score:7.2f}  {each.probability:11.3f}"
        for each in candidates[:top]
        if each.score is not None
    ]
    return [f"{'user':{width}}    score  probability", *rows, _answer(*candidates[:2])]


def _answer(best: Candidate, second: Candidate | None = None) -> str:
    if best.accepted:
        return f"This is {best.user}."
    if second and best.probability < _NEARLY_SURE <= best.probability + second.probability:
        return (
            f"Nobody matches alone: it resembles both {best.user} and {second.user}. If they are "
            "one person, keep one enrolment."
        )
    return "Nobody matches."
