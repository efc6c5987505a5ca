"""Work that many plays have in common, done once. It changes nothing but rounding."""

import copy
import hashlib
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from gazeward_agent.decision.judge import Judge, Seen
from gazeward_agent.decision.tries import Tries
from gazeward_agent.matchers.base import Summariser
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import Floats, Tables
from gazeward_agent.verdict import Verdict
from gazeward_protocol.samples import Eye
from gazeward_trainer.evaluation.model.playing import Stream

_Weighed = dict[Hashable, tuple[Floats, Floats]]  # by profile


class SharedPlays:
    """Plays streams against one enrolment at a time, as `Stream.verdicts` would.

    A stream asks most of its enrolments about the same windows, so those are weighed together.
    And a stream that opens as an earlier one did is taken up from a copy of that one's judge.
    """

    def __init__(self) -> None:
        self._memory = _Memory()
        self._openings: dict[Hashable, tuple[Judge, list[Verdict]]] = {}

    def verdicts(
        self, stream: Stream, opening_steps: int, enrolments: Sequence[tuple[str, Scorer, Profile]]
    ) -> list[list[Verdict]]:
        """For each person's name, scorer and profile. Other streams may open with those steps."""
        self._memory.begin([own for *_, each in enrolments if (own := each.for_eyes(stream.eyes))])
        opening, rest = stream.steps[:opening_steps], stream.steps[opening_steps:]
        digest, found = _digest(opening), []
        for name, scorer, profile in enrolments:
            key = digest, name, scorer, profile
            if key in self._openings:
                kept, verdicts = self._openings[key]
                judge = _copied(kept, profile)
            else:
                recalling = _Recalling(scorer, self._memory)
                judge = Judge(recalling, stream.info, encoded=True)
                judge.expect(recalling, {name: profile}, Tries())
                verdicts = list(map(judge.judge, opening))
                if opening:
                    self._openings[key] = _copied(judge, profile), verdicts
            found.append([*verdicts, *map(judge.judge, rest)])
        return found


class _Memory:
    """Of one stream."""

    def begin(self, profiles: Sequence[Profile]) -> None:
        self.profiles = {_identity(each): each for each in profiles}
        self.weighed: dict[Hashable, _Weighed] = {}
        self.rolling: dict[Eye, Summariser] = {}
        self.sameness: dict[Hashable, list[float]] = {}


class _Recalling(Scorer):
    def __init__(self, scorer: Scorer, memory: _Memory) -> None:
        vars(self).update(vars(scorer))
        self._memory = memory

    def __deepcopy__(self, _: object) -> "_Recalling":
        return self

    def weigh(
        self, gaze: Mapping[Eye, Tables], profiles: Sequence[Profile], rolling: object = None
    ) -> tuple[Floats, Floats]:
        (profile,) = profiles
        whose, known = _identity(profile), self._memory.weighed.setdefault(_extent(gaze), {})
        if whose not in known:
            # A window that two ask about is seldom the concern of those two alone.
            asked = self._memory.profiles if known else {whose: profile}
            llrs, similarities = super().weigh(gaze, list(asked.values()), self._memory.rolling)
            known |= {
                key: (llrs[i : i + 1], similarities[i : i + 1]) for i, key in enumerate(asked)
            }
        return known[whose]

    def sameness(self, gaze: Mapping[Eye, Tables], moments_ms: Sequence[float]) -> list[float]:
        known, key = self._memory.sameness, (_extent(gaze), *moments_ms)
        if key not in known:
            known[key] = super().sameness(gaze, moments_ms)
        return known[key]


def _extent(gaze: Mapping[Eye, Tables]) -> Hashable:
    """Tells one stream's windows apart, since each is a run of the same rows."""
    runs = [
        len(rows) and (len(rows), rows.item(0)) for own in gaze.values() for rows in own.values()
    ]
    return *gaze, *runs


def _identity(profile: Profile) -> Hashable:
    return tuple([id(each.template) for each in profile.eyes.values()])


def _copied(judge: Judge, profile: Profile) -> Judge:
    return copy.deepcopy(
        judge, {id(each.template): each.template for each in profile.eyes.values()}
    )


def _digest(steps: Sequence[Seen]) -> bytes:
    digest = hashlib.sha256()
    for seen in steps:
        for eye, (step, tables) in seen.items():
            digest.update(eye.encode() + np.array(step).tobytes())
            for rows in tables.values():
                digest.update(rows.tobytes())
    return digest.digest()
