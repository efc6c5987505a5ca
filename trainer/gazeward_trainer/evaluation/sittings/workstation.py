"""One owner's seat and desktop, to which gaze is played."""

import copy
from collections.abc import Iterator, Mapping

from gazeward_agent.decision.screening import by_step
from gazeward_agent.decision.seat import Candidates, Seat
from gazeward_agent.lock.policy import LockPolicy
from gazeward_agent.lock.rule import ImaginedDesktop
from gazeward_agent.matchers.extraction import Encoded
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.verdict import Verdict
from gazeward_protocol.events import Source
from gazeward_protocol.samples import StreamInfo


class Workstation:
    """The seat and the default lock. The liveness guard, which only refuses, is out."""

    def __init__(
        self,
        scorer: Scorer,
        owner: Mapping[str, Profile],
        like: Encoded,
        *,
        trust: bool,
        learns: bool = False,
    ) -> None:
        eyes = "LR" if len(like.eyes) == 2 else next(iter(like.eyes))
        self._stream = StreamInfo(stream_id="", rate_hz=like.rate_hz, eyes=eyes, source=Source.LIVE)
        self._seat = Seat(scorer, self._stream, encoded=True)
        self._seat.expect(scorer, Candidates(owner, learners=list(owner) if learns else ()))
        self.desktop = ImaginedDesktop(LockPolicy.of(next(iter(owner)), trust_unlock=trust))
        self._shared = [scorer, scorer.matcher, scorer.cohort, *owner.values()]

    def play(self, gaze: Encoded) -> Iterator[Verdict]:
        by_eye = (by_step(own, gaze.rate_hz) for own in gaze.eyes.values())
        for steps in zip(*by_eye, strict=True):
            verdict = self._seat.judge(dict(zip(gaze.eyes, steps, strict=True)))
            if self.desktop.see(verdict, self._stream):
                self._seat.note_password()
            yield verdict

    def give_password(self) -> None:
        """Before any gaze."""
        self.desktop.unlock(0.0)
        self._seat.note_password()

    def copy(self) -> "Workstation":
        """In the same state, to go on with other gaze."""
        return copy.deepcopy(self, {id(each): each for each in self._shared})
