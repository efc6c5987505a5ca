"""Reads the log's entries, also while others write and rotate its files."""

import heapq
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec

from gazeward_agent.logbook.audit import CHANGES_FILE_NAME, FILE_NAME, generations

DAMAGE = "damage"  # the `what` of a line that cannot be read; it has the time of the entry before
_OPENING = b'{"time":'
_LAST_TIME = 3e10  # the year 2920
_MAX_LINE_BYTES = 100_000


class Note(NamedTuple):
    start: float  # its time, in seconds since 1970
    what: str
    details: dict[str, Any]


def read_notes(folder: Path, since: float, warn: Callable[[str], None]) -> Iterator[Note]:
    """The entries of both logs, oldest first. They start at `since` or some time before."""
    seat = _notes(folder / FILE_NAME, since, warn)
    changes = (n for n in _notes(folder / CHANGES_FILE_NAME, since, warn) if n.what != DAMAGE)
    return heapq.merge(seat, changes, key=lambda note: note.start)


def _notes(path: Path, since: float, warn: Callable[[str], None]) -> Iterator[Note]:
    with ExitStack() as stack:
        # Rotation moves files the way that this loop goes, so it may meet one twice but skips none.
        files: dict[int, BinaryIO] = {}
        for each in generations(path):
            with suppress(FileNotFoundError):
                file: BinaryIO = stack.enter_context(each.open("rb"))
                status = os.fstat(file.fileno())
                files.pop(status.st_ino, None)  # its later place is the true one
                files[status.st_ino] = file
                if status.st_mtime < since:  # older files are not needed
                    break
        time = 0.0
        for file in reversed(files.values()):
            damaged = 0
            while line := file.readline(_MAX_LINE_BYTES):
                # After a torn line, the next entry starts where that one broke off.
                start = max(line.rfind(_OPENING), 0)
                note = _parsed(line[start:])
                if (start or note is None) and line.strip():
                    damaged += 1
                    yield Note(time, DAMAGE, {})
                if note:
                    time = note.start
                    yield note
            if damaged:
                warn(f"{file.name} has {damaged} damaged line(s): what they told of is left out.")


def _parsed(line: bytes) -> Note | None:
    try:
        details = _decode(line)
        time, what = datetime.fromisoformat(details.pop("time")).timestamp(), details.pop("what")
    except (msgspec.DecodeError, KeyError, TypeError, ValueError, OverflowError, RecursionError):
        return None
    return Note(time, what, details) if isinstance(what, str) and 0 < time < _LAST_TIME else None


_decode = msgspec.json.Decoder(dict[str, Any]).decode
