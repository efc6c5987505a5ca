"""For an experiment: is the person at the tracker still the one who began it?"""

import functools
import logging
import math
import re
import secrets
import threading
from collections.abc import Callable
from contextlib import ExitStack
from itertools import groupby
from typing import Annotated, NamedTuple

import msgspec

from gazeward_protocol.errors import Tally
from gazeward_protocol.events import MAX_LEASE_S, Answer
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock, wire
from gazeward_protocol.transport.inlet import Inlet, open_inlet

TOPIC = re.compile(rb"participant/\w{8,64}")

_AGENT_WAIT_S = 3.0
_POLL_S = 0.25
_GAZE_WITHIN_S = 5.0  # a trial is `same` only with gaze this shortly before its end
_TRANSIT_S = 0.25  # a trial's last samples may reach the agent this long after it has ended
_LEAST_SAME_SHARE = 0.9  # of a session's trials; a few always lose the eye

log = logging.getLogger(__name__)


class StayReport(msgspec.Struct, frozen=True):
    """What the agent sends on a participant's topic, about twice a second."""

    following: wire.Identifier  # changes if the agent has had to start again
    parts: Annotated[str, msgspec.Meta(pattern=r"\A[sdu]*\Z")]  # each part's answer, by its initial
    gaze_age_s: Annotated[float, msgspec.Meta(ge=0)] | None  # since the last usable gaze


class SessionSummary(NamedTuple):
    """The session's answer, and each trial's. Later gaze has settled many `undecided` trials."""

    answer: str
    trials: tuple[str, ...]

    def __str__(self) -> str:
        counts = ", ".join(f"{self.trials.count(each.value)} {each}" for each in Answer)
        spans, last = [], 0
        for answer, run in groupby(self.trials):
            first, last = last + 1, last + len(list(run))
            if answer == Answer.DIFFERENT:
                spans.append(f"{first}-{last}" if last > first else str(first))
        where = f" Somebody else may have done trials {', '.join(spans)}." if spans else ""
        return f"Participant: {self.answer}. Trials: {counts}.{where}"


class _EndedTrial(NamedTuple):
    following: str
    parts: slice  # the parts of the session in which this trial had gaze
    is_watched: bool  # at its end, gaze was arriving at the agent that saw the session begin


class Participant:
    """Follows whoever is at the tracker first. It needs a running agent, and no enrolment.

        participant = Participant(tracker.sendMessage)
        row["participant"] = participant.trial()  # as each trial's recording stops
        print(participant.end())

    Answers are "same", "different" or "undecided". Without an agent or gaze, they are "undecided".
    `send` is given a message for the tracker's file with each. Only this constructor waits for the
    agent, for up to 3 s, and only it can raise.
    """

    def __init__(
        self,
        send: Callable[[str], object] | None = None,
        *,
        endpoint: str | None = None,
        home: Home | None = None,
    ) -> None:
        self._send, self._faults = send, Tally(log)
        self._trials: list[_EndedTrial] = []
        self._trial_s = -math.inf  # when the last trial ended
        self._parts: dict[str, str] = {}  # by `following`, in the order in which they began
        self._latest = StayReport("-", "", None), -math.inf  # and when it was sent
        self._heard, self._ended = threading.Event(), threading.Event()
        topic = f"participant/{secrets.token_hex(16)}".encode()
        decoders = {topic: functools.partial(wire.decode, shape=StayReport)}
        resources = ExitStack()
        inlet = resources.enter_context(
            open_inlet("events", endpoint, home or Home.locate(), decoders, self._faults)
        )
        threading.Thread(
            target=self._read, args=(inlet, resources), name="gazeward-participant", daemon=True
        ).start()
        if not self._heard.wait(_AGENT_WAIT_S):
            log.warning("No agent is following the participant: start one with `gazeward agent`.")

    @property
    def is_followed(self) -> bool:
        """Whether an agent is answering now."""
        return not self._ended.is_set() and clock.steady_s() - self._latest[1] < MAX_LEASE_S

    def trial(self) -> str:
        """Whose gaze it was since the last call, as far as is known now. It returns at once."""
        self._end_trial()
        answer = self._answer(self._trials[-1])
        self._tell(f"!V TRIAL_VAR participant {answer}")
        return answer

    def end(self) -> SessionSummary:
        """Stop following, which makes the agent forget the person, and judge the whole session."""
        if not self._trials:
            self._end_trial()
        self._ended.set()
        trials = tuple(map(self._answer, self._trials))
        is_same = trials.count(Answer.SAME) >= _LEAST_SAME_SHARE * len(trials)
        answer = Answer.SAME if is_same else Answer.UNDECIDED
        answer = Answer.DIFFERENT if Answer.DIFFERENT in trials else answer
        counts = " ".join(f"{each}={trials.count(each)}" for each in Answer)
        self._tell(f"GAZEWARD participant {answer} {counts}")
        return SessionSummary(answer.value, trials)

    def _end_trial(self) -> None:
        (report, sent_s), now_s = self._latest, clock.steady_s()
        gaze_s = -math.inf if report.gaze_age_s is None else sent_s - report.gaze_age_s
        count, last = len(report.parts), self._trials[-1] if self._trials else None
        before = last.parts.stop if last and last.following == report.following else 0
        has_gaze = gaze_s > self._trial_s + _TRANSIT_S
        parts = slice(min(before, count - 1) if has_gaze else count, count)
        is_first = report.following == next(iter(self._parts.copy()), None)
        is_watched = is_first and self.is_followed and now_s - gaze_s <= _GAZE_WITHIN_S
        self._trials.append(_EndedTrial(report.following, parts, is_watched))
        self._trial_s = now_s

    def _answer(self, trial: _EndedTrial) -> str:
        """Gives a plain string, so that saved data does not depend on this package."""
        found = set(self._parts.get(trial.following, "")[trial.parts])
        if "d" in found:
            return Answer.DIFFERENT.value
        return str(Answer.SAME if trial.is_watched and found == {"s"} else Answer.UNDECIDED)

    def _tell(self, message: str) -> None:
        try:
            if self._send:
                self._send(message)
        except Exception as error:  # a lost message must not end the experiment
            self._faults.add("messages not sent to the tracker", repr(error))

    def _read(self, inlet: Inlet[StayReport], resources: ExitStack) -> None:
        with resources:
            while not self._ended.is_set():
                if (message := inlet.receive(_POLL_S)) and not self._ended.is_set():
                    if message.body.parts:
                        self._parts[message.body.following] = message.body.parts
                    self._latest = message.body, message.sent_s
                    self._heard.set()
