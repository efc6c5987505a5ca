"""Whether recordings that have just arrived are from the same people as their labels' others.

Only a few of the study's files are read, so the answer is quick however large the study is.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gazeward_protocol.errors import GazewardError
from gazeward_trainer.audit.changes import changes
from gazeward_trainer.audit.cohort import MIN_PEOPLE
from gazeward_trainer.audit.findings import in_words
from gazeward_trainer.audit.pieces import Pieces
from gazeward_trainer.audit.results import NewFileAnswer
from gazeward_trainer.audit.run import as_sentence, read
from gazeward_trainer.audit.study import Study
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import grouped, in_order
from gazeward_trainer.datasets.workers import Batch, Workers

COHORT_PEOPLE = 14  # of each site, with two files each
_OWN_FILES = 5
_FEW_BYTES = 100_000_000  # so much is read sooner than other processes start
_SAME, _DIFFERENT = 1.5, -1.0  # LLRs


def audit_new(
    entries: Sequence[Entry],
    new: Sequence[Entry],
    model: Path | None = None,
    workers: Workers | None = None,
) -> list[NewFileAnswer]:
    """An answer for each of `new`, against the other `entries`."""
    earlier = grouped(in_order(set(entries) - set(new)), lambda entry: entry.person)
    chosen = {each for entry in new for each in _to_compare(entry, earlier)}
    files, workers = [*sorted(chosen), *new], workers or Workers()
    size = sum(path.stat().st_size for path in {entry.path for entry in files} if path.exists())
    if workers.jobs == -1 and size < _FEW_BYTES:
        workers = replace(workers, jobs=1)
    return list(answers(read(files, model, workers), new))


def _to_compare(new: Entry, earlier: dict[str, list[Entry]]) -> Iterator[Entry]:
    """The label's own files, and those of a few people who show what is usual at its site."""

    def some(person: str, count: int) -> list[Entry]:
        """The first and the latest, of the same task if there are any."""
        own = earlier.get(person, [])
        return sorted(own[:1] + own[:0:-1], key=lambda entry: entry.task != new.task)[:count]

    def rank(person: str) -> tuple[bool, bool, int]:
        own = earlier[person]
        return own[0].dataset != new.dataset, len(own) < 2, zlib.crc32(ascii(person).encode())

    yield from some(new.person, _OWN_FILES)
    for person in sorted(earlier, key=rank)[:COHORT_PEOPLE]:
        yield from some(person, 2)


def answers(batch: Batch[Pieces], new: Sequence[Entry]) -> Iterator[NewFileAnswer]:
    """An answer for each new file, once all are read. No new file vouches for another."""
    if len({entry.person for entry in batch.results}) < MIN_PEOPLE:
        raise GazewardError(f"Nobody was checked: fewer than {MIN_PEOPLE} labels have usable gaze.")
    study = Study(batch.results)
    places = {entry: place for place, entry in enumerate(study.entries)}
    arrived = [places[entry] for entry in new if entry in places]
    changed = changes(study)
    for entry in new:
        label = entry.person
        answer = partial(NewFileAnswer, entry.name, label)
        if entry not in places:
            original = batch.copies.get(entry)
            is_anothers = original is not None and original.person != label
            words = as_sentence(batch.failures[entry])
            yield answer("different" if is_anothers else "undecided", words, None, bool(original))
            continue
        file = places[entry]
        view, own = study.views[[file]], np.setdiff1d(study.others_of(file), arrived)
        llr = float(np.median(study.llr(view, study.views[own]))) if len(own) else None
        name = study.named(view, without=file)
        also = f" It resembles {name}." if name not in (None, label) else ""
        if change := changed.get(file):
            yield answer("different", in_words(change), change.llr)
        elif llr is None:
            yield answer("undecided", f"{label} has no earlier usable file.{also}")
        elif llr <= _DIFFERENT:
            yield answer("different", f"This seems not to be the same {label}.{also}", llr)
        elif llr >= _SAME and not also:
            yield answer("same", f"It matches the earlier files of {label}.", llr)
        else:
            yield answer("undecided", f"The gaze cannot tell whether this is {label}.{also}", llr)
