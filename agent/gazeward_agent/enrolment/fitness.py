"""How good the gaze in a stored enrolment is, and whether it is too thin for a task."""

from itertools import product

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

AMPLE_S = 50.0  # the advised minute, less its blinks
# Past each of these, markedly fewer owners' minutes clear the threshold in real recordings.
AMPLE_SACCADES, AMPLE_TYPES, MOST_UNCOVERED = 80, 9, 0.3
_COVERING = 3  # saccades of one type

_TYPE_NAMES = [
    f"{size} {direction}"
    for size, direction in product(
        ("tiny", "small", "medium", "large"), ("rightward", "upward", "leftward", "downward")
    )
]
_ADD = "with `gazeward enroll NAME --add`"


class Fitness(msgspec.Struct, frozen=True):
    usable_s: float  # of what the person enrolled, without any gaze that the agent has added
    noise_deg: float | None  # of the noisiest of those recordings
    saccades: list[int]  # of each type, in all of the gaze

    @property
    def shortage(self) -> Flaw | None:
        """Too little for any task."""
        count = sum(self.saccades)
        if self.usable_s >= AMPLE_S and count >= AMPLE_SACCADES:
            return None
        return Flaw(
            f"The enrolment is thin, with {count} saccades in {self.usable_s:.0f} s of gaze. "
            f"Verifying is slow with under {AMPLE_SACCADES} saccades or {AMPLE_S:.0f} s.",
            f"Add a few minutes of the usual work, or a guided sitting, {_ADD}.",
        )

    @property
    def narrowness(self) -> Flaw | None:
        """Enough, at best, for the task that it was recorded in."""
        if (types := sum(each >= _COVERING for each in self.saccades)) >= AMPLE_TYPES:
            return None
        return Flaw(
            f"Its saccades cover only {types} of {TYPES} types, by size and direction, so other "
            "tasks will be verified slowly.",
            f"Add a minute of each kind of work {_ADD}.",
        )

    def gap_for(self, task: list[int]) -> Flaw | None:
        """`task` holds the `saccade_types` of some work."""
        uncovered = np.where(np.array(self.saccades) < _COVERING, task, 0)
        if (share := uncovered.sum() / max(sum(task), 1)) <= MOST_UNCOVERED:
            return None
        commonest = [_TYPE_NAMES[i] for i in np.argsort(-uncovered)[:2] if uncovered[i]]
        return Flaw(
            f"The enrolment is too thin for this task: {share:.0%} of its saccades are of types "
            f"that were hardly enrolled, above all {' and '.join(commonest)} ones.",
            f"Add some of this task {_ADD}: give a file, or --passive while it goes on.",
        )


def fitness_in(store: Store, scorer: Scorer, name: str) -> Fitness:
    def derive(enrolment: Enrolment) -> bytes:
        extracted = list(map(scorer.extract, enrolment.recordings))
        tables = list(map(best_tables, extracted[: len(enrolment.original)]))
        noise_deg = [usual_noise_deg(each[STEPS]) for each in tables if usable_s(each)]
        seconds = float(sum(map(usable_s, tables)))
        found = Fitness(seconds, max(noise_deg, default=None), saccade_types(extracted))
        return msgspec.json.encode(found)

    content = store.derived(name, f"{scorer.fingerprint} fitness", derive)
    return msgspec.json.decode(content, type=Fitness)
