"""A file's content, plain or compressed, in bounded pieces and within the size limits."""

import gzip
import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path, PurePath
from typing import IO, Any

from gazeward_protocol.errors import GazewardError

AnyPath = Path | zipfile.Path

MAX_BYTES = 8 << 30
MAX_LINE_BYTES = 1 << 20
MAX_EXPANSION = 200  # recordings shrink about tenfold
PIECE_BYTES = 1 << 19
_STRETCH_BYTES = 32 << 20
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}


def plain_name(path: AnyPath) -> PurePath:
    """The file's name in lower case, without a compression suffix."""
    name = PurePath(path.name.lower())
    return PurePath(name.stem) if name.suffix in _OPENERS else name


def read_bytes(path: AnyPath) -> Iterator[bytes]:
    with _opened(path) as (stream, check_limits):
        while piece := stream.read(PIECE_BYTES):
            check_limits(piece)
            yield piece


def read_lines(
    path: AnyPath,
    encoding: str | None,
    size: int = PIECE_BYTES,
    bookmarks: list[int] | None = None,
) -> Iterator[bytes]:
    """Runs of whole lines as UTF-8, each ending in LF. An unended last line comes on its own.

    Reading starts at the last of `bookmarks`, and each later run's bookmark is appended.
    """
    with _opened(path) as (stream, check_limits):
        try:
            encoding = encoding or json.detect_encoding(stream.peek(4))
            text = io.TextIOWrapper(stream, encoding, errors="replace")
        except LookupError:
            raise GazewardError(f"'{encoding}' is no encoding; correct [bridge.files]") from None
        if bookmarks:
            text.seek(bookmarks[-1])
        while piece := text.read(size):
            if len(rest := text.readline(MAX_LINE_BYTES)) == MAX_LINE_BYTES:
                raise GazewardError("it has a line of over 1 MiB, so it is not a gaze recording")
            check_limits(utf8 := (piece + rest).encode())
            lines, newline, last = utf8.rpartition(b"\n")
            yield from filter(None, [lines + newline, last])
            if bookmarks:
                bookmarks.append(text.tell())


@contextmanager
def _opened(path: AnyPath) -> Iterator[tuple[io.BufferedReader, Callable[[bytes], None]]]:
    """The decompressed stream, and a check of the limits to call on each piece read."""
    opener = _OPENERS.get(PurePath(path.name.lower()).suffix, nullcontext)
    try:
        if isinstance(path, Path) and path.exists() and not path.is_file():
            raise GazewardError("it is not a regular file; save the recording to one first")
        with path.open("rb") as raw, opener(raw) as stream:
            yield stream, _Limits(path, raw, stream).check
    except (EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise GazewardError(f"it cannot be decompressed ({error}); copy it again") from None
    except UnicodeError as error:
        raise GazewardError(f"{error}; correct the encoding under [bridge.files]") from None
    except OSError as error:
        raise GazewardError(f"it cannot be read ({error.strerror or 'not found'})") from None


class _Limits:
    """Expansion is judged stretch by stretch, so that a large bomb is caught as soon as a small."""

    def __init__(self, path: AnyPath, raw: IO[bytes], stream: IO[bytes]) -> None:
        if isinstance(path, zipfile.Path):
            member = path.root.getinfo(path.at)
            size, stored = member.file_size, member.compress_size
        else:
            size = stored = path.stat().st_size
        if not size:
            raise GazewardError("it is empty; export or copy it again")
        _check_size(size)
        self._raw, self._stream, self._stored_share = raw, stream, stored / size
        self._raw_mark = self._mark = 0

    def check(self, piece: bytes) -> None:
        raw_at, at = self._raw.tell(), self._stream.tell()
        _check_size(at)
        if at - self._mark < _STRETCH_BYTES:
            return
        stored_bytes = self._stored_share * (raw_at - self._raw_mark)
        if at - self._mark > MAX_EXPANSION * stored_bytes and _repeats(piece):
            raise GazewardError(
                f"it repeats itself and expands to over {MAX_EXPANSION} times its size, which no "
                "recording does; if you trust it, decompress it first"
            )
        self._raw_mark, self._mark = raw_at, at


def _repeats(piece: bytes) -> bool:
    """An empty chair shrinks a thousandfold under xz too, but each of its rows has its own time."""
    lines = piece.split(b"\n")
    return len(set(lines)) < max(len(lines) / 4, len(piece) / 4096)


def _check_size(content_bytes: int) -> None:
    if content_bytes > MAX_BYTES:
        raise GazewardError(f"it holds over {MAX_BYTES >> 30} GiB; split the recording")
