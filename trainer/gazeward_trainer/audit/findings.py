"""The findings among a study's usable files, each in words and with its timelines."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import PurePath
from typing import TypeAlias

import numpy as np

from gazeward_trainer.audit.changes import CHANGE_THRESHOLD, Change, changes, own_parts
from gazeward_trainer.audit.results import Finding, Timeline
from gazeward_trainer.audit.sitters import MISMATCH_THRESHOLD, Sitter, Sitters
from gazeward_trainer.audit.study import CONFIRMED, Files, Study
from gazeward_trainer.audit.timelines import MAX_FILES, timelines

Found: TypeAlias = tuple[Finding, list[Timeline]]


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


def _changed_hands(study: Study, file: int, change: Change) -> Found:
    label = study.entries[file].person
    words = f"Someone else seems to take over at {clock(change.at_s)}"
    words += f", until {clock(change.until_s)}." if change.until_s else "."
    names = [study.named(change.parts[[side]], without=file) for side in (0, 1)]
    for name, part in zip(names, ("first", "second"), strict=True):
        if name and names[0] != names[1]:
            words += f" The {part} person resembles {name}."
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
    return finding, timelines(study, np.array([file]), references)


def _mismatch(study: Study, sitters: Sitters, stand_in: Sitter, owned: Files) -> Found:
    label = study.labels[stand_in.person]
    people, words = [label], f"This seems not to be the person in the other files of {label}."
    references = {f"the other files of {label}": study.views[owned]}
    if match := next(iter(sitters.matches(stand_in)), None):
        people.append(study.labels[match.person])
        words += f" It resembles {people[1]}."
        references[people[1]] = study.views[match.files]
    finding = Finding(
        finding="mismatch",
        people=people,
        files=_names(study, stand_in.files),
        summary=words,
        llr=sitters.llr(stand_in.files, owned),
        threshold=MISMATCH_THRESHOLD,
    )
    return finding, timelines(study, stand_in.files, references)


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
        lines += timelines(study, sitter.files, references)
    finding = Finding(
        finding="mismatch",
        people=list(dict.fromkeys(people)),
        files=_names(study, _files(claimants)),
        summary=words,
        llr=max(llrs),
        threshold=MISMATCH_THRESHOLD,
        either=True,
    )
    return finding, lines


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
            lines = timelines(study, owner.files, {second: study.views[other.files]})
            yield finding, lines + timelines(study, other.files, {first: study.views[owner.files]})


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
        each = (timelines(study, np.array([f]), {name: study.views[rests[f]]}) for f in weak)
        yield finding, [line for (line,) in islice(each, MAX_FILES)]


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
