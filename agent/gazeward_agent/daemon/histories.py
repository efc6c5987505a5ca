"""The guard's memory of each person, kept so that nothing but their removal makes a replay new."""

from contextlib import suppress

from gazeward_agent.liveness import History
from gazeward_agent.liveness.sources import HISTORY_PRINTS
from gazeward_agent.store import NotEnrolledError, Store
from gazeward_agent.store.journal import Journal, UnknownJournalError
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import BusyError
from gazeward_protocol.tally import Tally

PEOPLE_IN_MEMORY = 4  # at 2 MB each; of those expected before them, only the prints remain
SPARE_PRINTS = HISTORY_PRINTS // 4  # that a journal grows by before it is written whole again


class _Saved:
    """A history, and how far its journal has followed it."""

    def __init__(self, journal: Journal, prints: bytes) -> None:
        self.history = History(prints)
        self._journal = journal
        self._on_disk = bool(prints)
        self._saved = self.history.taken
        self._room = -1  # first written whole, in case a crash has left half a print

    def save(self) -> None:
        if self._on_disk and not self._journal.exists():
            # The person was removed, even if they have been enrolled again since.
            self.history.clear()
            self._on_disk, self._saved, self._room = False, 0, -1
        new = self.history.taken - self._saved
        room, self._room = self._room, -1  # a write that fails may leave half a print too
        if new > room:
            self._journal.replace(self.history.latest(HISTORY_PRINTS), must_exist=self._on_disk)
            room = SPARE_PRINTS
        elif new:
            self._journal.append(self.history.latest(new))
            room -= new
        self._on_disk, self._saved, self._room = True, self.history.taken, room


class Histories:
    def __init__(self, store: Store, faults: Tally) -> None:
        self._store = store
        self._faults = faults
        self._people: dict[str, _Saved] = {}  # the latest to be expected comes last

    def of(self, user: str) -> History:
        """The one history that every verifier of this person shares."""
        saved = self._people.pop(user, None) or self._load(user)
        self._people[user] = saved
        self.save()
        for earliest in list(self._people)[:-PEOPLE_IN_MEMORY]:
            del self._people[earliest]
        return saved.history

    def save(self) -> None:
        """Write what is new, and forget whoever has been removed. A failure is tried again."""
        for user, saved in list(self._people.items()):
            try:
                with suppress(BusyError):
                    saved.save()
            except NotEnrolledError:
                del self._people[user]
            except (GazewardError, OSError) as error:
                self._faults.add("unsaved prints", error)

    def _load(self, user: str) -> _Saved:
        journal = self._store.journal(user)
        try:
            return _Saved(journal, journal.read())
        except UnknownJournalError as error:
            self._faults.add("unreadable prints", f"{error}; remembering afresh")
            return _Saved(journal, b"")
