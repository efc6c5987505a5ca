"""Checks that a name stands for one person, and that no person has two names."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

from gazeward_agent.matchers.extraction import Encoded, Prepared
from gazeward_agent.recordings import sitters
from gazeward_agent.recordings.eyes import move_together, tracked_eyes
from gazeward_agent.recordings.stretches import seen_s
from gazeward_agent.scoring.identification import evidence_of, llr_of, resembled
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.store import Store
from gazeward_agent.store.names import folded

_BOTH = "If so, both may be verified."
_NAMESAKE = (
    "{0} is enrolled already, and {1} would be a second user. If they are one person, use the "
    "name {0}."
)


class Doubt(NamedTuple):
    """Something that only a person can settle, with the name of the option that says yes to it."""

    flag: Literal["one_person", "allow_duplicate", "yes"]
    text: str


def two_people(scorer: Scorer, labelled: Mapping[str, Prepared]) -> list[Doubt]:
    """Doubts if the recordings seem to hold more than one person.

    A wildcard can catch a colleague's file, and a tracker can record on while people swap.
    """
    texts = list(dict.fromkeys(_other_files(scorer, labelled)))
    if not texts and (sign := sitters.second_person(scorer, labelled)):
        texts = [f"It looks as if {sign.where} is of someone other than the rest. {_BOTH}"]
    return [Doubt("one_person", text) for text in texts]


def unrelated_eyes(labelled: Mapping[str, Prepared], held: Sequence[Prepared]) -> list[Doubt]:
    """Doubts if the two eyes were not seen to move together, and so may be two people's."""
    together = {label: move_together(each.samples) for label, each in labelled.items()}
    texts = [
        f"The two eyes in {label} do not move together, as if they were two people's. {_BOTH}"
        for label, found in together.items()
        if found is False
    ]
    linked = any(together.values()) or len(tracked_eyes(held)) == 2
    if not texts and not linked and len(tracked_eyes([*held, *labelled.values()])) == 2:
        texts = [
            "The left and the right eye were not recorded together, so they cannot be compared, "
            f"and may be two people's. {_BOTH}"
        ]
    return [Doubt("one_person", text) for text in texts]


def matches(scorer: Scorer, name: str, profile: Profile, gaze: Encoded) -> bool:
    """Whether the gaze matches in one enrolled eye, and contradicts the profile in neither."""
    eyes = (eye for eye in tracked_eyes([gaze]) if eye in profile.eyes)
    by_eye = (evidence_of(scorer, gaze.of_eye(eye), {name: profile}) for eye in eyes)
    found = list(filter(None, by_eye))
    contradicts = any(each.score <= sitters.threshold(0.0) for each in found)
    return not contradicts and any(each.margin >= -scorer.levels.whole_relief for each in found)


def mismatches(
    scorer: Scorer, name: str, held: Sequence[Prepared], added: Mapping[str, Encoded]
) -> list[Doubt]:
    """A doubt for each added recording that does not match the `held` enrolment."""
    profile, risk = (
        scorer.profile(held),
        f"If it is someone else's, they will be verified as {name}.",
    )
    wrong = (label for label, gaze in added.items() if not matches(scorer, name, profile, gaze))
    return [Doubt("one_person", f"{label} does not match {name}. {risk}") for label in wrong]


def duplicates(
    scorer: Scorer, name: str, recordings: Sequence[Encoded], enrolled: Mapping[str, Profile]
) -> list[Doubt]:
    """A doubt for each other user as whom this gaze would be verified."""
    others = {user: profile for user, profile in enrolled.items() if user != name}
    # Short files are enough only together, and those that differ in rate or eyes cannot be joined.
    alike: dict[tuple[object, ...], list[Encoded]] = {}
    for each in recordings:
        alike.setdefault((each.rate_hz, *each.eyes), []).append(each)
    return [
        Doubt(
            "allow_duplicate",
            f"This gaze matches {user}, who is enrolled already. If it is theirs, they will be "
            "verified under both names, and `identify` will give neither.",
        )
        for user in resembled(scorer, list(map(Encoded.pooled, alike.values())), others)
    ]


def _other_files(scorer: Scorer, labelled: Mapping[str, Prepared]) -> Iterator[str]:
    """Describes each recording that does not match the longest one of the same eye."""
    profile = cache(lambda label: scorer.profile([labelled[label]]))
    for eye in tracked_eyes(list(labelled.values())):
        own = {label: each.of_eye(eye) for label, each in labelled.items() if eye in each.eyes}
        longest, *others = sorted(own, key=lambda label: -seen_s(own[label]))
        for label in others:
            if llr_of(scorer, own[label], profile(longest)) <= sitters.threshold(0.0):
                yield f"It looks as if {label} is of someone other than {longest}. {_BOTH}"


def namesakes(store: Store, name: str) -> list[Doubt]:
    """A doubt for each enrolled name that a reader would take for this new one, as ada for Ada."""
    alike = (
        [] if name in store else [each for each in store.names() if folded(each) == folded(name)]
    )
    return [Doubt("allow_duplicate", _NAMESAKE.format(other, name)) for other in alike]
