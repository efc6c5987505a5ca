"""Who is enrolled, and the site's calibration.

Each is one file, replaced whole, so readers need no lock and a killed writer loses nothing.
Writers take turns, and note each change in the audit log.
"""

import dataclasses
import hashlib
import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import msgspec

from gazeward_agent.logbook.audit import CHANGES_FILE_NAME, AuditLog
from gazeward_agent.store import archive, cache
from gazeward_agent.store.archive import DamagedEnrolmentError, Description, Enrolment, Later
from gazeward_agent.store.journal import Journal
from gazeward_agent.store.names import checked_name, file_name, name_in
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import BusyError, Home, locked, private_folder, write_private
from gazeward_protocol.samples import SampleBlock
from gazeward_protocol.tally import Tally

log = logging.getLogger(__name__)

_WAIT_S = 60.0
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
        self._listed = self._counted = "", 0
        self._note = AuditLog.of(home, Tally(log), CHANGES_FILE_NAME).note

    def names(self) -> list[str]:
        return sorted(filter(None, (name_in(path.name) for path in self._enrolments.iterdir())))

    def __contains__(self, name: str) -> bool:
        return self._path(name).exists()

    def load(self, name: str) -> Enrolment:
        try:
            enrolment = archive.read(self._path(name), _USER_REMEDY)
        except FileNotFoundError:
            raise NotEnrolledError(name) from None
        self._check_owner(name, enrolment.name)
        return enrolment

    def describe(self, name: str) -> Description:
        try:
            manifest = archive.read_manifest(self._path(name), _USER_REMEDY)
        except FileNotFoundError:
            raise NotEnrolledError(name) from None
        self._check_owner(name, manifest.name)
        return manifest

    def stamp(self, name: str | None) -> str:
        """Cheap, and different once this enrolment, or who is known at the site, has changed."""
        return self.stamps([] if name is None else [name])

    def stamps(self, names: Iterable[str]) -> str:
        """The same, for several enrolments at once."""
        own = (_stamp(self._path(name)) for name in names)
        return "/".join((*own, str(self._everyones_stamp()), self.site_stamp()))

    def _everyones_stamp(self) -> int:
        """The folder changes with any file in it, locks too, and only then is it listed."""
        if (folder := _stamp(self._enrolments)) != self._listed[0]:
            with suppress(OSError):  # which reading an enrolment will report
                self._listed = folder, hash(tuple(_stamp(self._path(n)) for n in self.names()))
        return self._listed[1]

    def derived(self, name: str, view: str, derive: Callable[[Enrolment], bytes]) -> bytes:
        """Something that is computed from an enrolment, cached under `view` if it can be."""
        folder = self._profiles / file_name(name)
        return self._cached([self._path(name)], folder, view, lambda: derive(self.load(name)))

    def derived_of_site(
        self, view: str, derive: Callable[[list[SampleBlock]], list[bytes]]
    ) -> list[bytes]:
        """The same for each colleague of `site`."""
        sources, folder = [self._site, self._gathered], self._site_profiles
        content = self._cached(
            sources, folder, view, lambda: msgspec.msgpack.encode(derive(self.site()))
        )
        return msgspec.msgpack.decode(content, type=list[bytes])

    def _cached(
        self, sources: Sequence[Path], folder: Path, view: str, derive: Callable[[], bytes]
    ) -> bytes:
        stamps, path = list(map(_stamp, sources)), folder / cache.file_name(view)
        if (content := cache.read(path, key := "/".join(stamps))) is not None:
            return content
        content = derive()
        # A full disk or a busy store costs only the cache. Someone removed meanwhile gets none.
        if set(stamps) != {"none"}:
            with suppress(OSError, BusyError), self._turn(wait_s=0.0):
                if list(map(_stamp, sources)) == stamps:
                    private_folder(self._profiles)
                    private_folder(folder)
                    cache.write(path, content, key)
        return content

    def journal(self) -> Journal:
        """Where the liveness guard remembers the gaze that came while anybody was expected."""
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
                    raise GazewardError(
                        f"{name} is already enrolled: use --replace, or another name."
                    )
            self._write(name, enrolment)
        return replaced

    def add(
        self,
        name: str,
        recordings: Sequence[SampleBlock],
        *,
        onto: Enrolment,
        keep_fresh: bool = False,
    ) -> None:
        """Extend the enrolment that `onto` was loaded from, and no other of the same name."""
        with self._turn():
            held, now = self._still(name, onto), datetime.now(UTC)
            consented = held.consented or (now if keep_fresh else None)
            original = [*held.original, *recordings]
            self._write(
                name, Enrolment(held.name, held.created, original, now, consented, held.later)
            )
            self._note("add", user=held.name)

    def keep_fresh(self, name: str, *, onto: Enrolment) -> None:
        """Note the consent of the person whose enrolment `onto` is."""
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
        """Set the later gaze, unless that consent has lapsed. It waits for no writer."""
        with self._turn(wait_s=0.0):
            held = self.load(name)
            if stands := held.consented == consented:
                self._write(name, dataclasses.replace(held, later=later))
            return stands

    def remove(self, name: str) -> None:
        """Erase an enrolment, readable or not, with all that was derived or half written."""
        with self._turn():
            _erase(self._profiles / file_name(name))
            if name in self:  # no print says whose it is, so all go; but not for a mistyped name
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
        """Cheap when asked again, and without reading their gaze."""
        if (stamp := self.site_stamp()) != self._counted[0]:
            count = len(self._sound_gathered())
            with suppress(FileNotFoundError):
                listed = archive.read_manifest(self._site, _SITE_REMEDY, archive.SITE)
                count += len(listed.recordings)
            self._counted = stamp, count
        return self._counted[1]

    def site_stamp(self) -> str:
        """Different once the colleagues have changed."""
        return f"{_stamp(self._site)}/{_stamp(self._gathered)}"

    def would_discard(self, recordings: Sequence[SampleBlock]) -> bool:
        """Whether calibrating on these would erase gaze that only the earlier calibration holds."""
        with self._turn():
            return self._would_discard(recordings)

    def calibrate(
        self, recordings: Sequence[SampleBlock], *, discard: bool = False, stamp: str | None = None
    ) -> None:
        """Set the colleagues, keeping those before for `undo_calibration`.

        `discard` says that the user has agreed to what `would_discard` tells of. With the `stamp`
        of the site that these were chosen from, nobody who has come or gone since is overruled.
        """
        content = _encode_others(recordings) if recordings else None
        with self._turn():
            if stamp not in (None, self.site_stamp()):
                raise GazewardError("The colleagues were changed meanwhile: try again.")
            if not discard and self._would_discard(recordings):
                raise GazewardError(
                    f"That would erase the gaze in {self._earlier_site}: calibrate again, and "
                    "agree to it."
                )
            _erase(self._site_profiles)
            before, gathered = self.site(), self._sound_gathered()
            if before:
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
            self._note("calibrate", colleagues=len(recordings))

    def undo_calibration(self) -> None:
        """Swap the calibration, readable or not, with the earlier one. Either may be none."""
        with self._turn():
            _erase(self._site_profiles)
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
            _erase(self._site_profiles)
            for path in (self._earlier_site, self._gathered, self._site):
                path.unlink(missing_ok=True)
            self._note("clear_calibration")

    def _path(self, name: str) -> Path:
        return _path_in(self._enrolments, name)

    def _check_owner(self, name: str, owner: str | None) -> None:
        if owner != checked_name(name):
            raise DamagedEnrolmentError(
                f"{self._path(name)} holds someone else's gaze: {_USER_REMEDY}"
            )

    def _still(self, name: str, earlier: Enrolment) -> Enrolment:
        if (held := self.load(name)).created != earlier.created:
            raise GazewardError(f"{name} was enrolled afresh meanwhile: try again.")
        return held

    def _write(self, name: str, enrolment: Enrolment) -> None:
        content = archive.encode(enrolment)
        _erase(self._profiles / file_name(name))
        write_private(self._path(name), content)

    def _would_discard(self, recordings: Sequence[SampleBlock]) -> bool:
        try:
            earlier = _others(self._earlier_site, _EARLIER_REMEDY)
        except DamagedEnrolmentError:
            return True  # it may be from a newer gazeward, or be worth repairing
        kept = {_gaze_digest(each) for each in (*self.site(), *recordings)}
        return not kept.issuperset(map(_gaze_digest, earlier))

    def _finish_swap(self) -> None:
        """Also after an undo that was killed, whose copy may be all there is of a calibration."""
        with suppress(FileNotFoundError):
            if self._earlier_site.exists():
                self._swapping.unlink()
            else:
                self._swapping.replace(self._earlier_site)

    @contextmanager
    def _turn(self, wait_s: float = _WAIT_S) -> Iterator[None]:
        busy = "Another gazeward is changing the enrolments: try again when it has finished."
        with locked(self._enrolments / ".lock", busy, wait_s):
            # With the lock held, any half-written gaze is that of a writer who was killed.
            for folder in (self._enrolments, self._site.parent, self._prints.parent):
                for partial in folder.glob(".*.partial"):
                    partial.unlink()
            self._finish_swap()
            yield


@lru_cache(maxsize=256)  # the agent asks for each enrolment's before every event
def _path_in(folder: Path, name: str) -> Path:
    return folder / file_name(name)


def _stamp(path: Path) -> str:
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


def _gaze_digest(recording: SampleBlock) -> bytes:
    return hashlib.sha256(recording.gaze_deg.astype("<f4").tobytes()).digest()


def _encode_others(recordings: Sequence[SampleBlock]) -> bytes:
    return archive.encode(Enrolment(None, datetime.now(UTC), recordings))


def _erase(folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
