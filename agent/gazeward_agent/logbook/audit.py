"""A rotating record of what happened at a seat, which any process may add to. It holds no gaze."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import msgspec

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import BusyError, Home, locked, private_folder
from gazeward_protocol.tally import Tally

FILE_NAME = "audit.jsonl"
# Of people and calibration. It rotates by itself, so that no flood of states can push one out.
CHANGES_FILE_NAME = "changes.jsonl"
MAX_FILE_BYTES = 1_000_000
OLD_FILES = 99


class AuditLog:
    """A full disk loses entries, which are counted. No writer ever waits for another."""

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
    """Only up to the first free name, so that a rotation which keeps failing erases nothing."""
    free = next((n for n, path in enumerate(paths) if not path.exists()), OLD_FILES)
    for older, newer in pairwise(paths[free::-1]):
        newer.replace(older)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0), 0o600)  # a pipe would hang us
