"""Saves the count of failed tries, so that no restart or change of user resets it.

There is a count for each user, and one for the seat, which applies under `--anyone`. A user's count
starts from the seat's, and the seat's from the highest user's, so switching escapes neither.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import msgspec

from gazeward_agent.decision.tries import Tries
from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.home import private_folder, write_private

SAVE_EVERY_S = 5.0
_FILE = "tries.json"
_SEAT = "*"  # no user's name


class _Account(msgspec.Struct):
    enrolled: str  # when. A new enrolment starts from no tries.
    tries: Tries


class _StoredTries(msgspec.Struct):
    """Unlike `Tries`, it has no default, so a missing count is damage and not zero."""

    unverified_s: Annotated[float, msgspec.Meta(ge=0)]


class _StoredAccount(msgspec.Struct):
    enrolled: str
    tries: _StoredTries


def stored_tries(folder: Path, user: str | None) -> Tries:
    """Read this user's count from disk, or with no user, the highest count."""
    counts = {name: each.tries for name, each in _load(folder / _FILE)[1].items()}
    if user is None:
        return max(counts.values(), key=lambda each: each.unverified_s, default=Tries())
    return counts.get(user, counts.get(_SEAT, Tries()))


def _load(file: Path) -> tuple[bytes, dict[str, _Account]]:
    try:
        content = file.read_bytes()
        stored = msgspec.json.decode(content, type=dict[str, _StoredAccount])
    except FileNotFoundError:
        return b"{}", {}
    except (msgspec.DecodeError, UnicodeError, RecursionError, OSError) as error:
        raise GazewardError(f"{file} cannot be read: {error}") from error
    most_s = Tries.spent().unverified_s
    return content, {
        name: _Account(each.enrolled, Tries(min(each.tries.unverified_s, most_s)))
        for name, each in stored.items()
    }


class SavedTries:
    def __init__(self, folder: Path, is_enrolled: Callable[[str], bool], faults: Tally) -> None:
        self._file = folder / _FILE
        self._is_enrolled = is_enrolled
        self._faults = faults
        self._saved = b"{}"
        self._next_save_s = -math.inf
        self._users = self._read()
        self._seat = self._users.pop(_SEAT, _Account("", Tries())).tries

    def of_user(self, user: str, enrolled: str) -> Tries:
        """The count to spend from while this enrolment is expected."""
        if user not in self._users:
            self._users[user] = _Account(enrolled, Tries(self._seat.unverified_s))
        elif self._users[user].enrolled != enrolled:
            self._users[user] = _Account(enrolled, Tries())
        return self._users[user].tries

    def of_seat(self) -> Tries:
        """The count to spend from while anyone is expected."""
        self._seat.unverified_s = max(each.unverified_s for each in self._counts())
        self._users.clear()
        return self._seat

    def forgive(self, user: str | None) -> None:
        """Reset this user's count, or with no user, every count."""
        if user is None:
            for tries in self._counts():
                tries.clear()
        elif user in self._users:
            self._users[user].tries.clear()
        self._saved = b""  # also mends a file that was damaged since the start
        self.save()

    def rest(self, seconds: float) -> None:
        for tries in self._counts():
            tries.rest(seconds)

    def save_if_due(self, now_s: float) -> None:
        if now_s >= self._next_save_s:
            self._next_save_s = now_s + SAVE_EVERY_S
            self.save()

    def save(self) -> None:
        """Writes only on a change, and names only those who are enrolled and need an account."""
        try:
            accounts = {
                user: account
                for user, account in self._users.items()
                if (account.tries.unverified_s or self._seat.penalty) and self._is_enrolled(user)
            }
            if self._seat.unverified_s:
                accounts[_SEAT] = _Account("", self._seat)
            content = msgspec.json.encode(accounts)
            if content != self._saved:
                private_folder(self._file.parent)
                write_private(self._file, content)
                self._saved = content
        except (GazewardError, OSError) as error:
            self._faults.add("unsaved counts of tries", error)

    def _counts(self) -> list[Tries]:
        return [self._seat, *(account.tries for account in self._users.values())]

    def _read(self) -> dict[str, _Account]:
        try:
            self._saved, accounts = _load(self._file)
        except GazewardError as error:
            remedy = "assuming the most, until `gazeward expect --forgive`"
            self._faults.add("unreadable counts of tries", f"{error}; {remedy}")
            self._saved = b""
            return {_SEAT: _Account("", Tries.spent())}
        return accounts
