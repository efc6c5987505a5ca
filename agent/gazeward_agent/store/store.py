"""The stored enrolments and colleagues.

Each enrolment is one file, and so is the set of colleagues. A file is replaced whole, so readers
need no lock and a killed writer loses nothing. Writers take turns, and log each change.
"""

import dataclasses
import hashlib
import logging
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from msgspec import msgpack

from gazeward_agent.logbook.audit import CHANGES_FILE_NAME, AuditLog
from gazeward_agent.store import archive, cache
from gazeward_agent.store.archive import DamagedEnrolmentError, Description, Enrolment, Later
from gazeward_agent.store.journal import Journal
from gazeward_agent.store.names import checked_name, file_name, name_in
from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.home import BusyError, Home, locked, private_folder, write_private
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)

_Content = TypeVar("_Content", Enrolment, Description)

_WAIT_S = 60.0
_TAKEN_REMEDY = "use --replace, or another name."
_USER_REMEDY = "restore it from a copy, or run `gazeward users remove` and enrol again."
_SITE_REMEDY = "restore it from a copy, or set it aside with `gazeward calibrate --undo`."
_EARLIER_REMEDY = "restore it from a copy, or delete it if you want no calibration to go back to."
_GATHERED_REMEDY = "restore it from a copy, or delete it and record those colleagues again."


class NotEnrolledError(GazewardError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"Nobody is enrolled as {name}: see `gazeward users list`, or run `gazeward enroll`."
        )


