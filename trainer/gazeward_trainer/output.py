"""What the commands' output files share: a safe place to write, and text that is no formula."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import write_private

_FORMULA_STARTS = ("=", "+", "-", "@")
_MARKED_BYTES = 1000


def check_replaceable(folder: Path, marks: Mapping[str, bytes], maker: str) -> None:
    """Refuse, before the long run, a folder in which writing would replace another's files.

    `marks` has, for each file's name, what an earlier one from the same `maker` holds at its start.
    """
    for name, mark in marks.items():
        if (file := folder / name).exists() and mark not in file.read_bytes()[:_MARKED_BYTES]:
            raise GazewardError(f"{file} is not from {maker}: pick another --out.")


def write_files(folder: Path, contents: Iterable[tuple[str, bytes]]) -> None:
    """Write each under its path in the folder, as a private file."""
    for name, content in contents:
        (folder / name).parent.mkdir(0o700, parents=True, exist_ok=True)
        write_private(folder / name, content)


def inert(text: str, prefix: str = "'") -> str:
    """Text that stays text in a spreadsheet. With the prefix "./", a path also stays a path."""
    return prefix + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def for_spreadsheet(rows: Iterable[Iterable[object]], line_end: str = "\n") -> bytes:
    """A CSV file, with the byte-order mark that Excel needs. Its text must be `inert` already."""
    csv.writer(text := io.StringIO(), lineterminator=line_end).writerows(rows)
    return text.getvalue().encode("utf-8-sig", "replace")
