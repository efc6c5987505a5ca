"""Recordings on disk, in any of the formats that docs/reference.md lists."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

from gazeward_bridge.files import bids, tables
from gazeward_bridge.files.asc import open_asc
from gazeward_bridge.files.edf import is_eeg, open_edf
from gazeward_bridge.files.remarks import Remarks
from gazeward_bridge.files.source import AnyPath, plain_name, read_lines
from gazeward_bridge.native import (
    FileSession,
    NativeFile,
    new_stream,
    on_half_milliseconds,
    to_block,
)
from gazeward_bridge.settings import DEFAULTS, BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock, concatenate

log = logging.getLogger(__name__)

MAX_SAMPLES_AT_ONCE = 60_000_000  # eight hours at 2000 Hz
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xls"}  # Data Viewer names its text reports .xls


def read_blocks(path: AnyPath | str, settings: BridgeSettings = DEFAULTS) -> Iterator[SampleBlock]:
    """A recording in degrees, as a new stream, in blocks of bounded size."""
    with opened(path, settings) as file:
        yield from blocks_of(file, settings)


def read_recording(
    path: AnyPath | str, settings: BridgeSettings = DEFAULTS, session: FileSession | None = None
) -> SampleBlock:
    """A whole recording in degrees. `session` picks one of those that `sessions_in` lists."""
    blocks, samples = [], 0
    with opened(path, settings, session=session) as file:
        for block in blocks_of(file, settings):
            blocks.append(block)
            samples += len(block)
            if samples > MAX_SAMPLES_AT_ONCE:
                raise GazewardError(f"it has over {MAX_SAMPLES_AT_ONCE:,} samples; split it")
    return concatenate(blocks)


def sessions_in(path: AnyPath, settings: BridgeSettings = DEFAULTS) -> list[FileSession]:
    """The recordings in a file that holds several, such as a study's Data Viewer report.

    The list is empty for a file with one recording, and for one that cannot be read.
    """
    with suppress(GazewardError):
        if plain_name(path).suffix in _TABLE_SUFFIXES:
            found = tables.sessions(path, settings.files)
            return found if len(found) > 1 else []
    return []


def recordings_in(paths: Iterable[Path], settings: BridgeSettings = DEFAULTS) -> list[Path]:
    """The given files, and the recordings at any depth in the given folders, each sorted."""
    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        visible = (
            file
            for file in sorted(path.rglob("*"))
            if not any(part.startswith(".") for part in file.relative_to(path).parts)
        )
        answers = {file: _is_recording(file, settings) for file in visible if _may_be_one(file)}
        inside = [file for file, answer in answers.items() if answer]
        if others := [file for file, answer in answers.items() if not answer]:
            log.info("Passed over %d file(s) without gaze, such as %s.", len(others), others[0])
        if not inside:
            raise GazewardError(f"{path} holds no recordings (ASC, EDF, BIDS, CSV or TSV)")
        found += inside
    return list(dict.fromkeys(found))


@contextmanager
def opened(
    path: AnyPath | str,
    settings: BridgeSettings = DEFAULTS,
    remarks: Remarks | None = None,
    session: FileSession | None = None,
) -> Iterator[NativeFile]:
    """A recording in its own units. Whatever goes wrong with it inside the block names the file.

    What the reader leaves out or assumes is logged, and also put in `remarks`.
    """
    path = Path(path) if isinstance(path, str) else path
    remarks = Remarks() if remarks is None else remarks
    name = f"{path}, session {session.label!r}" if session else path
    try:
        with _open(path, settings, remarks, session) as file:
            yield file
    except GazewardError as error:
        error.args = (f"{name}: {error}",)
        raise
    finally:
        for remark in remarks:
            log.warning("%s: %s.", name, remark)


def blocks_of(file: NativeFile, settings: BridgeSettings) -> Iterator[SampleBlock]:
    stream = new_stream(file.rate_hz, file.eyes, Source.REPLAY, file.filter_level)
    blocks = (to_block(chunk, stream, settings.files.missing) for chunk in file.chunks)
    return on_half_milliseconds(blocks) if file.rate_hz > 1000 else blocks


def _open(
    path: AnyPath, settings: BridgeSettings, remarks: Remarks, session: FileSession | None
) -> AbstractContextManager[NativeFile]:
    suffix = plain_name(path).suffix
    if suffix == ".edf":
        return open_edf(path, settings, remarks)
    if suffix == ".asc":
        lines = partial(read_lines, path, settings.files.encoding)
        return nullcontext(open_asc(lines, settings, remarks))
    if bids.is_eye_tracking(path):
        return nullcontext(bids.open_bids(path, settings, remarks))
    return nullcontext(tables.open_table(path, settings, remarks, session))


def _may_be_one(path: Path) -> bool:
    known = plain_name(path).suffix in {".asc", ".edf", *_TABLE_SUFFIXES}
    # A link to nothing, as DataLad leaves for a file that was not fetched, is a missing recording.
    is_file = path.is_file() or not path.exists()
    return known and is_file and not bids.is_read_with_first_eye(path)


def _is_recording(path: Path, settings: BridgeSettings) -> bool:
    suffix = plain_name(path).suffix
    try:
        if suffix not in _TABLE_SUFFIXES:
            return suffix == ".asc" or not is_eeg(path)
        return bids.is_eye_tracking(path) or tables.holds_gaze(path, settings.files)
    except GazewardError:
        return True  # a damaged recording must be reported when it is read, not passed over