class Store:
    def __init__(self, home: Home) -> None:
        self._enrolments = home.enrolments
        self._prints = home.prints / "seat.prints"
        self._profiles = home.cache / "profiles"
        self._site_profiles = self._profiles / "site"
        self._site = home.site / "calibration.gaze"
        self._earlier_site = home.site / "earlier.gaze"
        self._swapping = home.site / "swapping.gaze"
        # Earlier releases kept the first few live colleagues apart. `calibrate` takes them in.
        self._gathered = home.site / "gathered.gaze"
        # A file for each person of `among_colleagues`, with the digests of their gaze
        self._same = home.site / "same"
        # Cached, since the agent asks for each enrolment's path before every event.
        self._path = lru_cache(256)(lambda name: self._enrolments / file_name(name))
        self._listed = "", 0
        self._note = AuditLog.of(home, Tally(log), CHANGES_FILE_NAME).note

    def names(self) -> list[str]:
        return sorted(filter(None, (name_in(path.name) for path in self._enrolments.iterdir())))

    def __contains__(self, name: str) -> bool:
        return self._path(name).exists()

    def load(self, name: str) -> Enrolment:
        return self._read(name, archive.read)

    def describe(self, name: str) -> Description:
        """What an enrolment holds, without reading its gaze."""
        return self._read(name, archive.read_manifest)

    def stamp(self, *names: str | None) -> str:
        """A cheap text that changes with these enrolments, or with anybody known at the site."""
        own = [stamp_of(self._path(name)) for name in names if name is not None]
        # Any change of an enrolment changes its folder, so only then are they all looked at.
        if (folder := stamp_of(self._enrolments)) != self._listed[0]:
            with suppress(OSError):  # which reading an enrolment will report
                self._listed = folder, hash(tuple(stamp_of(self._path(n)) for n in self.names()))
        return "/".join((*own, str(self._listed[1]), self.site_stamp()))

    def derived(self, name: str, view: str, derive: Callable[[Enrolment], bytes]) -> bytes:
        """What `derive` computes from an enrolment, cached under the key `view`."""
        folder = self._profiles / file_name(name)
        return self._cached([self._path(name)], folder, view, lambda: derive(self.load(name)))

    def derived_of_site(
        self, view: str, derive: Callable[[list[SampleBlock]], list[bytes]]
    ) -> list[bytes]:
        """What `derive` computes from the colleagues, cached under the key `view`."""
        files, folder = [self._site, self._gathered], self._site_profiles
        content = self._cached(files, folder, view, lambda: msgpack.encode(derive(self.site())))
        return msgpack.decode(content, type=list[bytes])

    def _cached(
        self, sources: Sequence[Path], folder: Path, view: str, derive: Callable[[], bytes]
    ) -> bytes:
        stamps, path = list(map(stamp_of, sources)), folder / cache.file_name(view)
        if (content := cache.read(path, key := "/".join(stamps))) is not None:
            return content
        content = derive()
        # A full disk or a busy store costs only the cache. Someone removed meanwhile gets none.
        if set(stamps) != {"none"}:
            with suppress(OSError, BusyError), self._turn(wait_s=0.0):
                if list(map(stamp_of, sources)) == stamps:
                    private_folder(self._profiles)
                    private_folder(folder)
                    cache.write(path, content, key)
        return content

    def journal(self) -> Journal:
        """The file in which the liveness guard keeps fingerprints of the gaze that it has seen."""
        return Journal(self._prints, lambda: self._turn(wait_s=0.0))

    def create(
        self,
        name: str,
        recordings: Sequence[SampleBlock],
        *,
        replace: bool = False,
        created: datetime | None = None,
        keep_fresh: bool = False,
    ) -> None:
        now = datetime.now(UTC)
        enrolment = Enrolment(name, created or now, recordings, None, now if keep_fresh else None)
        replaced = self._put(name, enrolment, replace)
        self._note("replace" if replaced else "enrol", user=checked_name(name))

    def put(self, name: str, enrolment: Enrolment, *, replace: bool = False) -> None:
        """Import an enrolment under this name, whichever it had before."""
        replaced = self._put(name, enrolment, replace)
        self._note("import", user=checked_name(name), was=enrolment.name, replaced=replaced)

    def export(self, name: str, path: Path) -> None:
        write_private(path, archive.encode(self.load(name)))
        self._note("export", user=checked_name(name))

    def _put(self, name: str, enrolment: Enrolment, replace: bool) -> bool:
        enrolment = dataclasses.replace(enrolment, name=checked_name(name))
        with self._turn():
            if replaced := name in self:
                self.load(name)  # a damaged or newer file is left alone
                if not replace:
                    raise GazewardError(f"{name} is already enrolled: {_TAKEN_REMEDY}")
            self._write(name, enrolment)
            (self._same / file_name(name)).unlink(missing_ok=True)  # it may be another person now
        return replaced

    def add(
        self,
        name: str,
        recordings: Sequence[SampleBlock],
        *,
        onto: Enrolment,
        keep_fresh: bool = False,
    ) -> None:
        """Adds recordings. It refuses if the enrolment was replaced after `onto` was loaded."""
        with self._turn():
            held, now = self._still(name, onto), datetime.now(UTC)
            consented = held.consented or (now if keep_fresh else None)
            gaze = [*held.original, *recordings]
            self._write(name, Enrolment(held.name, held.created, gaze, now, consented, held.later))
            self._note("add", user=held.name)

    def keep_fresh(self, name: str, *, onto: Enrolment) -> None:
        """Notes consent to adding later gaze, unless `onto` has since been replaced."""
        with self._turn():
            if not (held := self._still(name, onto)).consented:
                self._write(name, dataclasses.replace(held, consented=datetime.now(UTC)))
                self._note("keep_fresh", user=held.name)

    def stop_keeping_fresh(self, name: str) -> None:
        """Erase the later gaze, and the consent to adding any."""
        with self._turn():
            self._write(name, dataclasses.replace(self.load(name), consented=None, later=()))
            self._note("stop_keeping_fresh", user=checked_name(name))

    def refresh(self, name: str, later: Sequence[Later], consented: datetime) -> bool:
        """Sets the later gaze if that consent still stands, and returns whether it does."""
        with self._turn(wait_s=0.0):
            held = self.load(name)
            if stands := held.consented == consented:
                self._write(name, dataclasses.replace(held, later=later))
            return stands

    def remove(self, name: str) -> None:
        """Erase an enrolment, readable or not, with all that was derived or half written."""
        with self._turn():
            _erase(self._profiles / file_name(name))
            (self._same / file_name(name)).unlink(missing_ok=True)
            if name in self:  # fingerprints have no names, so all of them go
                self._prints.unlink(missing_ok=True)
            try:
                self._path(name).unlink()
            except FileNotFoundError:
                raise NotEnrolledError(name) from None
            self._note("remove", user=checked_name(name))

    def site(self) -> list[SampleBlock]:
        """The colleagues, one recording of each; none if there is no calibration."""
        return _others(self._site, _SITE_REMEDY) + self._sound_gathered()

    def _sound_gathered(self) -> list[SampleBlock]:
        try:
            return _others(self._gathered, _GATHERED_REMEDY)
        except DamagedEnrolmentError as error:
            log.warning("Leaving out some colleagues who were recorded live. %s", error)
            return []

    def colleague_count(self) -> int:
        """The length of `site`, read from the calibration's manifest and not from its gaze."""
        count = len(self._sound_gathered())
        with suppress(FileNotFoundError):
            count += len(archive.read_manifest(self._site, _SITE_REMEDY, archive.SITE).recordings)
        return count

    def among_colleagues(self) -> list[str]:
        """The enrolled people whose own gaze was said to be among the colleagues' files."""
        return [name for name in self.names() if (self._same / file_name(name)).exists()]

    def is_own_gaze(self, name: str, recording: SampleBlock) -> bool:
        """Whether this very recording was taken out of the colleagues as being this person's."""
        return _gaze_digest(recording) in _digests_in(self._same / file_name(name))

    def site_stamp(self) -> str:
        """A cheap text that changes when the colleagues do."""
        return f"{stamp_of(self._site)}/{stamp_of(self._gathered)}"

    def would_discard(self, recordings: Sequence[SampleBlock]) -> bool:
        """Whether calibrating on these would erase gaze that only the earlier calibration holds."""
        with self._turn():
            return self._would_discard([*self.site(), *recordings])

    def calibrate(
        self,
        recordings: Sequence[SampleBlock],
        *,
        discard: bool = False,
        amend: bool = False,
        stamp: str | None = None,
        same: Mapping[str, Sequence[SampleBlock]] = {},
    ) -> None:
        """Sets the colleagues, and keeps the present ones for `undo_calibration`.

        If that would erase gaze (see `would_discard`), `discard` allows it, and `amend` keeps the
        earlier set instead of the present one. `stamp` is the `site_stamp` that the caller started
        from. `same` holds what was taken out as being each enrolled person's own gaze.
        """
        content = _encode_others(recordings) if recordings else None
        with self._turn():
            if stamp not in (None, self.site_stamp()):
                raise GazewardError("The colleagues were changed meanwhile: try again.")
            before, gathered = self.site(), self._sound_gathered()
            keeps_earlier = not discard and self._would_discard([*before, *recordings])
            if keeps_earlier and not amend:
                raise GazewardError(
                    f"That would erase the gaze in {self._earlier_site}: calibrate again, and "
                    "agree to it."
                )
            _erase(self._site_profiles)
            if before and not keeps_earlier:
                earlier = _encode_others(before) if gathered else self._site.read_bytes()
                write_private(self._earlier_site, earlier)
            if content:
                write_private(self._site, content)
            else:
                self._site.unlink(missing_ok=True)
            if not before:
                self._earlier_site.unlink(missing_ok=True)  # the state before this one is "none"
            if gathered:
                self._gathered.unlink()
            for name in filter(self.__contains__, same):
                path = private_folder(self._same) / file_name(name)
                digests = _digests_in(path) | set(map(_gaze_digest, same[name]))
                write_private(path, "\n".join(sorted(digests)).encode())
            self._note("calibrate", colleagues=len(recordings))

    def undo_calibration(self) -> None:
        """Swap the calibration, readable or not, with the earlier one. Either may be none."""
        with self._turn():
            _erase(self._site_profiles, self._same)
            if not _others(self._earlier_site, _EARLIER_REMEDY):
                if not self._site.exists():
                    raise GazewardError("There is no calibration to undo: `calibrate` makes one.")
                self._site.replace(self._earlier_site)
            else:
                if self._site.exists():
                    write_private(self._swapping, self._site.read_bytes())
                self._earlier_site.replace(self._site)
                self._finish_swap()
            self._note("undo_calibration")

    def has_colleagues(self) -> bool:
        """Whether `clear_calibration` has anything to erase."""
        return any(self._site.parent.glob("*.gaze")) or self._site_profiles.exists()

    def clear_calibration(self) -> None:
        """Erase every colleague's gaze, readable or not."""
        with self._turn():
            _erase(self._site_profiles, self._same)
            for path in (self._earlier_site, self._gathered, self._site):
                path.unlink(missing_ok=True)
            self._note("clear_calibration")

    def _read(self, name: str, read: Callable[[Path, str], _Content]) -> _Content:
        try:
            content = read(path := self._path(name), _USER_REMEDY)
        except FileNotFoundError:
            raise NotEnrolledError(name) from None
        if content.name != checked_name(name):
            raise DamagedEnrolmentError(f"{path} holds someone else's gaze: {_USER_REMEDY}")
        return content

    def _still(self, name: str, earlier: Enrolment) -> Enrolment:
        if (held := self.load(name)).created != earlier.created:
            raise GazewardError(f"{name} was enrolled afresh meanwhile: try again.")
        return held

    def _write(self, name: str, enrolment: Enrolment) -> None:
        content = archive.encode(enrolment)
        _erase(self._profiles / file_name(name))
        write_private(self._path(name), content)

    def _would_discard(self, kept: Sequence[SampleBlock]) -> bool:
        try:
            lost = set(map(_gaze_digest, _others(self._earlier_site, _EARLIER_REMEDY)))
        except DamagedEnrolmentError:
            return True  # it may be from a newer gazeward, or be worth repairing
        for path in self._same.glob("*.gaze"):  # gaze that the user has asked to take out
            lost -= _digests_in(path)
        return bool(lost and lost - set(map(_gaze_digest, kept)))

    def _finish_swap(self) -> None:
        """Completes an undo, also one that was killed and left the only copy of a calibration."""
        with suppress(FileNotFoundError):
            if self._earlier_site.exists():
                self._swapping.unlink()
            else:
                self._swapping.replace(self._earlier_site)

    @contextmanager
    def _turn(self, wait_s: float = _WAIT_S) -> Iterator[None]:
        """Holds the writers' lock, after clearing up whatever a killed writer left."""
        busy = "Another gazeward is changing the enrolments: try again when it has finished."
        with locked(self._enrolments / ".lock", busy, wait_s):
            # With the lock held, any half-written gaze is that of a writer who was killed.
            for folder in (self._enrolments, self._site.parent, self._prints.parent):
                for partial in folder.glob(".*.partial"):
                    partial.unlink()
            self._finish_swap()
            yield


def stamp_of(path: Path) -> str:
    """A cheap text that changes when this file does."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return "none"
    except OSError:  # which reading the file will report
        return "unknown"
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _others(path: Path, remedy: str) -> list[SampleBlock]:
    try:
        return list(archive.read(path, remedy, archive.SITE).recordings)
    except FileNotFoundError:
        return []


def _gaze_digest(recording: SampleBlock) -> str:
    return hashlib.sha256(recording.gaze_deg.astype("<f4").tobytes()).hexdigest()


def _digests_in(path: Path) -> set[str]:
    return set(path.read_text("latin-1").split()) if path.exists() else set()


def _encode_others(recordings: Sequence[SampleBlock]) -> bytes:
    return archive.encode(Enrolment(None, datetime.now(UTC), recordings))


def _erase(*folders: Path) -> None:
    for folder in folders:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
