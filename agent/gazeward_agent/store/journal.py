"""The liveness guard's file of fingerprints; docs/research/formats.md has its layout.

It is added to twice a second, so it grows in place and is only now and then written whole.
"""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import naming, private_folder, write_private

# The number is the format's version, and must rise with any change to how a print is taken.
HEADER = b"gazeward prints 1\n"


class UnknownJournalError(GazewardError):
    """The file is damaged, or from a newer gazeward."""


class Journal:
    """Reads and writes the file. `turn` takes the store's lock, so no write undoes a removal."""

    def __init__(self, path: Path, turn: Callable[[], AbstractContextManager[None]]) -> None:
        self._path = path
        self._turn = turn

    def exists(self) -> bool:
        return self._path.exists()

    def read(self) -> bytes:
        try:
            with naming(self._path):
                content = self._path.read_bytes()
        except FileNotFoundError:
            return b""
        if not content.startswith(HEADER):
            raise UnknownJournalError(f"{self._path} is damaged, or from a newer gazeward")
        return content.removeprefix(HEADER)

    def replace(self, prints: bytes, *, must_exist: bool) -> None:
        with self._turn():
            if must_exist:
                self._path.stat()
            private_folder(self._path.parent)
            write_private(self._path, HEADER + prints)

    def append(self, prints: bytes) -> None:
        """Adds to the file if it exists. It needs no lock, since it brings back no erased file."""
        with naming(self._path), open(self._path, "ab", opener=_existing) as file:
            file.write(prints)


def _existing(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_CREAT)
