"""Follows a participant for each experiment that asks. It writes nothing, and changes no event."""

import math
import secrets
from collections.abc import Callable

import msgspec

from gazeward_agent.decision.staying import ParticipantSession
from gazeward_agent.matchers.extraction import StreamExtractor, eyes_of
from gazeward_agent.scoring.scorer import Scorer
from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.participant import TOPIC, StayReport
from gazeward_protocol.samples import SampleBlock, StreamInfo
from gazeward_protocol.transport import clock
from gazeward_protocol.transport.outlet import Outlet

MAX_PARTICIPANTS = 4


class _Follower:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self._id = scorer, secrets.token_hex(8)
        self._session = ParticipantSession(scorer)
        self._stream: StreamInfo | None = None
        self._gaze_s = -math.inf  # when there was last usable gaze, on the steady clock
        self._reports = 0

    def take(self, block: SampleBlock, last_s: float, unseen_s: float) -> None:
        if (stream := block.stream) != self._stream:
            self._stream, extractors = stream, self._scorer.extractors
            self._eyes = {eye: StreamExtractor(extractors, stream, eye) for eye in eyes_of(stream)}
            self._session.open(stream)
        self._session.note_gap(unseen_s)
        for moments in zip(*(each.push(block) for each in self._eyes.values()), strict=True):
            seen = {eye: (e.step, e.tables) for eye, e in zip(self._eyes, moments, strict=True)}
            if (blind_s := self._session.take(seen)) is not None:
                since_s = max(block.time_ms[-1] - moments[0].step.tracker_ms, 0.0) / 1000
                self._gaze_s = last_s - float(since_s) - blind_s

    def report(self, outlet: Outlet, topic: bytes) -> None:
        parts = "".join(each.value[0] for each in self._session.answers)
        age_s = clock.steady_s() - self._gaze_s
        report = StayReport(self._id, parts, max(age_s, 0.0) if age_s < math.inf else None)
        outlet.send(topic, {**msgspec.structs.asdict(report), "seq": self._reports})
        self._reports += 1


class Participants:
    """An experiment asks by subscribing. Its participant is forgotten when it unsubscribes."""

    def __init__(self, get_scorer: Callable[[], Scorer], faults: Tally) -> None:
        self._get_scorer, self._faults = get_scorer, faults
        self._followers: dict[bytes, _Follower] = {}

    def serve(self, outlet: Outlet) -> None:
        """Start and stop as experiments come and go, and report to each."""
        self._followers = {t: each for t, each in self._followers.items() if t in outlet.topics}
        for topic in filter(TOPIC.fullmatch, outlet.topics - self._followers.keys()):
            try:
                if len(self._followers) >= MAX_PARTICIPANTS:
                    raise GazewardError(f"At most {MAX_PARTICIPANTS} are followed at once.")
                self._followers[topic] = _Follower(self._get_scorer())
            except GazewardError as error:
                self._faults.add("participants not followed", error)
        for topic, each in self._followers.items():
            each.report(outlet, topic)

    def take(self, block: SampleBlock, last_s: float, unseen_s: float) -> None:
        """`last_s` is when the block's last sample was taken, on the steady clock."""
        for topic, each in list(self._followers.items()):
            try:
                each.take(block, last_s, unseen_s)
            except Exception as error:  # a lock may depend on this agent, which must go on
                self._faults.add("participants not followed", repr(error))
                del self._followers[topic]
