"""A rotating record of whom the agent expected and what it concluded. It holds no gaze."""

import logging
import os
import sys
from contextlib import suppress
from datetime import UTC, datetime
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

import msgspec

from gazeward_protocol.home import private_folder
from gazeward_protocol.tally import Tally

FILE_NAME = "audit.jsonl"
MAX_FILE_BYTES = 1_000_000
OLD_FILES = 4


class AuditLog(RotatingFileHandler):
    """A full disk loses entries, which are counted, and never stops the agent."""

    def __init__(self, folder: Path, faults: Tally) -> None:
        super().__init__(
            folder / FILE_NAME, maxBytes=MAX_FILE_BYTES, backupCount=OLD_FILES, delay=True
        )
        self._faults = faults

    def note(self, what: str, **details: object) -> None:
        entry = {"time": datetime.now(UTC), "what": what, **details}
        self.handle(logging.makeLogRecord({"msg": msgspec.json.encode(entry).decode()}))
        self.close()  # or entries would go on into a file that somebody has deleted

    def handleError(self, record: logging.LogRecord) -> None:
        self._faults.add("unwritten audit entries", f"{self.baseFilename}: {sys.exception()}")

    def close(self) -> None:
        with suppress(OSError):  # counted already, when the entry failed
            super().close()

    def _open(self) -> TextIOWrapper:
        private_folder(Path(self.baseFilename).parent)
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        return os.fdopen(descriptor, "a", encoding="utf-8")
