"""The file that holds an enrolment or the colleagues; docs/research/formats.md has its layout."""

import io
import math
import stat
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import naming
from gazeward_protocol.samples import SampleBlock, StreamInfo

# Only an enrolment that is kept fresh has format 2, so that no reader of format 1 mistakes its
# later gaze for the original.
PLAIN_VERSION, FORMAT_VERSION = 1, 2
MAX_LATER, MAX_LATER_S = 6, 60.0  # how many recordings the agent may add to those, and how long
MIN_RATE_HZ, MAX_RATE_HZ = 20.0, 2500.0

_MANIFEST = "manifest.json"
_MAX_MANIFEST_BYTES = 1 << 20
_COMPRESSIONS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
# What zipfile, zlib, msgspec and numpy raise between them when bytes are wrong.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    OverflowError,
    RuntimeError,
    ValueError,
    msgspec.DecodeError,
)


class Limits(NamedTuple):
    recordings: int
    gaze_s: float
    file_bytes: int  # more than that much binocular gaze, uncompressed


PERSON, SITE = Limits(100, 3600.0, 1 << 28), Limits(120, 14_400.0, 1 << 30)


class DamagedEnrolmentError(GazewardError):
    """A stored file cannot be used: it is damaged, or from a newer gazeward."""


_Time: TypeAlias = Annotated[datetime, msgspec.Meta(tz=True)]


@dataclass(frozen=True, eq=False)
class Later:
    """Gaze that the agent has added."""

    seen: datetime
    recording: SampleBlock


@dataclass(frozen=True, eq=False)
class Enrolment:
    name: str | None  # None in a site calibration, which names nobody
    created: datetime
    original: Sequence[SampleBlock]  # what a person enrolled, with `--add` too
    extended: datetime | None = None  # the latest `--add`
    consented: datetime | None = None  # to keeping it fresh; None if it is not
    later: Sequence[Later] = ()  # oldest first

    @property
    def recordings(self) -> list[SampleBlock]:
        """All the gaze: what the profile is made of, and what must not be played back."""
        return [*self.original, *(each.recording for each in self.later)]


class _Format(msgspec.Struct, frozen=True):
    format_version: int


class Listed(msgspec.Struct, frozen=True):
    stream: StreamInfo
    samples: Annotated[int, msgspec.Meta(ge=1)]


class ListedLater(Listed, frozen=True):
    seen: _Time


class Description(_Format, frozen=True, omit_defaults=True):
    """A file's manifest."""

    name: str | None
    created: _Time
    recordings: list[Listed]
    extended: _Time | None = None
    consented: _Time | None = None
    later: list[ListedLater] = []

    @property
    def gaze_s(self) -> float:
        return sum(each.samples / each.stream.rate_hz for each in self.recordings)

    @property
    def newest(self) -> datetime:
        """When gaze last came in."""
        return max([self.extended or self.created, *(each.seen for each in self.later)])

    @property
    def limits(self) -> Limits:
        return SITE if self.name is None else PERSON

    @property
    def within_limits(self) -> bool:
        streams = [each.stream for each in (*self.recordings, *self.later)]
        return (
            0 < len(self.recordings) <= self.limits.recordings
            and all(MIN_RATE_HZ <= each.rate_hz <= MAX_RATE_HZ for each in streams)
            and self.gaze_s <= self.limits.gaze_s
            and len(self.later) <= (MAX_LATER if self.consented else 0)
            and all(each.samples <= MAX_LATER_S * each.stream.rate_hz for each in self.later)
        )


