"""Recordings played to the agent's own judge, and what became of each stream."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from gazeward_agent.core.judge import Judge, by_step
from gazeward_agent.core.observing import Observed, Tables
from gazeward_agent.core.tries import Tries
from gazeward_agent.scoring.profiles import Profile, reference_of
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.survey import Step
from gazeward_agent.verdict import STEP_MS, Verdict
from gazeward_protocol.events import Reason, State
from gazeward_protocol.samples import Eye, SampleBlock, concatenate

LOCK_S = 30.0  # without `verified`, as in the usual screen lock
_STEP_S = STEP_MS / 1000


class Stream:
    """A recording, encoded once for however many enrolments it is played against.

    The liveness guard is left out: real people do not set it off, and it can only refuse.
    """

    def __init__(self, scorer: Scorer, observed: Observed) -> None:
        self._scorer, self._rate_hz = scorer, observed.rate_hz
        self._steps: dict[Eye, list[tuple[Step, Tables]]] = {
            eye: list(by_step(scorer.panel.encode(tables), observed.rate_hz))
            for eye, tables in observed.eyes.items()
        }

    def meets(self, profile: Profile) -> bool:
        return reference_of(profile, list(self._steps)) is not None

    def verdicts(
        self, profile: Profile, at_site: Scorer | None = None, tries: Tries | None = None
    ) -> list[Verdict]:
        reference = reference_of(profile, list(self._steps))
        judge = Judge(
            at_site or self._scorer,
            reference or Reason.OTHER_EYE,
            self._rate_hz,
            tries or Tries(),
            encoded=True,
        )
        steps = self._steps[reference.eye] if reference else next(iter(self._steps.values()))
        return [judge.judge(step, tables) for step, tables in steps]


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

    @classmethod
    def of(
        cls, enrolled: str, sitter: str, verdicts: Sequence[Verdict], joint_s: float = 0.0
    ) -> "Played":
        """`joint_s` is on the stream's clock."""
        sampled = [each for each in verdicts if each.state is not State.OFFLINE]
        verified = np.array([each.state is State.VERIFIED for each in sampled], np.bool_)
        joint = sum(each.stream_s <= joint_s + _STEP_S / 4 for each in sampled)
        when = np.flatnonzero(verified)
        runs = groupby(each.state is State.VERIFIED for each in verdicts)
        return cls(
            enrolled,
            sitter,
            len(sampled) * _STEP_S,
            float(when[0] + 1) * _STEP_S if len(when) else None,
            len(when) * _STEP_S,
            any(each.state is State.REJECTED for each in verdicts),
            max((each.confidence for each in verdicts), default=0.0),
            sum(not on and len(list(run)) * _STEP_S >= LOCK_S for on, run in runs),
            bool(joint and verified[joint - 1]),
            None if verified[-1:].any() else max(0, when.max(initial=-1) + 2 - joint) * _STEP_S,
        )


def joined(recordings: Sequence[SampleBlock]) -> SampleBlock:
    """One after another with no gap and no mark, so that only the gaze can show a joint."""
    parts, end_ms = [], 0.0
    for each in recordings:
        parts.append(replace(each, time_ms=each.time_ms - each.time_ms[0] + end_ms))
        end_ms = parts[-1].time_ms[-1] + 1000 / each.stream.rate_hz
    whole = concatenate(parts)
    whole.breaks[np.cumsum([len(part) for part in parts[:-1]], dtype=np.intp)] = False
    return whole
