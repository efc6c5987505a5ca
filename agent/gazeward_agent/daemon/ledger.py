"""Each user's failed tries, kept on disk so that no restart hands an impostor fresh ones."""

import math
from collections.abc import Callable
from pathlib import Path

import msgspec

from gazeward_agent.decision.tries import Tries
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import private_folder, write_private
from gazeward_protocol.tally import Tally

SAVE_EVERY_S = 5.0


class _Account(msgspec.Struct):
    enrolled: str  # when; a new enrolment is the operator's word for a fresh start
    tries: Tries


class Ledger:
    def __init__(self, folder: Path, is_enrolled: Callable[[str], bool], faults: Tally) -> None:
        self._file = folder / "tries.json"
        self._is_enrolled = is_enrolled
        self._faults = faults
        self._accounts: dict[str, _Account] = {}
        self._saved = b"{}"
        self._next_save_s = -math.inf
        try:
            self._saved = self._file.read_bytes()
            self._accounts = msgspec.json.decode(self._saved, type=dict[str, _Account])
        except FileNotFoundError:
            pass
        except (msgspec.DecodeError, UnicodeError) as error:
            faults.add("unreadable counts of tries", f"{self._file}: {error}; counting afresh")

    def tries(self, user: str, enrolled: str) -> Tries:
        """The one count that every verifier of this enrolment shares."""
        if user not in self._accounts or self._accounts[user].enrolled != enrolled:
            self._accounts[user] = _Account(enrolled, Tries())
        return self._accounts[user].tries

    def rest(self, seconds: float) -> None:
        for account in self._accounts.values():
            account.tries.rest(seconds)

    def save_if_due(self, now_s: float) -> None:
        if now_s >= self._next_save_s:
            self._next_save_s = now_s + SAVE_EVERY_S
            self.save()

    def save(self) -> None:
        """Writes only on a change, and only those who are still enrolled and have tries."""
        try:
            content = msgspec.json.encode(
                {
                    user: account
                    for user, account in self._accounts.items()
                    if account.tries != Tries() and self._is_enrolled(user)
                }
            )
            if content != self._saved:
                private_folder(self._file.parent)
                write_private(self._file, content)
                self._saved = content
        except (GazewardError, OSError) as error:
            self._faults.add("unsaved counts of tries", error)
