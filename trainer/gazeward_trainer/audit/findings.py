"""The findings among a study's usable files, each in words and with its timelines."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import PurePath
from typing import TypeAlias

import numpy as np

from gazeward_trainer.audit.changes import CHANGE_THRESHOLD, Handover, changes, own_parts
from gazeward_trainer.audit.cohort import Views, compare
from gazeward_trainer.audit.results import Finding, SimilarityLine
from gazeward_trainer.audit.sitters import MISMATCH_THRESHOLD, Sitter, Sitters
from gazeward_trainer.audit.study import CONFIRMED, Files, Study

Found: TypeAlias = tuple[Finding, list[SimilarityLine]]

_MAX_FILES = 4  # that get a timeline, for one side of a finding
_POINTS = 48  # of a timeline
_LEAST_REACH_SACCADES, _REACH_SHARE = 15, 0.04  # on each side of a point


def findings(study: Study) -> Iterator[Found]:
    changed = changes(study)
    for file, change in sorted(changed.items()):
        yield _changed_hands(study, file, change)
    sitters = Sitters(study, own_parts(study, range(len(study)), changed))
    for person, own in enumerate(sitters.by_person):
        owners = sitters.owners(person)
        if len(owners) > 1:
            yield _undecided(study, sitters, owners)
        else:
            yield from _duplicates(study, sitters, owners[0])
        for sitter in own:
            if sitter not in owners:
                yield _mismatch(study, sitters, sitter, _files(owners))
            yield from _unconfirmed(study, sitters, sitter)


def _changed_hands(study: Study, file: int, change: Handover) -> Found:
    label = study.entries[file].person
    words = in_words(change)
    names = [study.named(change.parts[[side]], without=file) for side in (0, 1)]
    for name, part in zip(names, ("first", "second"), strict=True):
        if name and names[0] != names[1]:
            words += f" The {part} person resembles {name}."
    if names[1] == label != names[0]:
        words += " So it is the first part that is in doubt."
    finding = Finding(
        finding="changed_hands",
        people=list(dict.fromkeys(filter(None, [label, *names]))),
        files=_names(study, [file]),
        summary=words,
        llr=change.llr,
        threshold=CHANGE_THRESHOLD,
        at_s=change.at_s,
        until_s=change.until_s,
    )
    references = {"the first person": change.parts[[0]], "the second person": change.parts[[1]]}
    return finding, _timelines(study, np.array([file]), references)


def _mismatch(study: Study, sitters: Sitters, stand_in: Sitter, owned: Files) -> Found:
    label = study.labels[stand_in.person]
    people, words = [label], f"This seems not to be the person in the other files of {label}."
    references = {f"the other files of {label}": study.views[owned]}
    if match := next(iter(sitters.matches(stand_in)), None):
        people.append(study.labels[match.person])
        words += f" It resembles {people[1]}."
        references[people[1]] = study.views[match.files]
    words += _swap(study, sitters, stand_in.person)
    finding = Finding(
        finding="mismatch",
        people=people,
        files=_names(study, stand_in.files),
        summary=words,
        llr=sitters.llr(stand_in.files, owned),
        threshold=MISMATCH_THRESHOLD,
    )
    return finding, _timelines(study, stand_in.files, references)


def _undecided(study: Study, sitters: Sitters, claimants: list[Sitter]) -> Found:
    label = study.labels[claimants[0].person]
    people, llrs, lines = [label], [], []
    words = f"These seem to be of {len(claimants)} people, and nothing tells which is {label}:"
    words += " either may be the wrong one." if len(claimants) == 2 else " any may be wrong."
    for sitter in claimants:
        rest = _files(other for other in claimants if other is not sitter)
        llrs.append(sitters.llr(sitter.files, rest))
        references = {f"the other files of {label}": study.views[rest]}
        if match := next(iter(sitters.matches(sitter)), None):
            people.append(study.labels[match.person])
            words += f" {_first_name(study, sitter)} resembles {_first_name(study, match)},"
            words += f" a file of {people[-1]}."
            references[_first_name(study, match)] = study.views[match.files]
        lines += _timelines(study, sitter.files, references)
    finding = Finding(
        finding="mismatch",
        people=list(dict.fromkeys(people)),
        files=_names(study, _files(claimants)),
        summary=words + _swap(study, sitters, claimants[0].person),
        llr=max(llrs),
        threshold=MISMATCH_THRESHOLD,
        either=True,
    )
    return finding, lines


def _swap(study: Study, sitters: Sitters, person: int) -> str:
    """A sentence, if two labels hold the same two people. Their findings are then one mistake."""
    if len(own := sitters.by_person[person]) != 2:
        return ""
    theirs = [next(iter(sitters.matches(each)), each) for each in own]
    other = theirs[0].person
    if other == person or set(theirs) != set(sitters.by_person[other]):
        return ""
    swaps = [
        f"{_first_name(study, mine)} with {_first_name(study, partner)}"
        for mine, partner in zip(own, theirs[::-1], strict=True)
        if sitters.owners(person) != [mine]
    ]
    return f" This and the finding for {study.labels[other]} are one swap: {', or '.join(swaps)}."


def _duplicates(study: Study, sitters: Sitters, owner: Sitter) -> Iterator[Found]:
    for other, llr in sitters.matches(owner).items():
        if other.person > owner.person and sitters.owners(other.person) == [other]:
            first, second = study.labels[owner.person], study.labels[other.person]
            finding = Finding(
                finding="duplicate",
                people=[first, second],
                files=_names(study, _files([owner, other])),
                summary=f"{first} and {second} seem to be one person.",
                llr=llr,
                threshold=study.match_threshold,
            )
            lines = _timelines(study, owner.files, {second: study.views[other.files]})
            yield finding, lines + _timelines(study, other.files, {first: study.views[owner.files]})


def _unconfirmed(study: Study, sitters: Sitters, sitter: Sitter) -> Iterator[Found]:
    """The files that nothing parts from their label's others, and nothing ties to them either."""
    rests = {f: np.intersect1d(study.others_of(f), sitter.files) for f in sitter.files.tolist()}
    llrs = {f: sitters.llr(np.array([f]), rest) for f, rest in rests.items() if len(rest)}
    if weak := [file for file, llr in llrs.items() if llr < CONFIRMED]:
        label = study.labels[sitter.person]
        finding = Finding(
            finding="inconclusive",
            people=[label],
            files=_names(study, weak),
            summary=f"The gaze neither confirms nor refutes that {label} is one person.",
            llr=min(llrs.values()),
            threshold=CONFIRMED,
        )
        name = f"the other files of {label}"
        each = (_timelines(study, np.array([f]), {name: study.views[rests[f]]}) for f in weak)
        yield finding, [line for (line,) in islice(each, _MAX_FILES)]


