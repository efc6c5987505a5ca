"""One check: whether the gaze from now on is one person's, and follows any dots shown."""

from collections import deque
from dataclasses import replace

import numpy as np

from gazeward_agent.decision.states import MIN_VERIFY_S
from gazeward_agent.liveness.challenge import DWELL_S, LIVE_NATS, DotBet, Landing, Place
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import Floats
from gazeward_agent.verdict import Verdict
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.checks import CheckReason
from gazeward_protocol.events import Reason, State
from gazeward_protocol.samples import SampleBlock, StreamInfo, concatenate

_SECOND_EYE_NATS = 4.0  # the other eye may be this much less sure, and still add its gaze
_ENOUGH_DOTS = 5  # with an eye, to say that it does not follow them


class Check:
    """A check of the one person in `expected`. All its times are on one clock of the caller."""

    def __init__(self, scorer: Scorer, expected: Expected, start_s: float, *, dots: bool) -> None:
        self._expected, self._start_s = expected, start_s
        self._relief_s, self._late_margin = scorer.levels.check_s, expected.tries.check_penalty
        # The threshold is lower than in a stream, and failed tries take from that.
        lower = scorer.levels.check_relief * dots + expected.tries.penalty - self._late_margin
        self._verifier = Verifier(scorer, replace(expected, learners=(), relief=lower))
        self._challenge = _Challenge() if dots else None
        self.stream: StreamInfo | None = None
        self.verdict: Verdict | None = None  # the latest with evidence

    def show(self, place: Place, at_s: float) -> None:
        if self._challenge:
            self._challenge.dots.append((place, at_s))

    def push(self, block: SampleBlock, last_s: float) -> CheckReason | None:
        """Returns the answer, once there is one. The last sample was taken at `last_s`."""
        times_s = last_s - (block.time_ms[-1] - block.time_ms) / 1000
        first = len(block) - int(np.count_nonzero(times_s >= self._start_s))
        if first == len(block):
            return None
        if self.stream not in (None, block.stream):
            return CheckReason.NO_TRACKER
        self.stream, block = block.stream, block[first:]
        if self._expected.barred_on(block.stream):
            return CheckReason.NOT_LIVE
        if self._challenge is None:
            return self._answer(block)
        followed = self._challenge.push(block, times_s[first:])
        if self._challenge.nats <= -LIVE_NATS:
            return CheckReason.NOT_LIVE
        answer = None if followed is None else self._answer(followed)
        if answer is not CheckReason.MATCH:
            return answer
        margin = self.verdict.margin or 0.0 if self.verdict else 0.0
        in_time = self._challenge.judged * DWELL_S <= self._relief_s
        is_enough = in_time or margin >= self._late_margin
        return answer if self._challenge.is_on_dot and is_enough else None

    def interrupt(self, seconds: float) -> None:
        self._verifier.interrupt(seconds)

    def give_up(self) -> CheckReason:
        """The answer when time has run out."""
        challenge, verdict = self._challenge, self.verdict
        if self.stream is None:
            return CheckReason.NO_TRACKER
        if challenge and challenge.landings >= _ENOUGH_DOTS and challenge.nats < LIVE_NATS / 2:
            return CheckReason.NOT_LIVE
        if verdict and verdict.evidence_s >= MIN_VERIFY_S and verdict.confidence < 0.5:
            return CheckReason.NO_MATCH
        return CheckReason.TOO_LITTLE_GAZE

    def _answer(self, gaze: SampleBlock) -> CheckReason | None:
        verdicts = self._verifier.push(gaze)
        for verdict in verdicts:
            self.verdict = self.verdict if verdict.score is None else verdict
            if verdict.state is State.REJECTED:
                is_mismatch = verdict.reason is Reason.MISMATCH
                return CheckReason.NO_MATCH if is_mismatch else CheckReason.NOT_LIVE
        return CheckReason.MATCH if verdicts and verdicts[-1].state is State.VERIFIED else None


class _Challenge:
    """Passes on only the gaze of an eye that went to its dot.

    Otherwise a live eye could follow the dots while a recording, played before, after or as the
    other eye, gave the identity.
    """

    def __init__(self) -> None:
        self.dots: deque[tuple[Place, float]] = deque()  # shown, and not yet judged
        self._eyes: list[DotBet] = []
        self._parts: list[tuple[SampleBlock, Floats]] = []
        self._held: list[SampleBlock] = []  # of the latest dots judged
        self.judged = self.landings = 0
        self.nats, self.is_on_dot = 0.0, False

    def push(self, block: SampleBlock, times_s: Floats) -> SampleBlock | None:
        """Returns the gaze that followed its dots, but only once an eye is known to be live."""
        self._eyes = self._eyes or [DotBet() for _ in block.stream.eyes]
        self._parts.append((block, times_s))
        while self.dots and times_s[-1] >= self.dots[0][1] + DWELL_S:
            self._judge(*self.dots.popleft())
        if self.nats < LIVE_NATS or not self._held:
            return None
        held, self._held = self._held, []
        hits = np.array([eye.hits[-len(held) :] for eye in self._eyes])
        hits[[eye.nats < LIVE_NATS - _SECOND_EYE_NATS for eye in self._eyes]] = False
        self.is_on_dot = bool(hits[:, -1].any())
        return concatenate(
            replace(part, gaze_deg=np.where(own[:, None], part.gaze_deg, np.float32("nan")))
            for part, own in zip(held, hits.T, strict=True)
        )

    def _judge(self, place: Place, shown_s: float) -> None:
        blocks, times = zip(*self._parts, strict=True)
        gaze, times_s = concatenate(blocks), np.concatenate(times)
        stop = int(np.argmax(times_s >= shown_s + DWELL_S))
        self._parts = [(gaze[stop:], times_s[stop:])]
        self._held.append(gaze[:stop])
        since_s = times_s[:stop] - shown_s
        landings = [
            Landing.of(since_s[since_s >= 0], own[since_s >= 0], gaze.stream.rate_hz)
            for own in gaze.gaze_deg[:stop].swapaxes(0, 1)
        ]
        for eye, landing in zip(self._eyes, landings, strict=True):
            eye.add(place, landing)
        self.judged += 1
        self.landings += any(landings)
        self.nats = max(eye.nats for eye in self._eyes)
