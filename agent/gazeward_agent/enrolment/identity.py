"""One person to a name, and one name to a person. What cannot be compared is a doubt too."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from gazeward_agent.enrolment.doubts import Doubt, Kind
from gazeward_agent.recordings import sitters
from gazeward_agent.recordings.eyes import move_together, one_eye, seen_s, tracked_eyes
from gazeward_agent.recordings.intruders import llr_of
from gazeward_agent.recordings.stretches import longest_run
from gazeward_agent.scoring.identification import margins
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_protocol.samples import SampleBlock, concatenate

_BOTH = "If so, both may be verified."


def two_people(scorer: Scorer, labelled: Mapping[str, SampleBlock]) -> list[Doubt]:
    """A wildcard may catch a colleague's file, and a tracker record on as the next one sits."""
    texts = list(dict.fromkeys(_other_files(scorer, labelled)))
    if not texts and (split := sitters.second_person(scorer, labelled)):
        where = longest_run(split.fewer)
        texts = [f"It looks as if {where} is of someone other than the rest. {_BOTH}"]
    return [Doubt(Kind.TWO_PEOPLE, text) for text in texts]


def unrelated_eyes(labelled: Mapping[str, SampleBlock], held: Sequence[SampleBlock]) -> list[Doubt]:
    """Each eye has its own template, and only moving together shows that two are one person's."""
    together = {label: move_together(each) for label, each in labelled.items()}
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
    return [Doubt(Kind.TWO_PEOPLE, text) for text in texts]


def mismatches(
    scorer: Scorer, name: str, held: Sequence[SampleBlock], added: Mapping[str, SampleBlock]
) -> list[Doubt]:
    """Added gaze must match the enrolment in one eye, and contradict it in neither."""
    profile = scorer.profile(held)

    def matches(recording: SampleBlock) -> bool:
        eyes = (scorer.extract(one_eye(recording, eye)) for eye in tracked_eyes([recording]))
        found = [margins(scorer, each, [profile]) for each in eyes]
        return any(above[0] >= 0 for _, above in found) and not any(
            llr[0] <= sitters.threshold(0.0) for llr, _ in found
        )

    return [
        Doubt(
            Kind.TWO_PEOPLE,
            f"{label} does not match {name}. If it is someone else's, they will be verified as "
            f"{name}.",
        )
        for label, recording in added.items()
        if not matches(recording)
    ]


def duplicates(
    scorer: Scorer, name: str, recordings: Sequence[SampleBlock], enrolled: Mapping[str, Profile]
) -> list[Doubt]:
    """The other users as whom this gaze would be verified."""
    others = {user: profile for user, profile in enrolled.items() if user != name}
    if not others:
        return []
    # Short files are enough only together, and those that differ in rate or eyes cannot be joined.
    alike: dict[tuple[float, str], list[SampleBlock]] = {}
    for each in recordings:
        alike.setdefault((each.stream.rate_hz, each.stream.eyes), []).append(each)
    extracted = (scorer.extract(concatenate(each)) for each in alike.values())
    above = np.array([margins(scorer, each, list(others.values()))[1] for each in extracted])
    # As in identifying, the threshold rises with the number of chances of a false match.
    matching = above >= math.log(above.size)
    return [
        Doubt(
            Kind.DUPLICATE,
            f"This gaze matches {user}, who is enrolled already. If it is theirs, they will be "
            "verified under both names, and `identify` will give neither.",
        )
        for user, found in zip(others, matching.T, strict=True)
        if found.any()
    ]


def _other_files(scorer: Scorer, labelled: Mapping[str, SampleBlock]) -> Iterator[str]:
    """In each eye, every recording against the one that saw most of that eye."""
    for eye in tracked_eyes(list(labelled.values())):
        own = {label: one_eye(recording, eye) for label, recording in labelled.items()}
        seconds = {label: seen_s(recording) for label, recording in own.items()}
        longest, *others = sorted(filter(seconds.get, own), key=lambda label: -seconds[label])
        if not others:
            continue
        profile = scorer.profile([own[longest]])
        for label in others:
            if llr_of(scorer, own[label], profile) <= sitters.threshold(0.0):
                yield f"It looks as if {label} is of someone other than {longest}. {_BOTH}"
