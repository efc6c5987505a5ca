"""A manifest: a CSV that lists recordings and says whose they are."""

import codecs
import csv
import io
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets.entry import UNKNOWN_TASK, Entry, Origin, origin_of, plain_label

log = logging.getLogger(__name__)

GROUP_COLUMNS = ("age", "gender", "group")
_LABELS = ("person", "session", "task", "day", "site")
_COLUMNS = ("file", *_LABELS, *GROUP_COLUMNS)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Days go in the order of their names, which for these is not the order of time.
_UNSORTABLE_DATE = re.compile(
    rf"\d\d?([-/.]) ?\d\d?\1 ?\d\d|(.*[^a-z])?{_MONTH}\W+\d|\d+\W+{_MONTH}", re.IGNORECASE
)

_Row = Mapping[str, str]


def read_manifest(path: Path) -> list[Entry]:
    """Files are relative to the manifest. Without a session, each row is one of its own.

    The name of a GazeBase or BioEye file fills in what its row leaves out.
    """
    rows = read_table(path, ("file", "person"), _COLUMNS)
    if unused := [name for name in next(iter(rows.values()), ()) if name and name not in _COLUMNS]:
        log.warning("%s: ignored %s; only %s count.", path, ", ".join(unused), ", ".join(_COLUMNS))
    entries = [_entry(path, line, row) for line, row in rows.items()]
    for column in _LABELS:
        _check_labels(path, column, rows)
    return entries


def open_table(path: Path, errors: str) -> io.TextIOWrapper:
    """UTF-8, or the UTF-16 that Excel's "Unicode Text" and PowerShell's `>` write."""
    with path.open("rb") as file:
        is_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return path.open(newline="", encoding="utf-16" if is_utf16 else "utf-8-sig", errors=errors)


def read_table(
    path: Path, needed: Sequence[str], known: Sequence[str] = (), errors: str = "strict"
) -> dict[int, _Row]:
    """The rows of a CSV as a spreadsheet saves it, by line. Each has every `known` column."""
    try:
        with open_table(path, errors) as text:
            return dict(_rows(path, text.readlines(), needed, known or needed))
    except (UnicodeDecodeError, csv.Error) as error:
        raise GazewardError(f"Cannot read {path} ({error}): save it as CSV in UTF-8.") from error


def _rows(
    path: Path, lines: list[str], needed: Sequence[str], known: Sequence[str]
) -> Iterator[tuple[int, _Row]]:
    """The header may lie below a title."""
    for (above, header), delimiter in product(enumerate(lines, 1), ",;\t"):  # noqa: B007
        names = [n.strip().lower() for n in next(csv.reader([header], delimiter=delimiter), [])]
        if set(needed) <= set(names):
            break
    else:
        raise GazewardError(
            f"{path} has no header with the columns {' and '.join(needed)}."
            f" Those that count are {', '.join(known)}."
        )
    if twice := [name for name in known if names.count(name) > 1]:
        raise GazewardError(f"{path} has two columns named {twice[0]}: remove or rename one.")
    reader = csv.reader(lines[above:], delimiter=delimiter)
    for row in reader:
        line, cells = above + reader.line_num, [cell.strip() for cell in row]
        if any(cells[len(names) :]):
            raise GazewardError(f"{path}, line {line} has too many cells: quote any {delimiter!r}.")
        if any(cells):
            yield line, dict.fromkeys([*known, *names], "") | dict(zip(names, cells, strict=False))


def _check_labels(path: Path, column: str, rows: Mapping[int, _Row]) -> None:
    """One person under two spellings would be their own impostor, and on both sides of a split."""
    spellings: dict[str, str] = {}
    for line, row in rows.items():
        label = row[column]
        if (first := spellings.setdefault(plain_label(label), label)) != label:
            raise GazewardError(
                f"{path}, line {line}: the {column} {label!r} is {first!r} further up."
                " Spell them alike if they are the same, or else rename one."
            )
    # A blank would be a day or a task of its own. Without a session, each row is one anyway.
    if column != "session" and any(spellings):
        for line, row in rows.items():
            if not row[column] and not origin_of(_file(path, row)):
                raise GazewardError(
                    f"{path}, line {line} has no {column}, though others have: fill it in."
                )


def _file(manifest: Path, row: _Row) -> Path:
    return manifest.parent / row["file"].replace("\\", "/")


def _entry(manifest: Path, line: int, row: _Row) -> Entry:
    if not row["file"] or not row["person"] or "\0" in row["file"]:
        raise GazewardError(f"{manifest}, line {line} lacks a file or a person: fill in both.")
    if _UNSORTABLE_DATE.match(row["day"]):
        raise GazewardError(
            f"{manifest}, line {line}: the day {row['day']!r} cannot be put in order."
            " Write dates year first, as in 2025-03-04, or number the days."
        )
    file = _file(manifest, row)
    implied = origin_of(file) or Origin("", "", "1", f"line {line}", UNKNOWN_TASK)
    return Entry(
        dataset=manifest.parent.name if manifest.stem == "manifest" else manifest.stem,
        person=row["person"],
        day=row["day"] or implied.day,
        session=row["session"] or implied.session,
        task=row["task"] or implied.task,
        path=file,
        site=row["site"],
        groups=tuple((column, row[column]) for column in GROUP_COLUMNS if row[column]),
    )
