"""How good the gaze in a stored enrolment is, and whether it is too thin for a task."""

import msgspec
import numpy as np

from gazeward_agent.matchers.extraction import best_tables, usable_s
from gazeward_agent.matchers.learned.pooling import TYPES
from gazeward_agent.recordings.tasks import saccade_types
from gazeward_agent.scoring.flaws import Flaw
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.quality import usual_noise_deg
from gazeward_agent.signal.tables import STEPS
from gazeward_agent.store import Enrolment, Store
from gazeward_agent.store.names import adding_command

AMPLE_S = 50.0  # the advised minute, less its blinks
# In real recordings, owners are verified much less often once one of these limits is crossed.
AMPLE_SACCADES, AMPLE_TYPES, MOST_UNCOVERED = 80, 9, 0.3
_COVERING = 3  # saccades of one type

_DIRECTIONS = "rightward", "upward", "leftward", "downward"
_TYPE_NAMES = [
    f"{size} {to}" for size in ("tiny", "small", "medium", "large") for to in _DIRECTIONS
]


class Fitness(msgspec.Struct, frozen=True):
    name: str
    usable_s: float  # of what the person enrolled, without any gaze that the agent has added
    noise_deg: float | None  # of the noisiest of those recordings
    saccades: list[int]  # of each type, in all of the gaze

    @property
    def shortage(self) -> Flaw | None:
        """The flaw of having too little gaze for any task, if it has that."""
        count = sum(self.saccades)
        if self.usable_s >= AMPLE_S and count >= AMPLE_SACCADES:
            return None
        return Flaw(
            f"The enrolment is thin, with {count} saccades in {self.usable_s:.0f} s of gaze. "
            f"Verifying is slow with under {AMPLE_SACCADES} saccades or {AMPLE_S:.0f} s.",
            f"Add some of the usual work, or a guided sitting, with {adding_command(self.name)}.",
        )

    @property
    def narrowness(self) -> Flaw | None:
        """The flaw of covering too few types of saccade for other tasks, if it has that."""
        if (types := sum(each >= _COVERING for each in self.saccades)) >= AMPLE_TYPES:
            return None
        return Flaw(
            f"Its saccades cover only {types} of {TYPES} types, by size and direction, so other "
            "tasks will be verified slowly.",
            f"Add a minute of each kind of work with {adding_command(self.name)}.",
        )

    def gap_for(self, task: list[int]) -> Flaw | None:
        """The flaw of not covering some work, whose count of each type of saccade is `task`."""
        uncovered = np.where(np.array(self.saccades) < _COVERING, task, 0)
        if (share := uncovered.sum() / max(sum(task), 1)) <= MOST_UNCOVERED:
            return None
        commonest = [_TYPE_NAMES[i] for i in np.argsort(-uncovered)[:2] if uncovered[i]]
        return Flaw(
            f"The enrolment is too thin for this task: {share:.0%} of its saccades are of types "
            f"that were hardly enrolled, above all {' and '.join(commonest)} ones.",
            f"Add a file of this task, or --passive gaze, with {adding_command(self.name)}.",
        )


def fitness_in(store: Store, scorer: Scorer, name: str) -> Fitness:
    def derive(enrolment: Enrolment) -> bytes:
        extracted = list(map(scorer.extract, enrolment.recordings))
        tables = list(map(best_tables, extracted[: len(enrolment.original)]))
        noise_deg = [usual_noise_deg(each[STEPS]) for each in tables if usable_s(each)]
        seconds = float(sum(map(usable_s, tables)))
        found = Fitness(name, seconds, max(noise_deg, default=None), saccade_types(extracted))
        return msgspec.json.encode(found)

    content = store.derived(name, f"{scorer.fingerprint} fitness", derive)
    return msgspec.json.decode(content, type=Fitness)
