"""A file's content, plain or compressed, in bounded pieces and within the size limits."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, cast

from gazeward_protocol.errors import GazewardError

AnyPath = Path | zipfile.Path

MAX_BYTES = 8 << 30
MAX_LINE_BYTES = 1 << 20
MAX_EXPANSION = 200  # recordings shrink about tenfold
PIECE_BYTES = 1 << 19
_FREE_BYTES = 8 << 20  # up to here any expansion is harmless
_OPENERS = {".gz": gzip.open, ".xz": lzma.open}


def plain_name(path: AnyPath) -> PurePath:
    """The file's name in lower case, without a compression suffix."""
    name = PurePath(path.name.lower())
    return PurePath(name.stem) if name.suffix in _OPENERS else name


def read_bytes(path: AnyPath) -> Iterator[bytes]:
    with _opened(path) as stream:
        while piece := stream.read(PIECE_BYTES):
            _check_size(path, stream.tell())
            yield piece


def read_lines(path: AnyPath, encoding: str, size: int = PIECE_BYTES) -> Iterator[bytes]:
    """Runs of whole lines as UTF-8, each ending in LF. An unended last line comes on its own."""
    with _opened(path) as stream:
        try:
            text = io.TextIOWrapper(stream, encoding, errors="replace")
        except LookupError:
            raise GazewardError(f"'{encoding}' is no encoding; correct [bridge.files]") from None
        rest = b""
        while piece := text.read(size):
            _check_size(path, stream.tell())
            lines, newline, rest = (rest + piece.encode()).rpartition(b"\n")
            if len(rest) > MAX_LINE_BYTES:
                raise GazewardError("it has a line of over 1 MiB, so it is not a gaze recording")
            if newline:
                yield lines + newline
        if rest:
            yield rest


@contextmanager
def _opened(path: AnyPath) -> Iterator[IO[bytes]]:
    opener = _OPENERS.get(PurePath(path.name.lower()).suffix)
    try:
        if isinstance(path, Path) and path.exists() and not path.is_file():
            raise GazewardError("it is not a regular file; save the recording to one first")
        with path.open("rb") as raw:
            _check_size(path, _stored_bytes(path))
            if opener is None:
                yield raw
            else:
                with opener(raw) as stream:
                    yield cast(IO[bytes], stream)
    except (EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise GazewardError(f"it cannot be decompressed ({error}); copy it again") from None
    except UnicodeError as error:
        raise GazewardError(f"{error}; correct the encoding under [bridge.files]") from None
    except OSError as error:
        raise GazewardError(f"it cannot be read ({error.strerror or 'not found'})") from None


def _stored_bytes(path: AnyPath) -> int:
    if isinstance(path, zipfile.Path):
        return path.root.getinfo(path.at).compress_size
    return path.stat().st_size


def _check_size(path: AnyPath, content_bytes: int) -> None:
    if content_bytes > MAX_BYTES:
        raise GazewardError(f"it holds over {MAX_BYTES >> 30} GiB; split the recording")
    if content_bytes > _FREE_BYTES and content_bytes > MAX_EXPANSION * _stored_bytes(path):
        raise GazewardError(
            f"it expands to over {MAX_EXPANSION} times its size, which no recording does; "
            "if you trust it, decompress it first"
        )
