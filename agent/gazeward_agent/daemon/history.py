"""Saves the liveness guard's fingerprints, so that it still knows a replay after a restart."""

from contextlib import suppress

from gazeward_agent.liveness.guard import HISTORY_PRINTS, History
from gazeward_agent.store.journal import Journal, UnknownJournalError
from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.home import BusyError

SPARE_PRINTS = HISTORY_PRINTS // 4  # that the journal grows by before it is written whole again


class SavedHistory:
    """The guard's history, whoever is expected, and the journal file that follows it."""

    def __init__(self, journal: Journal, faults: Tally) -> None:
        self._journal = journal
        self._faults = faults
        self._history: History | None = None
        self._on_disk = False
        self._saved = 0
        self._room = -1  # first written whole, in case a crash has left half a print

    def open(self) -> History:
        """The history. Until this is first called, the journal is neither read nor written."""
        if self._history is None:
            try:
                prints = self._journal.read()
            except UnknownJournalError as error:
                self._faults.add("unreadable prints", f"{error}; remembering afresh")
                prints = b""
            self._history, self._on_disk = History(prints), bool(prints)
            self._saved = self._history.taken
        self.save()
        return self._history

    def save(self) -> None:
        """Write what is new, or forget everything after a removal. A failure is tried again."""
        try:
            with suppress(BusyError):
                if self._history is not None:
                    self._follow(self._history)
        except (GazewardError, OSError) as error:
            self._faults.add("unsaved prints", error)

    def _follow(self, history: History) -> None:
        if self._on_disk and not self._journal.exists():
            # Somebody was removed, and no print says whose it is.
            history.clear()
            self._on_disk, self._saved, self._room = False, 0, -1
        new = history.taken - self._saved
        room, self._room = self._room, -1  # a write that fails may leave half a print too
        if new > room:
            self._journal.replace(history.latest(HISTORY_PRINTS), must_exist=self._on_disk)
            room = SPARE_PRINTS
        elif new:
            self._journal.append(history.latest(new))
            room -= new
        self._on_disk, self._saved, self._room = True, history.taken, room
