"""One recording of a data set."""

import hashlib
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import NamedTuple, cast

from gazeward_bridge.files import read_recording
from gazeward_bridge.native import FileSession
from gazeward_bridge.settings import DEFAULTS, BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

_GUESSED_FOLDER = "model-labelled"
_GAZEBASE = re.compile(r"S_([1-9])(\d{3})_S([12])_([A-Z0-9]{3})\.csv(\.\w+)?")
_BIOEYE = re.compile(r"ID_(\d{3})_([123])\.txt(\.\w+)?")
_BIOEYE_FOLDER = re.compile(r"(RAN|TEX)_")
UNKNOWN_TASK = "any"


class Origin(NamedTuple):
    """What the name of a GazeBase or BioEye file says."""

    dataset: str
    person: str
    day: str
    session: str
    task: str


def origin_of(path: PurePath) -> Origin | None:
    """None for a file of neither data set. They share their people, and so their numbers."""
    if match := _GAZEBASE.fullmatch(path.name):
        day, number, session, task = match.group(1, 2, 3, 4)
        return Origin("gazebase", f"gazebase:{number}", day, session, task)
    if match := _BIOEYE.fullmatch(path.name):
        number, session = match.group(1, 2)
        folder = _BIOEYE_FOLDER.match(path.parent.name)
        task = folder[1] if folder else UNKNOWN_TASK
        return Origin(
            "bioeye", f"gazebase:{number}", "1y" if session == "3" else "1", session, task
        )
    return None


@dataclass(frozen=True, order=True, kw_only=True)
class Entry:
    """Where a recording lies, and whose it is. Entries sort by person, then by time."""

    dataset: str
    person: str
    day: str = "1"
    session: str = "1"
    task: str = UNKNOWN_TASK
    path: Path
    members: tuple[str, ...] = ()  # the way down through `path`, if that is a zip
    groups: tuple[tuple[str, str], ...] = ()  # such as ("gender", "f")
    site: str = ""  # in a study at several sites, each of which is a data set
    part: FileSession | None = None  # of a file that holds a whole study

    @property
    def name(self) -> str:
        inside = [self.part.label.lstrip("/")] if self.part else self.members
        return str(self.path.joinpath(*inside))

    @cached_property
    def origin(self) -> Origin | None:
        return origin_of(PurePath(self.name))

    @property
    def lab(self) -> str:
        """Data sets named "rome-dots" and "rome-video" are from one lab."""
        return self.dataset.partition("-")[0]

    @property
    def is_guessed(self) -> bool:
        """Whether a model said whose it is. Hard cases are then missing, so it only trains."""
        return _GUESSED_FOLDER in PurePath(self.name).parts[-3:-1]

    @property
    def identities(self) -> frozenset[str]:
        """Every id of this person: a manifest may have its own name for a GazeBase file's."""
        return frozenset([self.person, *([self.origin.person] if self.origin else [])])

    def load(self, settings: BridgeSettings = DEFAULTS) -> SampleBlock:
        with self._file() as file:
            return read_recording(file, settings, self.part)

    def digest(self) -> str:
        """The same for copies of a file, wherever they lie."""
        with self._file() as file, file.open("rb") as content:
            whole = hashlib.file_digest(cast("io.BufferedIOBase", content), "sha256").hexdigest()
        return whole + (self.part.label if self.part else "")

    @contextmanager
    def _file(self) -> Iterator[Path | zipfile.Path]:
        if not self.members:
            yield self.path
            return
        with opened_zip(self.path, self.members[:-1]) as archive:
            yield zipfile.Path(archive, self.members[-1])


@contextmanager
def opened_zip(path: Path, members: tuple[str, ...] = ()) -> Iterator[zipfile.ZipFile]:
    """The zip at `path`, or the one that `members` lead to inside it."""
    try:
        with zipfile.ZipFile(path) as archive:
            for member in members:
                # In memory, because every seek in a compressed member starts over.
                archive = zipfile.ZipFile(io.BytesIO(archive.read(member)))
            yield archive
    except (zipfile.BadZipFile, zlib.error) as error:
        raise GazewardError(
            f"{path.joinpath(*members)} is a damaged zip ({error}): download it again."
        ) from error


def same_recording(a: Entry, b: Entry) -> bool:
    """True for one file, and for a BioEye file and the GazeBase file that it was made from."""
    if a.origin and b.origin and a.origin.dataset != b.origin.dataset:
        return a.origin._replace(dataset="") == b.origin._replace(dataset="")
    return a.name == b.name


def plain_label(label: str) -> str:
    """The same for spellings that differ only in case, spaces or leading zeros."""
    return re.sub(r"(?<!\d)0+(?=\d)|\s", "", unicodedata.normalize("NFKC", label).casefold())
