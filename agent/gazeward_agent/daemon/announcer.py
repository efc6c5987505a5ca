"""Turns verdicts into events, and sees that none outlives the gaze behind it."""

import math
import time
from dataclasses import dataclass, replace

import msgspec

from gazeward_agent.daemon.audit import AuditLog
from gazeward_agent.verdict import Verdict
from gazeward_protocol.choice import NOBODY, Choice
from gazeward_protocol.events import MAX_LEASE_S, IdentityEvent, Quality, Reason, State
from gazeward_protocol.samples import StreamInfo
from gazeward_protocol.transport import clock, wire
from gazeward_protocol.transport.outlet import Outlet

REPEAT_S = 0.45  # so that there are two events in every second, jitter and all
SILENCE_S = 1.5  # without a verdict for this long, the agent says `offline`
LEASE_S = 1.8  # leaves an app a moment to act within the promised 2 s

_NOTHING = Verdict(0.0, 0.0, State.OFFLINE, Reason.NO_SAMPLES, Quality())


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    stream: StreamInfo
    sent_s: float  # when the bridge sent the samples that completed it
    eye_s: float  # when the tracker last saw an eye
    lag_s: float = 0.0  # how old those samples were when they were sent

    @property
    def expires_s(self) -> float:
        return min(self.sent_s + SILENCE_S, self.lease_ends_s)

    @property
    def lease_ends_s(self) -> float:
        """Repeating `verified` does not extend it, and nor does a bridge that dies in a blink."""
        if self.verdict.state is not State.VERIFIED:
            return math.inf
        return min(self.sent_s + LEASE_S, self.eye_s + MAX_LEASE_S)


class Announcer:
    def __init__(self, outlet: Outlet, audit: AuditLog, *, allow_replay: bool = False) -> None:
        self._outlet = outlet
        self._audit = audit
        self._allow_replay = allow_replay
        self._choice = NOBODY
        self._sitting: str | None = None  # the latest that was not null
        self._finding: Finding | None = None
        self._last: IdentityEvent | None = None
        self._repeat_at_s = -math.inf

    @property
    def due_s(self) -> float:
        """When `repeat` must next be called."""
        return min(self._repeat_at_s, self._finding.expires_s if self._finding else math.inf)

    @property
    def is_silent(self) -> bool:
        return self._finding is None

    def announce(self, finding: Finding) -> None:
        self._finding = finding
        self.repeat()
        verdict = finding.verdict
        if verdict.similarities and (user := self._user(verdict)):
            features = wire.Features(
                user, finding.stream.stream_id, verdict.stream_s, dict(verdict.similarities)
            )
            self._outlet.send(wire.FEATURES, msgspec.structs.asdict(features))

    def follow(self, stream: StreamInfo, tracker_ms: float, sent_s: float) -> None:
        """A new stream ends `verified` with its first sample, not with its first verdict."""
        old = self._finding
        if old and old.verdict.state is State.VERIFIED and old.stream != stream:
            start = Verdict(0.0, tracker_ms, State.UNSURE, Reason.GATHERING, Quality())
            self.announce(Finding(start, stream, sent_s, sent_s))

    def withdraw(self, choice: Choice, reason: Reason, *, same_sitting: bool = True) -> None:
        """Take back whatever was concluded about anybody, and speak of `choice` from now on."""
        self._choice = choice
        if self._finding:
            old = self._finding.verdict
            no_eye = old.state in (State.OFFLINE, State.ABSENT)
            state, why = (old.state, old.reason) if no_eye else (State.UNSURE, reason)
            sitting = old.sitting if same_sitting else None
            blank = Verdict(old.stream_s, old.tracker_ms, state, why, old.quality, sitting=sitting)
            self._finding = replace(self._finding, verdict=blank)
        self.repeat()

    def repeat(self) -> None:
        """Say the latest verdict, or `offline` if that is too old."""
        now_s = clock.steady_s()
        if self._finding and now_s >= self._finding.expires_s:
            self._finding = None
        self._send(self._finding.verdict if self._finding else _NOTHING, now_s)

    def sign_off(self) -> None:
        self._finding = None
        self._send(replace(_NOTHING, reason=Reason.NO_AGENT), clock.steady_s())

    def _send(self, verdict: Verdict, now_s: float) -> None:
        last, event = self._last, self._event(verdict, now_s)
        # Stamped with the moment of the check above, in case we were stopped in between.
        self._outlet.send(wire.IDENTITY, {**msgspec.structs.asdict(event), "sent_s": now_s})
        self._last, self._repeat_at_s = event, now_s + REPEAT_S
        if event.sitting not in (None, self._sitting):
            self._sitting = event.sitting
            self._audit.note("sitting", sitting=event.sitting)
        if last is None or _standing(last) != _standing(event):
            self._audit.note("state", **_standing(event))

    def _user(self, verdict: Verdict) -> str | None:
        return verdict.user if self._choice.anyone else self._choice.user

    def _event(self, verdict: Verdict, now_s: float) -> IdentityEvent:
        finding, last, now = self._finding, self._last, time.time()
        user = self._user(verdict)
        unchanged = last and (last.user, last.state) == (user, verdict.state)
        return IdentityEvent(
            run_id=self._outlet.run_id,
            seq=last.seq + 1 if last else 0,
            time=now,
            stream_id=finding.stream.stream_id if finding else None,
            stream_s=verdict.stream_s if finding else None,
            tracker_ms=verdict.tracker_ms if finding else None,
            user=user,
            state=verdict.state,
            state_since=last.state_since if last and unchanged else now,
            reason=verdict.reason,
            score=verdict.score,
            confidence=verdict.confidence,
            evidence_s=verdict.evidence_s,
            quality=verdict.quality,
            source=finding.stream.source if finding else None,
            valid_for_s=min(LEASE_S, finding.lease_ends_s - now_s) if finding else LEASE_S,
            lag_s=finding.lag_s if finding else None,
            allow_replay=self._allow_replay,
            anyone=self._choice.anyone,
            sitting=verdict.sitting,
        )


def _standing(event: IdentityEvent) -> dict[str, object]:
    return {key: getattr(event, key) for key in ("user", "state", "reason", "source")}
