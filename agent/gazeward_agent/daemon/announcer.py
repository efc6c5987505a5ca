"""Turns verdicts into events, and sees that none outlives the gaze behind it."""

import math
import time
from dataclasses import replace
from typing import NamedTuple

import msgspec

from gazeward_agent.logbook.audit import AuditLog, StateLogger
from gazeward_agent.verdict import EventMaker, Verdict
from gazeward_protocol.events import (
    MAX_LEASE_S,
    NOBODY,
    Choice,
    IdentityEvent,
    Quality,
    Reason,
    State,
)
from gazeward_protocol.samples import StreamInfo
from gazeward_protocol.transport import clock, wire
from gazeward_protocol.transport.outlet import Outlet

REPEAT_S = 0.45  # so that there are two events in every second, jitter and all
SILENCE_S = 1.5  # without a verdict for this long, the agent says `offline`
LEASE_S = 1.8  # leaves an app a moment to act within the promised 2 s

_NOTHING = Verdict(0.0, 0.0, State.OFFLINE, Reason.NO_SAMPLES, Quality())


class Arrival(NamedTuple):
    """When and how the samples that completed a verdict arrived."""

    stream: StreamInfo
    sent_s: float  # when the bridge sent them
    eye_s: float  # when the tracker last saw an eye
    lag_s: float = 0.0  # how old they were when they were sent


class Announcer:
    def __init__(self, outlet: Outlet, audit: AuditLog, *, allow_replay: bool = False) -> None:
        self._outlet = outlet
        self._state_log = StateLogger(audit)
        self._event_maker = EventMaker(outlet.run_id, allow_replay=allow_replay)
        self._choice = NOBODY
        self._verdict = _NOTHING
        self._arrival: Arrival | None = None
        self._repeat_at_s = -math.inf

    @property
    def due_s(self) -> float:
        """When `repeat` must next be called."""
        return min(self._repeat_at_s, self._expires_s)

    @property
    def is_silent(self) -> bool:
        return self._arrival is None

    def announce(self, verdict: Verdict, arrival: Arrival) -> None:
        self._verdict, self._arrival = verdict, arrival
        user = self.repeat().user
        if self._verdict.similarities and user:
            features = wire.Features(
                user, arrival.stream.stream_id, verdict.stream_s, dict(verdict.similarities)
            )
            self._outlet.send(wire.FEATURES, msgspec.structs.asdict(features))

    def follow(self, stream: StreamInfo, tracker_ms: float, sent_s: float) -> None:
        """Note a block. A new stream ends `verified` at its first sample, not its first verdict."""
        if (
            self._arrival
            and self._verdict.state is State.VERIFIED
            and self._arrival.stream != stream
        ):
            start = Verdict(0.0, tracker_ms, State.UNSURE, Reason.GATHERING, Quality())
            self.announce(start, Arrival(stream, sent_s, sent_s))

    def withdraw(self, choice: Choice, reason: Reason, *, same_sitting: bool = True) -> None:
        """Take back whatever was concluded about anybody, and speak of `choice` from now on."""
        self._choice, old = choice, self._verdict
        no_eye = old.state in (State.OFFLINE, State.ABSENT)
        state, why = (old.state, old.reason) if no_eye else (State.UNSURE, reason)
        self._verdict = Verdict(old.stream_s, old.tracker_ms, state, why, old.quality)
        if same_sitting:
            self._verdict = replace(self._verdict, sitting=old.sitting, stretch=old.stretch)
        self.repeat()

    def repeat(self) -> IdentityEvent:
        """Send the latest verdict, or `offline` if that is too old."""
        now_s = clock.steady_s()
        if now_s >= self._expires_s:
            self._verdict, self._arrival = _NOTHING, None
        arrival = self._arrival
        event = self._event_maker.event(
            self._verdict,
            arrival.stream if arrival else None,
            self._choice,
            time.time(),
            min(LEASE_S, self._lease_ends_s - now_s),
            arrival.lag_s if arrival else None,
        )
        # Stamped with the moment of the check above, in case we were stopped in between.
        self._outlet.send(wire.IDENTITY, {**msgspec.structs.asdict(event), "sent_s": now_s})
        self._repeat_at_s = now_s + REPEAT_S
        self._state_log.see(event)
        return event

    def sign_off(self) -> None:
        self._verdict, self._arrival = replace(_NOTHING, reason=Reason.NO_AGENT), None
        self.repeat()

    @property
    def _expires_s(self) -> float:
        return (
            min(self._arrival.sent_s + SILENCE_S, self._lease_ends_s) if self._arrival else math.inf
        )

    @property
    def _lease_ends_s(self) -> float:
        """When `verified` must end. It counts from the last eye seen, so no repeat extends it."""
        if self._arrival is None or self._verdict.state is not State.VERIFIED:
            return math.inf
        return min(self._arrival.sent_s + LEASE_S, self._arrival.eye_s + MAX_LEASE_S)
