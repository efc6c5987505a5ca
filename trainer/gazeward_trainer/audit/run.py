"""From a data set's entries to its audit."""

import functools
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

import numpy as np

from gazeward_agent.matchers import learned
from gazeward_agent.model import load_model
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.audit.findings import Found, findings
from gazeward_trainer.audit.pieces import Pieces, matcher_of, observe
from gazeward_trainer.audit.results import Audit, Finding, Kind, Sensitivity, Similarities
from gazeward_trainer.audit.sitters import MISMATCH_THRESHOLD
from gazeward_trainer.audit.study import MIN_PEOPLE, Study
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.workers import Batch, Workers

log = logging.getLogger(__name__)

MAX_FILES = 20_000  # the whole of GazeBase has 12,334
_MAX_SHOWN_FILES = 2000  # in the matrix, which takes a byte for each pair


def audit(
    entries: Sequence[Entry],
    model: Path | None = None,
    workers: Workers | None = None,
    unlabelled: Mapping[Path, str] | None = None,
) -> Audit:
    """Look for stand-ins, people under two labels, and changes of person within a file."""
    if len(entries) > MAX_FILES:
        raise GazewardError(f"That is over {MAX_FILES:,} recordings: audit the study in parts.")
    model = model and model.absolute()
    loaded = load_model(model)
    if learned.PART not in loaded.manifest.parts:
        raise GazewardError(
            f"{model} has no network, which an audit needs: give --model one that has."
        )
    fingerprint = loaded.fingerprint
    matcher_of(model, fingerprint)  # a damaged network is no fault of each recording
    log.info("Reading %d recordings of %d people.", len(entries), len({e.person for e in entries}))
    read = functools.partial(observe, model, fingerprint)
    return judge((workers or Workers()).attempt(entries, read, "Reading"), unlabelled)


def judge(batch: Batch[Pieces], unlabelled: Mapping[Path, str] | None = None) -> Audit:
    """The audit of recordings that have been read."""
    usable = dict(batch.results)
    for copy, original in batch.copies.items():
        # Under a second label, the other files can tell whose it really is.
        if not any(e.person == copy.person and usable[e] is usable[original] for e in usable):
            usable[copy] = usable[original]
    sessions = Counter(entry.person for entry in usable)
    found: list[Found] = [(each, []) for each in _unread(batch, usable)]
    for path, reason in (unlabelled or {}).items():
        words = f"It was not checked: {reason}."
        each = Finding(finding="inconclusive", people=[], files=[str(path)], summary=words)
        found.append((each, []))
    study = None
    if len({entry.person for entry in batch.results}) >= MIN_PEOPLE:
        study = Study(dict(sorted(usable.items(), key=lambda item: (item[0].person, item[0]))))
        copied = {frozenset(each.people) for each, _ in found if each.finding == "duplicate"}
        found += [
            (each, lines)
            for each, lines in findings(study)
            if each.finding != "duplicate" or frozenset(each.people) not in copied
        ]
    elif usable:
        words = f"An audit takes usable gaze of {MIN_PEOPLE} people or more, to compare with."
        found.append((_inconclusive(list(usable), words), []))
    found.sort(key=lambda item: (get_args(Kind).index(item[0].finding), item[0].people))
    everything = [*batch.results, *batch.failures]
    return Audit(
        files=len(everything) + len(unlabelled or {}),
        people=len({entry.person for entry in everything}),
        seen_once=sum(count == 1 for count in sessions.values()),
        findings=[each for each, _ in found],
        timelines=[lines for _, lines in found],
        similarities=_similarities(study, found) if study else None,
        sensitivity=_sensitivity(study) if study else None,
    )


def _unread(batch: Batch[Pieces], usable: Mapping[Entry, Pieces]) -> Iterator[Finding]:
    for entry, cause in batch.failures.items():
        if entry in usable:
            original = batch.copies[entry]
            yield Finding(
                finding="duplicate",
                people=[original.person, entry.person],
                files=[original.name, entry.name],
                summary=f"One file lies under both {original.person} and {entry.person}.",
                identical=True,
            )
        else:
            yield _inconclusive([entry], f"{cause[:1].upper()}{cause[1:].rstrip('.')}.")


def _inconclusive(entries: Sequence[Entry], words: str) -> Finding:
    return Finding(
        finding="inconclusive",
        people=list(dict.fromkeys(entry.person for entry in entries)),
        files=[entry.name for entry in entries],
        summary=words,
    )


def _similarities(study: Study, found: Sequence[Found]) -> Similarities:
    """Of a very large study, the people with findings and as many others as fit."""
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
