"""How good the gaze in a stored enrolment is."""

import msgspec

from gazeward_agent.matchers.extraction import best_tables, usable_s
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.quality import usual_noise_deg
from gazeward_agent.signal.tables import STEPS
from gazeward_agent.store import Enrolment, Store

AMPLE_S = 50.0  # the advised minute, less its blinks


class Fitness(msgspec.Struct, frozen=True):
    """Of what the person enrolled, without any gaze that the agent has added."""

    usable_s: float
    noise_deg: float | None  # of the noisiest recording

    @property
    def is_short(self) -> bool:
        return self.usable_s < AMPLE_S


def fitness_in(store: Store, scorer: Scorer, name: str) -> Fitness:
    def derive(enrolment: Enrolment) -> bytes:
        tables = [best_tables(scorer.extract(each)) for each in enrolment.original]
        noise_deg = [usual_noise_deg(each[STEPS]) for each in tables if usable_s(each)]
        found = Fitness(float(sum(map(usable_s, tables))), max(noise_deg, default=None))
        return msgspec.json.encode(found)

    content = store.derived(name, f"{scorer.fingerprint} fitness", derive)
    return msgspec.json.decode(content, type=Fitness)
