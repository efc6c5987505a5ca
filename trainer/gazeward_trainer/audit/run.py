"""From a data set's entries to its audit."""

import functools
import logging
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import msgspec
import numpy as np

from gazeward_agent.matchers import learned
from gazeward_agent.model import load_model
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.audit.cohort import MIN_PEOPLE
from gazeward_trainer.audit.findings import Found, findings
from gazeward_trainer.audit.pieces import Pieces, matcher_of, observe
from gazeward_trainer.audit.results import Audit, Finding, Kind, Sensitivity, Similarities
from gazeward_trainer.audit.sitters import MISMATCH_THRESHOLD
from gazeward_trainer.audit.study import Study
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.discovery import at_sites
from gazeward_trainer.datasets.patterns import PathWords, advice, labels_of
from gazeward_trainer.datasets.workers import Batch, Workers

log = logging.getLogger(__name__)

MAX_FILES = 20_000  # the whole of GazeBase has 12,334
_MAX_SHOWN_FILES = 2000  # in the matrix, which takes a byte for each pair
_MISREAD = "The labels seem to be misread, so nobody was judged"


def audit(
    entries: Sequence[Entry],
    model: Path | None = None,
    workers: Workers | None = None,
    unlabelled: Mapping[Path, str] | None = None,
) -> Audit:
    """Look for stand-ins, people under two labels, and changes of person within a file.

    Raises GazewardError, and accuses nobody, if the gaze shows that the labels were misread.
    """
    if len(entries) > MAX_FILES:
        raise GazewardError(f"That is over {MAX_FILES:,} recordings: audit the study in parts.")
    batch = read(entries, model, workers)
    found = judge(batch, unlabelled)
    _refuse_misread(batch.results, found)
    return found


def read(entries: Sequence[Entry], model: Path | None, workers: Workers | None) -> Batch[Pieces]:
    model = model and model.absolute()
    loaded = load_model(model)
    if learned.PART not in loaded.manifest.parts:
        raise GazewardError(
            f"{model} has no network, which an audit needs: give --model one that has."
        )
    matcher_of(model, loaded.fingerprint)  # a damaged network is no fault of each recording
    log.info("Reading %d recordings of %d people.", len(entries), len({e.person for e in entries}))
    each = functools.partial(observe, model, loaded.fingerprint)
    return (workers or Workers()).attempt(entries, each, "Reading")


def judge(batch: Batch[Pieces], unlabelled: Mapping[Path, str] | None = None) -> Audit:
    """The audit of recordings that have been read."""
    usable = dict(batch.results)
    held = {(entry.person, pieces) for entry, pieces in usable.items()}
    for copy, original in batch.copies.items():
        # Under a second label, the other files can tell whose it really is.
        if (copy.person, usable[original]) not in held:
            usable[copy] = usable[original]
            held.add((copy.person, usable[copy]))
    found: list[Found] = [(each, []) for each in _unread(batch, unlabelled or {})]
    study = None
    if len({entry.person for entry in batch.results}) >= MIN_PEOPLE:
        study = Study(usable)
        copied = {frozenset(each.people) for each, _ in found if each.identical}
        found += [
            (each, lines)
            for each, lines in findings(study)
            if each.finding != "duplicate" or frozenset(each.people) not in copied
        ]
    elif usable:
        words = f"An audit takes usable gaze of {MIN_PEOPLE} people or more, to compare with."
        found.append((_finding("inconclusive", list(usable), words), []))
    found.sort(key=lambda item: (get_args(Kind).index(item[0].finding), item[0].people))
    everything = [*batch.results, *batch.failures]
    sites = {entry.name: entry.site for entry in everything if entry.site}
    return Audit(
        files=len(everything) + len(unlabelled or {}),
        people=len({entry.person for entry in everything}),
        seen_once=sum(count == 1 for count in Counter(e.person for e in usable).values()),
        findings=[
            msgspec.structs.replace(each, sites=[sites[n] for n in each.files if n in sites])
            for each, _ in found
        ],
        timelines=[lines for _, lines in found],
        similarities=_similarities(study, found) if study else None,
        sensitivity=_sensitivity(study) if study else None,
    )


def as_sentence(cause: str) -> str:
    return f"{cause[:1].upper()}{cause[1:].rstrip('.')}."


