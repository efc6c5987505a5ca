"""Runs the checks that apps ask for. Each has a verifier of its own, and changes no event."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import msgspec

from gazeward_agent.check import Check
from gazeward_agent.daemon.live_verifier import LiveVerifier
from gazeward_agent.decision.tries import Tries
from gazeward_agent.liveness.challenge import DWELL_S, Place, next_place
from gazeward_agent.logbook.audit import AuditLog
from gazeward_agent.verdict import Verdict
from gazeward_protocol.checks import (
    PREFIX,
    REPEAT_S,
    CheckReason,
    CheckRequest,
    CheckResult,
    Progress,
)
from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.events import MAX_LEASE_S, Reason, State
from gazeward_protocol.samples import SampleBlock
from gazeward_protocol.transport import clock
from gazeward_protocol.transport.outlet import Outlet

MAX_CHECKS = 4
_NO_TRACKER_S = 3.0  # without a first sample


@dataclass
class _Running:
    request: CheckRequest
    check: Check
    tries: Tries
    stamp: str  # of the enrolment
    start_s: float
    heard_s: float = -math.inf
    said_s: float = -math.inf
    said: int = 0
    dot: Place | None = None
    dot_s: float = -math.inf

    @property
    def ends_s(self) -> float:
        patience_s = math.inf if self.check.stream else _NO_TRACKER_S
        return self.start_s + min(self.request.timeout_s, patience_s)

    @property
    def next_dot_s(self) -> float:
        return self.dot_s + DWELL_S if self.request.dots else math.inf


class Checks:
    def __init__(self, outlet: Outlet, live: LiveVerifier, audit: AuditLog, faults: Tally) -> None:
        self._outlet, self._live, self._audit, self._faults = outlet, live, audit, faults
        self._running: dict[bytes, _Running] = {}
        self.due_s = math.inf  # when `serve` must next be called

    def serve(self, joined: Iterable[bytes]) -> None:
        """Start those that were just asked for, show the dots that are due, and end the overdue."""
        for topic in joined:
            if topic.startswith(PREFIX) and topic != PREFIX and topic not in self._running:
                self._start(topic)
        now_s = clock.steady_s()
        for topic, each in list(self._running.items()):
            if topic not in self._outlet.topics:
                self._end(topic, CheckReason.CANCELLED)
            elif now_s >= each.ends_s:
                is_silent = now_s - each.heard_s > MAX_LEASE_S
                self._end(topic, CheckReason.NO_TRACKER if is_silent else each.check.give_up())
            elif now_s >= each.next_dot_s:
                # Drawn only now, so that there is nothing to learn beforehand.
                each.dot, each.dot_s = next_place(each.dot), now_s
                each.check.show(each.dot, now_s)
                self._say(topic, each)
            elif now_s >= each.said_s + REPEAT_S:
                self._say(topic, each)
        self.due_s = min(
            (min(e.ends_s, e.next_dot_s, e.said_s + REPEAT_S) for e in self._running.values()),
            default=math.inf,
        )

    def take(
        self, block: SampleBlock, last_s: float, unseen_s: float, verdicts: Sequence[Verdict]
    ) -> None:
        """Give each check a block. An alarm in the agent's own `verdicts` ends them all."""
        for topic, each in list(self._running.items()):
            if unseen_s:
                each.check.interrupt(unseen_s)
            each.heard_s = last_s
            try:
                reason = each.check.push(block, last_s)
            except Exception as error:  # whatever gaze can do to one check, the agent goes on
                self._faults.add("failed checks", repr(error))
                reason = CheckReason.TOO_LITTLE_GAZE
            refused = (
                v.state is State.REJECTED and v.reason is not Reason.MISMATCH for v in verdicts
            )
            if self._live.is_alarmed or any(refused):
                reason = CheckReason.NOT_LIVE
            if reason is CheckReason.MATCH and self._live.stamp(each.request.user) != each.stamp:
                reason = CheckReason.NOT_ENROLLED
            if reason:
                self._end(topic, reason)

    def close(self) -> None:
        for topic in list(self._running):
            self._end(topic, CheckReason.NO_AGENT)

    def _start(self, topic: bytes) -> None:
        try:
            request = CheckRequest.of_topic(topic)
        except GazewardError as error:
            self._faults.add("malformed checks", error)
            return
        others = [each.request for each in self._running.values()]
        # An eye can follow only one dot.
        if len(others) >= MAX_CHECKS or (request.dots and any(each.dots for each in others)):
            self._answer(topic, request, CheckResult.of(CheckReason.BUSY), 0)
            return
        try:
            stamp, expected = self._live.stamp(request.user), self._live.alone(request.user)
        except (GazewardError, OSError) as error:
            self._faults.add("checks of nobody", error)
            self._answer(topic, request, CheckResult.of(CheckReason.NOT_ENROLLED), 0)
            return
        start_s, tries = clock.steady_s(), Tries(expected.tries.unverified_s)
        # A check that is still running is a try too, or several at once would all be the first.
        for each in others:
            if each.user == request.user:
                tries.fail_check()
        own = replace(expected, tries=tries)
        check = Check(self._live.scorer, own, start_s, dots=request.dots)
        self._running[topic] = _Running(request, check, expected.tries, stamp, start_s)

    def _say(self, topic: bytes, each: _Running) -> None:
        self._send(topic, Progress(each.dot), each.said)
        each.said, each.said_s = each.said + 1, clock.steady_s()

    def _end(self, topic: bytes, reason: CheckReason) -> None:
        each = self._running.pop(topic)
        stream = each.check.stream
        result = CheckResult.of(reason, stream.source if stream else None)
        if each.check.verdict and not result:  # calling it off is no way round the count
            each.tries.fail_check()
        elif result:
            self._live.note_passed(each.tries)
        self._answer(topic, each.request, result, each.said)

    def _answer(self, topic: bytes, request: CheckRequest, result: CheckResult, seq: int) -> None:
        details = msgspec.structs.asdict(result)
        self._audit.note("check", user=request.user, dots=request.dots, **details)
        self._send(topic, Progress(result=result), seq)

    def _send(self, topic: bytes, progress: Progress, seq: int) -> None:
        self._outlet.send(topic, {**msgspec.structs.asdict(progress), "seq": seq})
