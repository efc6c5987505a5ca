"""Recordings played to the agent's own seat, and what became of each stream."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from gazeward_agent.decision.screening import by_step
from gazeward_agent.decision.seat import Candidates, Seat
from gazeward_agent.decision.tries import Tries
from gazeward_agent.lock.policy import UNSURE_S
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import STEP_MS
from gazeward_agent.verdict import Verdict
from gazeward_protocol.events import State
from gazeward_protocol.samples import SampleBlock, concatenate

_STEP_S = STEP_MS / 1000


class Stream:
    """A recording, encoded once for however many enrolments it is played against.

    The liveness guard is left out: real people seldom set it off, and it can only refuse.
    """

    def __init__(self, scorer: Scorer, recording: SampleBlock) -> None:
        self._scorer, self.info = scorer, recording.stream
        extracted = scorer.extract(recording)
        by_eye = (
            by_step(scorer.matcher.encoded(own), extracted.rate_hz)
            for own in extracted.eyes.values()
        )
        self.eyes = list(extracted.eyes)
        self.steps = [dict(zip(self.eyes, each, strict=True)) for each in zip(*by_eye, strict=True)]

    def meets(self, profile: Profile) -> bool:
        return profile.for_eyes(self.eyes) is not None

    def verdicts(
        self,
        profiles: Mapping[str, Profile],
        at_site: Scorer | None = None,
        tries: Tries | None = None,
    ) -> list[Verdict]:
        return self.judged(Candidates(profiles, tries or Tries()), at_site)

    def judged(
        self, candidates: Candidates, at_site: Scorer | None = None, *, has_password: bool = False
    ) -> list[Verdict]:
        seat = Seat(self._scorer, self.info, encoded=True)
        seat.expect(at_site or self._scorer, candidates)
        if has_password:
            seat.note_password()
        return list(map(seat.judge, self.steps))


@dataclass(frozen=True)
class Played:
    """One stream against one enrolment. Times are seconds of samples, so pauses do not count."""

    enrolled: str
    sitter: str  # after the joint, if there is one
    length_s: float
    first_verified_s: float | None
    verified_s: float
    ever_rejected: bool
    top_confidence: float
    locks: int
    verified_at_joint: bool
    caught_s: float | None  # from the joint to the end of the last `verified`; None if it lasts
    new_sitting_s: float | None  # from the joint to the next change of `sitting`
    sittings: int

    @classmethod
    def of(
        cls, enrolled: str, sitter: str, verdicts: Sequence[Verdict], joint_s: float = 0.0
    ) -> "Played":
        """`joint_s` is the time in the stream at which a second recording was joined on."""
        sampled = [each for each in verdicts if each.state is not State.OFFLINE]
        verified = np.array([each.state is State.VERIFIED for each in sampled], np.bool_)
        joint = sum(each.stream_s <= joint_s + _STEP_S / 4 for each in sampled)
        when = np.flatnonzero(verified)
        sittings = [each.sitting for each in sampled]
        before = next(filter(None, reversed(sittings[:joint])), None)
        after = (i for i, each in enumerate(sittings[joint:], 1) if each not in (None, before))
        runs = groupby(each.state is State.VERIFIED for each in verdicts)
        return cls(
            enrolled,
            sitter,
            len(sampled) * _STEP_S,
            float(when[0] + 1) * _STEP_S if len(when) else None,
            len(when) * _STEP_S,
            any(each.state is State.REJECTED for each in verdicts),
            max((each.confidence for each in verdicts), default=0.0),
            sum(not on and len(list(run)) * _STEP_S >= UNSURE_S for on, run in runs),
            bool(joint and verified[joint - 1]),
            None if verified[-1:].any() else max(0, when.max(initial=-1) + 2 - joint) * _STEP_S,
            next((steps * _STEP_S for steps in after), None),
            len(set(sittings) - {None}),
        )


def joined(recordings: Sequence[SampleBlock]) -> SampleBlock:
    """Join recordings with no gap and no mark, so that only the gaze can show where they meet."""
    parts, end_ms = [], 0.0
    for each in recordings:
        parts.append(replace(each, time_ms=each.time_ms - each.time_ms[0] + end_ms))
        end_ms = parts[-1].time_ms[-1] + 1000 / each.stream.rate_hz
    whole = concatenate(parts)
    whole.breaks[np.cumsum([len(part) for part in parts[:-1]], dtype=np.intp)] = False
    return whole
