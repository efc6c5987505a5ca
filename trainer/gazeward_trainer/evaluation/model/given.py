"""Scores that were made elsewhere, measured as the window benchmark measures its own."""

import csv
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.manifest import open_table
from gazeward_trainer.datasets.pairing import grouped
from gazeward_trainer.datasets.patterns import stem_of
from gazeward_trainer.evaluation.scores import Scores

_SIDES = ("gallery", "probe")
_Named = tuple[str, ...]  # a person, and what tells one of their galleries or probes from another


def read_scores(file: Path, entries: Sequence[Entry]) -> list[Scores]:
    """The first table has each person's first enrolment, the second their second, and so on.

    A probe whose person is not enrolled is left out. docs/research/evaluation.md gives the format.
    """
    found: dict[_Named, dict[_Named, float]] = {}
    for gallery, probe, score in _comparisons(file, _labeller(entries)):
        if gallery in (own := found.setdefault(probe, {})):
            raise GazewardError(
                f"{file} compares {probe[1]} with {gallery[1]} twice: give each probe and each"
                " enrolment a name of its own, or windows a start_s."
            )
        own[gallery] = score
    enrolments = grouped(sorted({e for own in found.values() for e in own}), lambda each: each[0])
    # Pairs that are missing from a list are not failures, and would flatter the false accepts.
    if any(len(own) < sum(map(len, enrolments.values())) for own in found.values()):
        raise GazewardError(
            f"{file} lacks some pairs: compare every probe with every enrolment, and leave the"
            " score empty where there is none."
        )
    tables = []
    for place in range(max(map(len, enrolments.values()), default=0)):
        columns = {who: own[place] for who, own in enrolments.items() if place < len(own)}
        people, probes = list(columns), [probe for probe in found if probe[0] in columns]
        if len(people) > 1 and probes:
            values = np.array([[found[probe][e] for e in columns.values()] for probe in probes])
            tables.append(Scores(values, people, np.array([people.index(e[0]) for e in probes])))
    if not tables:
        raise GazewardError(f"{file} needs two enrolled people, and a probe of one of them.")
    return tables


def _comparisons(
    file: Path, person_of: Callable[[str], str]
) -> Iterator[tuple[_Named, _Named, float]]:
    with open_table(file, errors="backslashreplace") as text:
        first = text.readline()
        delimiter = max(",;\t", key=first.count)
        names = [name.strip().lower() for name in next(csv.reader([first], delimiter=delimiter))]
        if not {*_SIDES, "score"} <= set(names):
            raise GazewardError(f"{file} needs the columns gallery, probe and score, in UTF-8.")
        rows = csv.DictReader(text, names, delimiter=delimiter)
        try:
            for row in rows:
                if not any(row.values()):  # a spreadsheet's empty row
                    continue
                if None in row or None in row.values():
                    raise ValueError(f"it does not have {len(names)} cells")
                if row["gallery"] == row["probe"]:
                    raise ValueError("a recording is compared with itself, which proves nothing")
                gallery, probe = (
                    (row.get(f"{side}_person", "").strip() or person_of(row[side]), row[side])
                    for side in _SIDES
                )
                cell = row["score"].strip().replace(",", ".")
                score = math.nan if cell in ("", "NA") else float(cell)
                yield gallery, (*probe, row.get("start_s", "")), score
        except (ValueError, csv.Error) as error:
            raise GazewardError(f"{file}, line {rows.line_num + 1}: {error}.") from error


def _labeller(entries: Sequence[Entry]) -> Callable[[str], str]:
    """Finds a recording's person by its path, or else by its name, whatever the suffix."""
    by_path = {Path(entry.name).resolve(): entry.person for entry in entries}
    by_name = grouped(entries, lambda entry: Path(entry.name).name)
    by_stem = grouped(entries, lambda entry: stem_of(Path(entry.name).name))

    @cache
    def person_of(name: str) -> str:
        if person := by_path.get(Path(name).resolve()):
            return person
        own = Path(name).name
        alike = by_name.get(own) or by_stem.get(own) or by_stem.get(stem_of(own), [])
        if len(alike) != 1:
            raise ValueError(
                f"nothing says whose {name} is. Add the columns gallery_person and probe_person,"
                " or give the recordings as DATA"
            )
        return alike[0].person

    return person_of