def _unread(batch: Batch[Pieces], unlabelled: Mapping[Path, str]) -> Iterator[Finding]:
    for entry, cause in batch.failures.items():
        if not (original := batch.copies.get(entry)):
            yield _finding("inconclusive", [entry], as_sentence(cause))
        elif original.person == entry.person:
            words = f"Two files of {entry.person} are one recording, so a session may be lost."
            yield _finding("duplicate", [original, entry], words)
        else:
            words = f"One file lies under both {original.person} and {entry.person}."
            yield _finding("duplicate", [original, entry], words)
    for path, reason in unlabelled.items():
        words = f"It was not checked: {reason}."
        yield Finding(finding="inconclusive", people=[], files=[str(path)], summary=words)


def _finding(kind: Kind, entries: Sequence[Entry], words: str) -> Finding:
    """A finding for which no gaze was compared."""
    return Finding(
        finding=kind,
        people=list(dict.fromkeys(entry.person for entry in entries)),
        files=[entry.name for entry in entries],
        summary=words,
        identical=kind == "duplicate",
    )


def _refuse_misread(files: Mapping[Entry, Pieces], found: Audit) -> None:
    """Raise if so many labels are in doubt that the paths were probably misread."""
    doubts = _doubts(found)
    if not files or 3 * len({name for each in doubts for name in each.people}) < found.people:
        return
    root = os.path.commonpath([Path(entry.name).parent for entry in files])
    names = {entry: Path(entry.name).relative_to(root).as_posix() for entry in files}
    doubted: dict[str, int] = {}  # by pattern, the files that it leaves in doubt
    for pattern, _ in PathWords(names.values()).readings():
        labels: dict[Entry, Any] = {e: own for e in files if (own := labels_of(names[e], pattern))}
        entries = at_sites([replace(e, **{"dataset": "", "site": "", **labels[e]}) for e in labels])
        other = judge(
            Batch(dict(zip(entries, map(files.__getitem__, labels), strict=True)), {}, {})
        )
        left = _count_files(_doubts(other)) + len(files) - len(labels)
        if other.has_compared and 3 * left < _count_files(doubts):
            doubted[pattern] = left
    if doubted:
        best = (pattern for pattern, left in doubted.items() if left == min(doubted.values()))
        raise GazewardError(
            f"{_MISREAD}: the gaze fits another reading of the paths in {root}."
            f" Give that folder as DATA. {advice(best)}"
        )
    pairs = [sorted(each.people) for each in doubts if each.finding == "duplicate"]
    endings = Counter(b.removeprefix(a) for a, b in pairs if b.startswith(a))
    for ending, count in endings.most_common(1):
        if count > max(2, len(pairs) / 2):
            raise GazewardError(
                f"{_MISREAD}: the gaze says that {ending!r} at the end of a label marks a session."
                " Name every file PERSON_SESSION, or list the files in a manifest."
            )
    mismatched = {each.people[0] for each in doubts if each.finding == "mismatch"}
    doubled = {name for each in doubts if each.finding == "duplicate" for name in each.people}
    if max(len(mismatched), len(doubled)) > max(0.75 * found.people, MIN_PEOPLE):
        raise GazewardError(f"{_MISREAD}: the gaze contradicts nearly all of them. {advice([])}")


def _doubts(found: Audit) -> list[Finding]:
    """The findings that other labels could explain."""
    if not found.has_compared:
        return [each for each in found.findings if not each.identical]
    return [f for f in found.findings if f.llr is not None and f.finding != "changed_hands"]


def _count_files(found: Sequence[Finding]) -> int:
    return len({name for each in found for name in each.files})


def _similarities(study: Study, found: Sequence[Found]) -> Similarities:
    """The matrix of all files. A very large study shows the people with findings first."""
    named = {person for each, _ in found for person in each.people}
    first = np.argsort([entry.person not in named for entry in study.entries], kind="stable")
    shown = np.sort(first[:_MAX_SHOWN_FILES])
    directions = study.views.directions[shown].astype(np.float32)
    entries = [study.entries[file] for file in shown]
    people, files = [entry.person for entry in entries], [entry.name for entry in entries]
    return Similarities(people, files, directions @ directions.T)


def _sensitivity(study: Study) -> Sensitivity:
    genuine, impostor = study.calibration(study.genuine), study.calibration(study.impostor)
    low, high = np.quantile(study.impostor.cosine, [0.05, 0.95]).tolist()
    return Sensitivity(
        float(np.mean(impostor <= MISMATCH_THRESHOLD)),
        float(np.mean(genuine >= study.match_threshold)) if len(genuine) else None,
        (low, high),
    )
