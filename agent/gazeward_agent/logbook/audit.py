"""The audit log: rotating files of what happened at a seat, which hold no gaze."""

import heapq
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec

from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.events import MAX_LEASE_S, IdentityEvent, State
from gazeward_protocol.home import BusyError, Home, locked, private_folder

FILE_NAME = "audit.jsonl"
# Changes to people and colleagues have their own log, so that no flood of states pushes one out.
CHANGES_FILE_NAME = "changes.jsonl"
MAX_FILE_BYTES = 1_000_000
OLD_FILES = 99
ALIVE_S = 30.0  # between signs of life, while the state stays the same
DAMAGE = "damage"  # the `what` of a line that cannot be read; it has the time of the entry before
_OPENING = b'{"time":'
_LAST_TIME = 3e10  # the year 2920
_MAX_LINE_BYTES = 100_000
_decode = msgspec.json.Decoder(dict[str, Any]).decode


class AuditLog:
    """A log that any process may add to without waiting. Lost entries are counted in `faults`."""

    def __init__(self, folder: Path, faults: Tally, name: str = FILE_NAME) -> None:
        self._path, self._faults = folder / name, faults

    @classmethod
    def of(cls, home: Home, faults: Tally, name: str = FILE_NAME) -> "AuditLog":
        """The home's log. Unlike `home.logs`, this does not fail if the folder is unusable."""
        with suppress(GazewardError, OSError):
            return cls(home.logs, faults, name)
        return cls(home.data_root / "logs", faults, name)

    def note(self, what: str, **details: object) -> None:
        line = msgspec.json.encode({"time": datetime.now(UTC), "what": what, **details}) + b"\n"
        try:
            private_folder(self._path.parent)
            self._rotate_if_full(len(line))
            # The system keeps one appending write whole, also if the file is renamed meanwhile.
            with open(self._path, "ab", opener=_private) as file:
                file.write(line)
        except (GazewardError, OSError) as error:
            self._faults.add("unwritten audit entries", f"{self._path}: {error}")

    def _rotate_if_full(self, more_bytes: int) -> None:
        def is_full() -> bool:
            return self._path.stat().st_size + more_bytes > MAX_FILE_BYTES

        # If another is at it, or it fails, the entry still goes in and the next one tries again.
        with suppress(BusyError, OSError):
            if is_full():
                with locked(self._path.with_name(".lock"), ""):
                    if is_full():
                        _shift(generations(self._path))


def generations(path: Path) -> list[Path]:
    """Every name that a log's files can have, the newest first."""
    return [path, *(path.with_name(f"{path.name}.{n}") for n in range(1, OLD_FILES + 1))]


def _shift(paths: list[Path]) -> None:
    """Renames each file to the next older name, up to the first free one.

    Stopping there means that a rotation which keeps failing erases nothing.
    """
    free = next((n for n, path in enumerate(paths) if not path.exists()), OLD_FILES)
    for older, newer in pairwise(paths[free::-1]):
        newer.replace(older)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0), 0o600)  # a pipe would hang us


class StateLogger:
    """Logs the agent's events: each change, and signs of life in between."""

    def __init__(self, audit: AuditLog) -> None:
        self._audit = audit
        self._last: IdentityEvent | None = None
        self._sitting: str | None = None  # the latest that was not null
        self._noted_time = 0.0

    def see(self, event: IdentityEvent) -> None:
        last, self._last = self._last, event
        silent_s = event.time - last.time if last and last.state is not State.OFFLINE else 0.0
        # The machine slept, the agent was held up, or the time of day was set.
        if paused := abs(silent_s) > MAX_LEASE_S:
            self._audit.note("pause", seconds=round(silent_s, 3))
        if event.sitting not in (None, self._sitting):
            self._sitting = event.sitting
            self._audit.note("sitting", sitting=event.sitting)
        is_due = paused or event.time - self._noted_time >= ALIVE_S
        if last is None or _standing(last) != _standing(event):
            self._note("state", event)
        elif is_due and event.state is not State.OFFLINE:  # which is as good as no agent
            self._note("alive", event)

    def _note(self, what: str, event: IdentityEvent) -> None:
        self._noted_time = event.time
        self._audit.note(what, **_standing(event))


def _standing(event: IdentityEvent) -> dict[str, object]:
    return {key: getattr(event, key) for key in ("user", "state", "reason", "source")}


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
