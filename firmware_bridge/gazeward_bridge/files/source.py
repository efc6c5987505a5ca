"""A file's content, plain or compressed, in bounded pieces and within the size limits."""

import errno
import gzip
import io
import json
import lzma
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Any

from gazeward_bridge.native import FileSession
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError

AnyPath = Path | zipfile.Path

MAX_BYTES = 8 << 30
MAX_LINE_BYTES = 1 << 20
MAX_EXPANSION = 200  # recordings shrink about tenfold
PIECE_BYTES = 1 << 18
_STRETCH_BYTES = 32 << 20
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}
_SIGNATURES = {b"\x1f\x8b": ".gz", b"\xfd7": ".xz"}


class Remarks:
    """What a reader left out of a file or changed in it, to be told to the user once."""

    def __init__(self) -> None:
        self._rows: Counter[tuple[str, str]] = Counter()
        self._examples: dict[str, str] = {}
        self._notes: dict[str, None] = {}

    def note(self, remark: str) -> None:
        self._notes[remark] = None

    def count(self, rows: int, why: str, example: str = "", done: str = "left out") -> None:
        """`why` continues "left out 3 row(s)"."""
        if rows:
            self._rows[done, why] += rows
            self._examples.setdefault(why, f", such as {example[:60]!r}" if example else "")

    def __iter__(self) -> Iterator[str]:
        for (done, why), rows in self._rows.items():
            yield f"{done} {rows} row(s) {why}{self._examples[why]}"
        yield from self._notes


@dataclass(frozen=True)
class InputFile:
    """What each format's reader is given."""

    path: AnyPath
    settings: BridgeSettings
    session: FileSession | None = None
    remarks: Remarks = field(default_factory=Remarks)

    def lines(self, size: int = PIECE_BYTES, bookmarks: list[int] | None = None) -> Iterator[bytes]:
        """Runs of whole lines as UTF-8, each ending in LF. An unended last line comes on its own.

        Reading starts at the last of `bookmarks`, and each later run's bookmark is appended.
        """
        with _opened(self.path) as (stream, check_limits):
            name = self.settings.files.encoding or json.detect_encoding(stream.peek(4))
            try:
                text = io.TextIOWrapper(stream, name, errors="replace")
            except LookupError:
                raise GazewardError(f"'{name}' is no encoding; correct [bridge.files]") from None
            if bookmarks:
                text.seek(bookmarks[-1])
            while piece := text.read(size):
                if len(rest := text.readline(MAX_LINE_BYTES)) == MAX_LINE_BYTES:
                    raise GazewardError("it has a line of over 1 MiB, so it is no gaze recording")
                check_limits(utf8 := (piece + rest).encode())
                end = utf8.rfind(b"\n") + 1
                yield from filter(None, [utf8[:end], utf8[end:]])
                if bookmarks:
                    bookmarks.append(text.tell())


def plain_name(path: AnyPath) -> PurePath:
    """The file's name in lower case, without a compression suffix."""
    name = PurePath(path.name.lower())
    return PurePath(name.stem) if name.suffix in _OPENERS else name


def first_bytes(path: AnyPath, count: int = 4096) -> bytes:
    with _opened(path) as (stream, _):
        return bytes(stream.read(count))


@contextmanager
def on_disk(path: AnyPath, *, copied: bool = False) -> Iterator[Path]:
    """The content as a plain file, for a library: the file itself, or else a private copy."""
    with _opened(path) as (stream, check_limits), ExitStack() as stack:
        if isinstance(stream, io.BufferedReader) and isinstance(path, Path) and not copied:
            yield path
            return
        try:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "recording.edf")
            with copy.open("wb") as file:
                while piece := stream.read(PIECE_BYTES):
                    check_limits(piece)
                    file.write(piece)
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            raise (no_room(str(error.strerror)) if full else error) from None
        yield copy


def no_room(cause: str) -> GazewardError:
    return GazewardError(
        f"it cannot be converted in {tempfile.gettempdir()} ({cause}); make room there, or "
        "name another folder in the environment variable TMPDIR"
    )


@contextmanager
def _opened(path: AnyPath) -> Iterator[tuple[Any, Callable[[bytes], None]]]:
    """The decompressed stream, and a check of the limits to call on each piece read."""
    try:
        if isinstance(path, Path) and path.exists() and not path.is_file():
            raise GazewardError("it is not a regular file; save the recording to one first")
        with path.open("rb") as raw, _opener(path, raw)(raw) as stream:
            yield stream, _SizeCheck(path, raw, stream).check
    except (EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise GazewardError(f"it cannot be decompressed ({error}); copy it again") from None
    except UnicodeError as error:
        raise GazewardError(f"{error}; correct the encoding under [bridge.files]") from None
    except OSError as error:
        raise GazewardError(f"it cannot be read ({error.strerror or 'not found'})") from None


def _opener(path: AnyPath, raw: Any) -> Any:
    """The content counts before the name, since browsers unpack a .gz without renaming it."""
    start = raw.peek(4096)
    is_text = b"\n" in start and b"\0" not in start
    suffix = _SIGNATURES.get(start[:2], "" if is_text else PurePath(path.name.lower()).suffix)
    return _OPENERS.get(suffix, nullcontext)


class _SizeCheck:
    """Refuses a file that is too large, or that expands as only a decompression bomb does.

    Expansion is judged in every 32 MiB, so that a large bomb is caught as soon as a small one.
    """

    def __init__(self, path: AnyPath, raw: IO[bytes], stream: IO[bytes]) -> None:
        if isinstance(path, zipfile.Path):
            member = path.root.getinfo(path.at)
            self._size, stored = member.file_size, member.compress_size
        else:
            self._size = stored = path.stat().st_size
        if not self._size:
            raise GazewardError("it is empty; export or copy it again")
        self._raw, self._stream, self._stored_share = raw, stream, stored / self._size
        self._raw_mark = self._mark = 0
        self.check(b"")

    def check(self, piece: bytes) -> None:
        raw_at, at = self._raw.tell(), self._stream.tell()
        if max(at, self._size) > MAX_BYTES:
            raise GazewardError(f"it holds over {MAX_BYTES >> 30} GiB; split the recording")
        if at - self._mark < _STRETCH_BYTES:
            return
        # An empty chair shrinks a thousandfold too, but each of its rows has its own time.
        lines = piece.split(b"\n")
        repeats = len(set(lines)) < max(len(lines) / 4, len(piece) / 4096)
        stored_bytes = self._stored_share * (raw_at - self._raw_mark)
        if repeats and at - self._mark > MAX_EXPANSION * stored_bytes:
            raise GazewardError(
                f"it repeats itself and expands to over {MAX_EXPANSION} times its size, which no "
                "recording does; if you trust it, decompress it first"
            )
        self._raw_mark, self._mark = raw_at, at
