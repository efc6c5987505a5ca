"""Quotation marks: some programs quote their cells, and others leave a text's own marks bare.

To a CSV parser, a cell that opens with an unmatched mark runs on through the rows after it.
"""

import re
from collections.abc import Iterable, Iterator

_MAX_LINES_IN_CELL = 100


def one_row_a_line(pieces: Iterable[bytes], delimiter: str, width: int) -> Iterator[bytes]:
    """The same lines, with stray marks removed and each cell of several lines put on the first."""
    mark = re.escape(delimiter.encode())
    opening = rb'"(?<![^%b\n]")' % mark
    spans_cells = re.compile(opening + rb'(?:[^"\n%b]|"")*+(?!")' % mark)
    closings = re.compile(opening + rb'(?:[^"]|"")*+("?)')

    def cells_in(line: bytes) -> int:
        return len(line.split(None if delimiter == " " else delimiter.encode()))

    def is_own_row(line: bytes, opened: bytes) -> bool:
        return cells_in(line) >= width and (cells_in(opened) >= width or b'"' not in line)

    held: list[bytes] = []  # the lines since a mark opened
    for piece in pieces:
        if not held and not spans_cells.search(piece):
            yield piece
            continue
        done = []
        for line in piece.splitlines(keepends=True):
            if held and (is_own_row(line, held[0]) or len(held) == _MAX_LINES_IN_CELL):
                done.append(_unquoted(held))
                held = []
            held.append(line)
            row = b"".join(held)
            if all(closings.findall(row)):
                if delimiter == "\t" and cells_in(row) == width:
                    row = _unquoted(held)  # two cells' stray marks may look like a pair
                # Empty lines keep the numbers of those that follow.
                done.append(row.replace(b"\n", b" ", len(held) - 1) + b"\n" * (len(held) - 1))
                held = []
        yield b"".join(done)
    if held:
        yield _unquoted(held)


def _unquoted(lines: list[bytes]) -> bytes:
    return b"".join(lines).replace(b'"', b"")
