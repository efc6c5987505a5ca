"""What a reader left out of a file or took for granted, for `opened` to tell the user once."""

from collections import Counter
from collections.abc import Iterator


class Remarks:
    def __init__(self) -> None:
        self._rows: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._notes: dict[str, None] = {}

    def leave_out(self, rows: int, why: str, example: str = "") -> None:
        """`why` continues "left out 3 row(s)"."""
        if rows:
            self._rows[why] += rows
            self._examples.setdefault(why, example)

    def note(self, remark: str) -> None:
        self._notes[remark] = None

    def __iter__(self) -> Iterator[str]:
        for why, rows in self._rows.items():
            example = self._examples[why][:60]
            yield f"left out {rows} row(s) {why}" + (f", such as {example!r}" if example else "")
        yield from self._notes