def encode(enrolment: Enrolment) -> bytes:
    manifest = Description(
        FORMAT_VERSION if enrolment.consented else PLAIN_VERSION,
        enrolment.name,
        enrolment.created,
        [Listed(each.stream, len(each)) for each in enrolment.original],
        enrolment.extended,
        enrolment.consented,
        [ListedLater(e.recording.stream, len(e.recording), e.seen) for e in enrolment.later],
    )
    if not manifest.within_limits or not all(enrolment.recordings):
        what, most = "An enrolment" if enrolment.name else "A calibration", manifest.limits
        raise GazewardError(
            f"{what} holds 1 to {most.recordings} recordings and at most "
            f"{most.gaze_s / 60:.0f} minutes of gaze: start afresh with fewer or shorter ones."
        )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
        for index, each in enumerate(enrolment.recordings):
            archive.writestr(f"{index}/time_ms", each.time_ms.astype("<f8").tobytes())
            archive.writestr(f"{index}/gaze_deg", each.gaze_deg.astype("<f4").tobytes())
            archive.writestr(f"{index}/breaks", each.breaks.astype("u1").tobytes())
    return content.getvalue()


def read(path: Path, remedy: str, limits: Limits = PERSON) -> Enrolment:
    """Read and check a whole file. `remedy` ends the message if it is damaged.

    An OSError is never damage: the file may be sound, and readable a moment later.
    """
    with _opened(path, remedy, limits) as (archive, manifest):
        original = [_recording(archive, *each) for each in enumerate(manifest.recordings)]
        later = [
            Later(each.seen, _recording(archive, index, each))
            for index, each in enumerate(manifest.later, len(original))
        ]
    return Enrolment(
        manifest.name, manifest.created, original, manifest.extended, manifest.consented, later
    )


def read_manifest(path: Path, remedy: str, limits: Limits = PERSON) -> Description:
    """What a file holds. Only if that fails is the whole file read, to find out what is wrong."""
    with (
        suppress(DamagedEnrolmentError, OSError),
        _opened(path, remedy, limits, whole=False) as found,
    ):
        return found[1]
    with _opened(path, remedy, limits) as found:
        return found[1]


@contextmanager
def _opened(
    path: Path, remedy: str, limits: Limits, *, whole: bool = True
) -> Iterator[tuple[zipfile.ZipFile, Description]]:
    try:
        with naming(path), zipfile.ZipFile(_content(path, limits, whole)) as archive:
            if any(each.compress_type not in _COMPRESSIONS for each in archive.infolist()):
                raise ValueError("it is packed in an unknown way")
            with archive.open(_MANIFEST) as member:
                text = member.read(_MAX_MANIFEST_BYTES)
            version = msgspec.json.decode(text, type=_Format).format_version
            if version > FORMAT_VERSION:
                raise DamagedEnrolmentError(
                    f"{path} has format {version}, and this gazeward reads up to "
                    f"{FORMAT_VERSION}: upgrade gazeward."
                )
            manifest = msgspec.json.decode(text, type=Description)
            if not manifest.within_limits:
                raise ValueError("it lists no gaze, or more than is allowed")
            yield archive, manifest
    except _DAMAGE as error:
        raise DamagedEnrolmentError(f"{path} cannot be read ({error}): {remedy}") from error


def _content(path: Path, limits: Limits, whole: bool) -> io.BytesIO | Path:
    """What zipfile is to open. Given a path, it confuses failed reads with damaged bytes."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode) or status.st_size > limits.file_bytes:
        raise ValueError("it is too large, or no ordinary file")
    return io.BytesIO(path.read_bytes()) if whole else path


def _recording(archive: zipfile.ZipFile, index: int, listed: Listed) -> SampleBlock:
    samples, eyes = listed.samples, len(listed.stream.eyes)
    time_ms = _array(archive, f"{index}/time_ms", "<f8", (samples,))
    if not np.isfinite(time_ms).all():
        raise ValueError("a sample has no time")
    return SampleBlock(
        listed.stream,
        time_ms.astype(np.float64),
        _array(archive, f"{index}/gaze_deg", "<f4", (samples, eyes, 2)).astype(np.float32),
        _array(archive, f"{index}/breaks", "u1", (samples,)).astype(np.bool_),
    )


def _array(archive: zipfile.ZipFile, name: str, dtype: str, shape: tuple[int, ...]) -> NDArray[Any]:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    with archive.open(name) as member:
        # One byte more reaches the checksum, and a member that unpacks to gigabytes stops there.
        return np.frombuffer(member.read(size + 1), dtype).reshape(shape)
