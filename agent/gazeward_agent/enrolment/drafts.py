"""From recordings to a saved enrolment: every check comes before anything is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gazeward_agent.enrolment import identity
from gazeward_agent.enrolment.doubts import Doubt
from gazeward_agent.enrolment.quality import assess, refuse_copies, worth_keeping
from gazeward_agent.enrolment.requests import Request
from gazeward_agent.matchers.extraction import Encoded, Take
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.store import Store
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

LAPSED = "The old enrolment was kept fresh, and this one is not: see `enroll --keep-fresh`."


@dataclass(frozen=True)
class Draft:
    """Gaze that is good enough. Each doubt needs a person's yes before it is saved."""

    request: Request
    recordings: Sequence[SampleBlock]
    usable_s: float
    doubts: list[Doubt]

    @classmethod
    def of(
        cls,
        scorer: Scorer,
        request: Request,
        recordings: Mapping[str, SampleBlock],
        enrolled: Mapping[str, Profile],
        *,
        one_sitting: bool,
    ) -> "Draft":
        """The recordings come under what to call them, and `enrolled` holds everyone."""
        scorer.require_thresholds()
        name, onto = request.name, request.onto
        labelled = {label: scorer.take(each) for label, each in recordings.items()}
        labelled = worth_keeping(labelled)
        refuse_copies(labelled, onto.recordings if onto else [])
        takes, held = list(labelled.values()), list(map(scorer.take, onto.original if onto else []))
        usable_s = accepted_s(takes)
        doubts = identity.unrelated_eyes(labelled, held)
        if held and not one_sitting:  # other days differ, and each is compared with the enrolment
            for label, take in labelled.items():
                doubts += identity.two_people(scorer, {label: take})
        else:
            doubts += identity.two_people(scorer, labelled)
        # By themselves, a sitting's dots would often be too little to match.
        wholes = {"This gaze": Encoded.pooled(takes)} if one_sitting else labelled
        mismatches = identity.mismatches(scorer, name, held, wholes) if held else []
        if mismatches or not held:
            doubts += [*mismatches, *identity.duplicates(scorer, name, takes, enrolled)]
        return cls(request, [each.samples for each in takes], usable_s, doubts)

    def save(self, store: Store) -> str:
        """Returns what to tell the user."""
        name, usable = self.request.name, f"{self.usable_s:.0f} s of usable gaze"
        keep_fresh = self.request.keep_fresh
        if self.request.onto:
            store.add(name, self.recordings, onto=self.request.onto, keep_fresh=keep_fresh)
            return f"Added {usable} to {name}."
        lapses = not keep_fresh and name in store and store.describe(name).consented
        store.create(name, self.recordings, replace=self.request.replace, keep_fresh=keep_fresh)
        return f"Enrolled {name} on {usable}." + (f" {LAPSED}" if lapses else "")


def accepted_s(takes: Sequence[Take]) -> float:
    """The seconds of usable gaze. Raises GazewardError if it is not good enough to enrol on."""
    usable_s, flaw = assess(takes)
    if flaw:
        raise GazewardError(str(flaw))
    return usable_s
