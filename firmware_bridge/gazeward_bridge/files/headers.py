"""Where a table's header may be, and what separates its cells."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

DELIMITERS = "\t;,| "

_WITHIN_LINES = 100
_ROW_START = re.compile(r"\s*([-+\N{MINUS SIGN}]?\d|nan\s)", re.IGNORECASE)


@dataclass(frozen=True)
class TableHeader:
    names: list[str]
    delimiter: str
    lines: int  # up to the first row


def find_headers(start: bytes, is_header: Callable[[list[str]], bool]) -> Iterator[TableHeader]:
    """Each line that names gaze columns, from the top. A title may do so too."""
    lines = start.decode().split("\n", _WITHIN_LINES + 1)[: _WITHIN_LINES + 1]
    for number, line in enumerate(lines[:_WITHIN_LINES], 1):
        below = next(filter(str.strip, lines[number:]), "")
        numeric = _ROW_START.match(below) is not None
        # Where something else separates the cells, a space only parts the words of a name.
        spaces_separate = numeric and not any(mark in line and mark in below for mark in "\t;,|")
        for delimiter in DELIMITERS:
            names = [name.strip() for name in fields(line, delimiter)]
            # Without numbers below it, a line of words is a title that mentions x and y.
            if is_header(names) and (delimiter != " " or spaces_separate):
                # BioEye has tabs between its names, but spaces between its numbers.
                spaced = delimiter == "\t" and numeric and delimiter not in below
                # numpy.savetxt makes a comment of its header.
                if delimiter == " " and line.startswith("# ") and len(names) > len(below.split()):
                    names = names[1:]
                yield TableHeader(names, " " if spaced else delimiter, number)
                break


def fields(line: str, delimiter: str) -> list[str]:
    line = line[: csv.field_size_limit()]
    line = line.strip() if delimiter == " " else line
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
