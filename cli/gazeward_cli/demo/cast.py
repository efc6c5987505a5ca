"""Who appears in the demo."""

from dataclasses import dataclass
from itertools import groupby, permutations
from pathlib import Path

from gazeward_agent.model import load_model
from gazeward_bridge.simulator import simulate
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets import Entry, discover

_SIMULATED_S = 60.0
_OWNER_S = 60.0  # as long as the lock waits for an owner to be verified
_OWNER, _OTHER = 1, 2


@dataclass(frozen=True)
class Cast:
    billing: str
    enrolment: SampleBlock
    owner: SampleBlock
    other: SampleBlock


def simulated_cast() -> Cast:
    return Cast(
        "Simulated people: this shows the parts working together, and nothing about accuracy.",
        simulate(_OWNER, _SIMULATED_S, take=0),
        simulate(_OWNER, _SIMULATED_S / 2, take=1),
        simulate(_OTHER, _SIMULATED_S / 2, take=1),
    )


def recorded_cast(folder: Path) -> Cast:
    """The first two people who fit, never chosen by outcome; unknown to the model if possible."""
    fitted_on = set(load_model().manifest.fitted_on)

    def is_known(entry: Entry) -> bool:
        return not entry.identities.isdisjoint(fitted_on)

    entries = sorted(discover([folder]), key=lambda entry: (is_known(entry), entry))
    for _, own in groupby(entries, lambda entry: (entry.dataset, entry.person)):
        for enrolment, later in permutations(own, 2):
            other = next((each for each in entries if _can_follow(later, each)), None)
            if other and enrolment.task == later.task:
                billing = f"Real recordings: {later.person}, and then {other.person}."
                if is_known(later) or is_known(other):
                    billing += " The model was fitted on them, so this is no measure of accuracy."
                owner = later.load()
                owner = owner[: round(_OWNER_S * owner.stream.rate_hz)]
                billing += f" The takeover comes after the owner's first {_OWNER_S:.0f} s at most."
                return Cast(billing, enrolment.load(), owner, other.load())
    raise GazewardError(
        f"The demo needs two recordings of one person in {folder}, and one of another, "
        "all of one task: give another folder, or leave out --data."
    )


def _can_follow(owner: Entry, other: Entry) -> bool:
    return (owner.dataset, owner.task) == (other.dataset, other.task) and (
        owner.person != other.person
    )