def in_words(change: Handover) -> str:
    until = f", until {clock(change.until_s)}" if change.until_s else ""
    return f"Someone else seems to take over at {clock(change.at_s)}{until}."


def clock(time_s: float) -> str:
    minutes, seconds = divmod(round(time_s), 60)
    return f"{minutes}:{seconds:02}"


def _files(sitters: Iterable[Sitter]) -> Files:
    return np.concatenate([sitter.files for sitter in sitters])


def _names(study: Study, files: Iterable[int]) -> list[str]:
    return [study.entries[file].name for file in files]


def _first_name(study: Study, sitter: Sitter) -> str:
    """With its folder, since one for each person may hold files of the same names."""
    return str(PurePath(*PurePath(study.entries[sitter.files[0]].name).parts[-2:]))


def _timelines(study: Study, files: Files, references: Mapping[str, Views]) -> list[SimilarityLine]:
    return [_timeline(study, file, references) for file in files[:_MAX_FILES].tolist()]


def _timeline(study: Study, file: int, references: Mapping[str, Views]) -> SimilarityLine:
    pieces = study.pieces[file]
    places = np.cumsum(pieces.saccades)
    points = np.unique(np.linspace(0, len(places) - 1, _POINTS).round().astype(int))
    reach = max(_LEAST_REACH_SACCADES, _REACH_SHARE * places[-1])
    runs = places.searchsorted(places[points, None] + (-reach, reach), side="right")
    stretches = study.cohort.sums(file).inside(runs)
    return SimilarityLine(
        study.entries[file].name,
        pieces.duration_s,
        pieces.starts_s[points].tolist(),
        {
            name: compare(stretches, views).cosine.mean(axis=1).tolist()
            for name, views in references.items()
        },
    )
