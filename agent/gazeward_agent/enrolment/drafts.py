"""From recordings to a saved enrolment. Every check comes before anything is written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from gazeward_agent.enrolment import identity
from gazeward_agent.enrolment.identity import Doubt, namesakes
from gazeward_agent.enrolment.quality import accepted_s, refuse_copies, worth_keeping
from gazeward_agent.matchers.extraction import Encoded
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.store import Enrolment, Store, checked_name
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

Mode = Literal["new", "add", "replace"]
LAPSED = "The old enrolment was kept fresh, and this one is not: see `enroll --keep-fresh`."


class DoubtError(GazewardError):
    def __init__(self, doubts: Sequence[Doubt]) -> None:
        needed = " and ".join(dict.fromkeys(f"{each.flag}=True" for each in doubts))
        texts = " ".join(each.text for each in doubts)
        super().__init__(f"{texts} Nothing was saved. To go ahead, pass {needed}.")


@dataclass(frozen=True)
class Request:
    """A name to enrol, and what is to become of any enrolment that it already has."""

    name: str
    replace: bool
    onto: Enrolment | None  # what is being added to
    doubts: list[Doubt]  # about the name alone
    keep_fresh: bool = False  # the person has consented to it

    @classmethod
    def checked(cls, store: Store, name: str, mode: Mode) -> "Request":
        """Makes the request, or refuses it now, before the person has sat through a recording."""
        if mode not in get_args(Mode):
            raise GazewardError(f"The mode is one of {', '.join(get_args(Mode))}, not {mode!r}.")
        name = checked_name(name)
        existing = store.load(name) if mode == "add" or name in store else None
        if existing and mode == "new":
            raise GazewardError(f"{name} is already enrolled: use --add or --replace.")
        replace = mode == "replace" and existing is not None
        return cls(name, replace, existing if mode == "add" else None, namesakes(store, name))


class Unsaved(NamedTuple):
    """A change that waits for a person to settle its doubts."""

    doubts: list[Doubt]
    save: Callable[[], list[str]]  # returns what to tell the user


def draft(
    store: Store,
    scorer: Scorer,
    request: Request,
    recordings: Mapping[str, SampleBlock],
    enrolled: Mapping[str, Profile],
    *,
    one_sitting: bool,
) -> Unsaved:
    """Checks the recordings, whose keys name them in messages. Raises if they are too poor."""
    scorer.require_thresholds()
    name, onto = request.name, request.onto
    labelled = {label: scorer.prepare(each) for label, each in recordings.items()}
    labelled = worth_keeping(labelled)
    refuse_copies(labelled, onto.recordings if onto else [])
    prepared = list(labelled.values())
    held = list(map(scorer.prepare, onto.original if onto else []))
    usable = f"{accepted_s(prepared):.0f} s of usable gaze"
    doubts = identity.unrelated_eyes(labelled, held)
    if held and not one_sitting:  # other days differ, and each is compared with the enrolment
        for label, recording in labelled.items():
            doubts += identity.two_people(scorer, {label: recording})
    else:
        doubts += identity.two_people(scorer, labelled)
    # By themselves, a sitting's dots would often be too little to match.
    wholes = {"This gaze": Encoded.pooled(prepared)} if one_sitting else labelled
    mismatches = identity.mismatches(scorer, name, held, wholes) if held else []
    if mismatches or not held:
        doubts += [*mismatches, *identity.duplicates(scorer, name, prepared, enrolled)]

    def save() -> list[str]:
        gaze, keep_fresh = [each.samples for each in prepared], request.keep_fresh
        if onto:
            store.add(name, gaze, onto=onto, keep_fresh=keep_fresh)
            return [f"Added {usable} to {name}."]
        lapses = not keep_fresh and name in store and store.describe(name).consented
        store.create(name, gaze, replace=request.replace, keep_fresh=keep_fresh)
        return [f"Enrolled {name} on {usable}." + (f" {LAPSED}" if lapses else "")]

    return Unsaved(doubts, save)
