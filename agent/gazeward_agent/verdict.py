"""What the pipeline concludes at one step of a stream, and the event that says so."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gazeward_protocol.events import Choice, IdentityEvent, Quality, Reason, State
from gazeward_protocol.samples import StreamInfo

NOBODY_THERE = (State.ABSENT, State.OFFLINE)
PASSWORD_WITHIN_S = 10.0  # a stretch that begins later than this after a password may be anybody's


@dataclass(slots=True)  # not frozen, which would make one several times slower
class Verdict:
    stream_s: float
    tracker_ms: float
    state: State
    reason: Reason
    quality: Quality
    score: float | None = None
    confidence: float = 0.0
    evidence_s: float = 0.0
    similarities: Mapping[str, float] = field(default_factory=dict)
    user: str | None = None  # who is verified
    margin: float | None = None  # of the score over the threshold
    sitting: str | None = None
    stretch: str | None = None
    follows: str | None = None  # the earlier stretch that this one has matched
    has_password: bool = False  # the stretch is of whoever unlocked the screen


class EventMaker:
    """Turns verdicts into numbered events, for the daemon and for files alike."""

    def __init__(self, run_id: str, *, allow_replay: bool = False) -> None:
        self._run_id, self._allow_replay = run_id, allow_replay
        self.last: IdentityEvent | None = None

    def event(
        self,
        verdict: Verdict,
        stream: StreamInfo | None,
        choice: Choice,
        time: float,
        valid_for_s: float,
        lag_s: float | None = None,
    ) -> IdentityEvent:
        last, user = self.last, verdict.user if choice.anyone else choice.user
        unchanged = last and (last.user, last.state) == (user, verdict.state)
        self.last = IdentityEvent(
            run_id=self._run_id,
            seq=last.seq + 1 if last else 0,
            time=time,
            stream_id=stream.stream_id if stream else None,
            stream_s=verdict.stream_s if stream else None,
            tracker_ms=verdict.tracker_ms if stream else None,
            user=user,
            state=verdict.state,
            state_since=last.state_since if last and unchanged else time,
            reason=verdict.reason,
            score=verdict.score,
            confidence=verdict.confidence,
            evidence_s=verdict.evidence_s,
            quality=verdict.quality,
            source=stream.source if stream else None,
            valid_for_s=valid_for_s,
            lag_s=lag_s,
            allow_replay=self._allow_replay,
            anyone=choice.anyone,
            sitting=verdict.sitting,
            stretch=verdict.stretch,
            follows=verdict.follows,
        )
        return self.last
