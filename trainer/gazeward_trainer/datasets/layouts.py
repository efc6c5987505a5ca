"""Folders whose names say who made each recording."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from gazeward_bridge.files import recordings_in
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets.entry import Entry
from gazeward_trainer.datasets.names import UNKNOWN_TASK, plain_label

log = logging.getLogger(__name__)

_BIDS_NAME = re.compile(r"sub-[^_]+(_[a-z]+-[^_]+)*_(physio\.tsv|[a-z]+\.(asc|edf))(\.\w+)?", re.I)
_SUFFIXES = re.compile(r"\.\w+(\.(gz|xz))?$", re.IGNORECASE)


def entries_in(folder: Path, unlabelled: dict[Path, str]) -> list[Entry]:
    """BIDS, files named PERSON_SESSION, or a subfolder for each person.

    Recordings that the layout gives to nobody are put in `unlabelled`, with the reason.
    """
    files, dataset = recordings_in([folder]), folder.resolve().name
    # Folders such as sourcedata and derivatives hold the same recordings again.
    raw = [file for file in files if file.relative_to(folder).parts[0].startswith(("sub-", "ses-"))]
    if bids := [file for file in raw if _BIDS_NAME.fullmatch(file.name)]:
        misnamed = sorted(set(raw) - set(bids))
        unlabelled |= dict.fromkeys(misnamed, "BIDS names no eye-tracking recording so")
        return list(_bids(dataset, folder, bids))
    files = _one_form_each(files)
    loose = [file for file in files if file.parent == folder]
    inside = [file for file in files if file.parent != folder]
    if len(loose) > len(inside):
        unlabelled |= dict.fromkeys(inside, "it lies in a subfolder, and most recordings do not")
        return _flat(dataset, loose, unlabelled)
    unlabelled |= dict.fromkeys(loose, "it lies in no person's folder")
    entries = list(_by_person(dataset, folder, inside))
    log.info("Reading each subfolder as a person: %s is of %s.", inside[0], entries[0].person)
    return entries


def _one_form_each(files: Sequence[Path]) -> list[Path]:
    """p01_1.edf and p01_1.asc are one recording, which must not confirm its own label."""
    kept: dict[tuple[Path, str], Path] = {}
    for file in sorted(files, key=lambda file: ".edf" in file.name.lower()):  # it needs an extra
        kept.setdefault((file.parent, _SUFFIXES.sub("", file.name)), file)
    if others := sorted(set(files) - set(kept.values())):
        log.info(
            "Passed over %d file(s) that differ from another only in suffix, such as %s.",
            len(others),
            others[0],
        )
    return sorted(kept.values())


def _bids(dataset: str, folder: Path, files: Sequence[Path]) -> Iterator[Entry]:
    """A BIDS session is a visit, and so a day here. Its runs are our sessions."""
    taken = set()
    for file in sorted(files, key=lambda file: "_physio." not in file.name):
        entities = dict(part.split("-", 1) for part in file.name.split("_")[:-1])
        entities.pop("recording", None)
        # The tracker's own file may lie beside the table that was made from it.
        # One in another subject's or session's folder is another recording, wrongly named.
        place = [p for p in file.parent.relative_to(folder).parts if p.startswith(("sub-", "ses-"))]
        if (run := (*place, frozenset(entities.items()))) not in taken:
            taken.add(run)
            yield Entry(
                dataset=dataset,
                person=file.name.partition("_")[0],
                day=entities.get("ses", "1"),
                session=entities.get("run", "1"),
                task=entities.get("task", UNKNOWN_TASK),
                path=file,
            )


def _flat(dataset: str, files: Sequence[Path], unlabelled: dict[Path, str]) -> list[Entry]:
    names = {file: _SUFFIXES.sub("", file.name).split("_") for file in files}
    named = {file: parts for file, parts in names.items() if len(parts) > 1 and parts[0]}
    misnamed = [file for file in files if file not in named]
    unlabelled |= dict.fromkeys(misnamed, "its name is no PERSON_SESSION, with _ between the two")
    if not named:
        return []
    shared = next(
        (i for i, at in enumerate(zip(*named.values(), strict=False)) if len(set(at)) > 1), 0
    )
    entries, spellings = [], dict[str, str]()
    for file, parts in named.items():
        # The person ends at the first number that not all share, as in exp2_p07_day_1.
        numbered = (i for i in range(shared, len(parts) - 1) if re.search(r"\d", parts[i]))
        end = next(numbered, len(parts) - 2) + 1
        person, session = "_".join(parts[:end]), "_".join(parts[end:])
        if (first := spellings.setdefault(plain_label(person), person)) != person:
            raise GazewardError(
                f"{file}: the person {person!r} is {first!r} in another file's name."
                " Spell them alike if they are the same, or else rename one."
            )
        entries.append(Entry(dataset=dataset, person=person, session=session, path=file))
    _refuse_sessions_in_labels(set(spellings.values()), shared)
    example = entries[0]
    log.info("Reading names as PERSON_SESSION: %s is of %s.", example.path.name, example.person)
    return entries


def _refuse_sessions_in_labels(labels: set[str], shared: int) -> None:
    """ann_s1 and bob_s1 may be two people's first sessions, or the first people of two sites."""
    endings = Counter(
        parts[-1]
        for parts in (label.split("_")[shared:] for label in labels)
        if len(parts) > 1 and re.search(r"\d", parts[-1])
    )
    # A study has more people than sessions, and more people than groups.
    if max(endings.values(), default=0) > max(len(endings), 2):
        ending = min(endings)
        label = min(each for each in labels if each.endswith(f"_{ending}"))
        raise GazewardError(
            f"In names that begin {label}_, {ending!r} may be a session or part of the "
            "person's label. Give each person a folder, or list the files in a manifest."
        )


def _by_person(dataset: str, folder: Path, files: Sequence[Path]) -> Iterator[Entry]:
    """PERSON/FILE, or PERSON/DAY/FILE. Each file is a session."""
    for file in files:
        person, *days, name = file.relative_to(folder).parts
        day = "/".join(days) or "1"
        yield Entry(dataset=dataset, person=person, day=day, session=name, path=file)
