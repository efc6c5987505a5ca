"""The choice made with `expect`, kept so that no restart brings the earlier person back.

It stands until the operator configures somebody else, since that is then the newer wish.
docs/research/formats.md gives the file's layout.
"""

import zlib
from contextlib import suppress
from typing import Literal

import msgspec

from gazeward_agent.settings import AgentSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import NOBODY, Choice
from gazeward_protocol.home import Home, private_folder, write_private


class UnreadableChoiceError(GazewardError):
    """The saved choice cannot be read, so nobody may be verified."""


class _Kept(msgspec.Struct, frozen=True):
    chosen: Choice
    configured: Choice  # what it took the place of


class _File(msgspec.Struct, frozen=True):
    format_version: Literal[1]
    # Unchecked, damage to `configured` would look like a new configuration, and undo it.
    crc32: int
    choice: msgspec.Raw


class Choices:
    def __init__(self, home: Home, settings: AgentSettings) -> None:
        self._file = home.seat / "choice.json"
        self._configured = settings.choice

    def standing(self) -> Choice | None:
        """The earlier choice, if there is one that comes before the configured one."""
        kept = self._read()
        # Starting the agent with no name does not overrule the choice.
        if kept is None or self._configured not in (NOBODY, kept.configured):
            return None
        self._configured = kept.configured
        return kept.chosen

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)

    def keep(self, chosen: Choice) -> None:
        body = msgspec.json.encode(_Kept(chosen, self._configured))
        content = msgspec.json.encode(_File(1, zlib.crc32(body), msgspec.Raw(body)))
        try:
            private_folder(self._file.parent)
            write_private(self._file, content)
        except OSError as error:
            with suppress(OSError):  # an empty file fits on a full disk, and stands for nobody
                self._file.touch(0o600)
                self._file.write_bytes(b"")
            raise GazewardError(
                f"The agent now expects {chosen}, but cannot keep that for a restart ({error}): "
                "put that right, and choose again."
            ) from error

    def _read(self) -> _Kept | None:
        try:
            file = msgspec.json.decode(self._file.read_bytes(), type=_File)
            if zlib.crc32(file.choice) != file.crc32:
                raise ValueError("its checksum is wrong")
            return msgspec.json.decode(file.choice, type=_Kept)
        except FileNotFoundError:
            return None
        except (msgspec.DecodeError, ValueError, RecursionError, OSError) as error:
            raise UnreadableChoiceError(
                f"{self._file} is unreadable, damaged or from a newer gazeward ({error}), so the "
                "agent starts by expecting nobody: choose again with `gazeward expect`."
            ) from error
