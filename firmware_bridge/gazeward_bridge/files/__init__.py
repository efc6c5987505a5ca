"""Recordings on disk, in any of the formats that docs/reference.md lists."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gazeward_bridge.files import asc, bids, edf, iohub, repairs, tables, xdf
from gazeward_bridge.files.source import AnyPath, InputFile, Remarks, first_bytes, plain_name
from gazeward_bridge.native import FileSession, NativeFile, new_stream, to_block
from gazeward_bridge.settings import DEFAULTS, BridgeSettings
from gazeward_protocol.errors import GazewardError, MissingExtraError
from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock, concatenate

log = logging.getLogger(__name__)

MAX_SAMPLES_AT_ONCE = 60_000_000  # eight hours at 2000 Hz


class _Reader(NamedTuple):
    open: Callable[[InputFile], NativeFile]
    holds_gaze: Callable[[InputFile], bool] = lambda _: True
    sessions: Callable[[InputFile], list[FileSession]] = lambda _: []


_TABLE = _Reader(tables.open_table, tables.holds_gaze, tables.sessions_of)
_ASC, _EDF = _Reader(asc.open_asc), _Reader(edf.open_edf, edf.holds_gaze)
_XDF = _Reader(xdf.open_xdf, xdf.holds_gaze)
_IOHUB = _Reader(iohub.open_iohub, iohub.holds_gaze, iohub.sessions_of)
_BY_SIGNATURE = {edf.SIGNATURE: _EDF, b"XDF:": _XDF, b"\x89HDF": _IOHUB}
_BY_SUFFIX = {".asc": _ASC, ".edf": _EDF, ".xdf": _XDF, ".xdfz": _XDF, ".hdf5": _IOHUB}
_BY_SUFFIX |= {".h5": _IOHUB} | dict.fromkeys([".csv", ".tsv", ".txt", ".xls"], _TABLE)


def read_blocks(path: AnyPath | str, settings: BridgeSettings = DEFAULTS) -> Iterator[SampleBlock]:
    """A recording in degrees, as a new stream, in blocks of bounded size."""
    with opened(path, settings) as (file, remarks):
        yield from blocks_of(file, settings, remarks)


def read_recording(
    path: AnyPath | str, settings: BridgeSettings = DEFAULTS, session: FileSession | None = None
) -> SampleBlock:
    """A whole recording in degrees. `session` picks one of those that `sessions_in` lists."""
    blocks, samples = [], 0
    with opened(path, settings, session) as (file, remarks):
        for block in blocks_of(file, settings, remarks):
            blocks.append(block)
            samples += len(block)
            if samples > MAX_SAMPLES_AT_ONCE:
                raise GazewardError(f"it has over {MAX_SAMPLES_AT_ONCE:,} samples; split it")
    return concatenate(blocks)


def sessions_in(path: AnyPath, settings: BridgeSettings = DEFAULTS) -> list[FileSession]:
    """The recordings in a file that holds several, such as a study's Data Viewer report.

    The list is empty for a file with one recording, and for one that cannot be read.
    """
    file, found = InputFile(path, settings), []
    with suppress(GazewardError):
        found = _reader(file).sessions(file)
    return found if len(found) > 1 else []


def recordings_in(paths: Iterable[Path], settings: BridgeSettings = DEFAULTS) -> list[Path]:
    """The given files, and the recordings at any depth in the given folders, each sorted."""
    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        files = [file for file in sorted(path.rglob("*")) if _may_be_one(file, path)]
        inside = [file for file in files if _is_recording(InputFile(file, settings))]
        # To say that the audit's own tables were passed over would suggest that they do not count.
        own = {file for file in files if file.name in ("audit-checked.csv", "findings.csv")}
        if others := sorted(set(files) - set(inside) - own):
            log.info("Passed over %d file(s) without gaze, such as %s.", len(others), others[0])
        if not inside:
            kinds = "ASC, EDF, BIDS, XDF, ioHub, CSV or TSV"
            raise GazewardError(f"{path} holds no recordings ({kinds})")
        found += inside
    return list(dict.fromkeys(found))


@contextmanager
def opened(
    path: AnyPath | str, settings: BridgeSettings = DEFAULTS, session: FileSession | None = None
) -> Iterator[tuple[NativeFile, Remarks]]:
    """A recording in its own units, and the reader's remarks on it, which are logged at the end.

    An error that is raised inside the block gets the file's name.
    """
    file = InputFile(Path(path) if isinstance(path, str) else path, settings, session)
    name = f"{path}, session {session.label!r}" if session else path
    try:
        yield _reader(file).open(file), file.remarks
    except GazewardError as error:
        error.args = (f"{name}: {error}",)
        raise
    finally:
        for remark in file.remarks:
            log.warning("%s: %s.", name, remark)


def blocks_of(
    file: NativeFile, settings: BridgeSettings, remarks: Remarks
) -> Iterator[SampleBlock]:
    stream = new_stream(file.rate_hz, file.eyes, Source.REPLAY, file.filter_level)
    chunks = repairs.on_half_milliseconds(file.chunks) if file.rate_hz > 1000 else file.chunks
    if not file.as_streamed:
        chunks = repairs.with_absent_rows(chunks, file.rate_hz, settings.files, remarks)
    return (to_block(chunk, stream, settings.files.missing) for chunk in chunks)


def _reader(file: InputFile) -> _Reader:
    """The content says what a file is. The suffix counts only where the content leaves it open."""
    start, named = first_bytes(file.path), _BY_SUFFIX.get(plain_name(file.path).suffix, _TABLE)
    for signature, reader in _BY_SIGNATURE.items():
        if start.startswith(signature):
            return reader
    if bids.is_eye_tracking(file):
        return _Reader(bids.open_bids)
    if asc.is_asc(start):
        return _TABLE if named is _TABLE and tables.holds_gaze(file) else _ASC
    return _TABLE if named is _ASC and tables.holds_gaze(file) else named


def _may_be_one(path: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
    if hidden or plain_name(path).suffix not in _BY_SUFFIX or bids.is_read_with_first_eye(path):
        return False
    # A link to nothing, as DataLad leaves for a file that was not fetched, is a missing recording.
    return path.is_file() or not path.exists()


def _is_recording(file: InputFile) -> bool:
    try:
        is_table = _BY_SUFFIX[plain_name(file.path).suffix] is _TABLE and tables.holds_gaze(file)
        return is_table or _reader(file).holds_gaze(file)  # so that most files are opened once
    except MissingExtraError as error:  # most HDF5 and XDF files hold no gaze
        log.warning("%s may hold gaze, and was passed over. %s", file.path, error)
        return False
    except GazewardError:
        return True  # a damaged recording must be reported when it is read, not passed over
