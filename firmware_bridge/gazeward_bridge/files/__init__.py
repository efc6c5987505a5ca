"""Recordings on disk, in any of the formats that docs/recordings.md lists."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from gazeward_bridge.files import bids, tables
from gazeward_bridge.files.source import AnyPath, plain_name, read_lines
from gazeward_bridge.native import NativeFile, new_stream, on_half_milliseconds, to_block
from gazeward_bridge.settings import DEFAULTS, BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock, concatenate

MAX_SAMPLES_AT_ONCE = 60_000_000  # eight hours at 2000 Hz
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xls"}  # Data Viewer names its text reports .xls


def read_blocks(path: AnyPath, settings: BridgeSettings = DEFAULTS) -> Iterator[SampleBlock]:
    """A recording in degrees, as a new stream, in blocks of bounded size."""
    with opened(path, settings) as file:
        yield from blocks_of(file, settings)


def read_recording(path: AnyPath, settings: BridgeSettings = DEFAULTS) -> SampleBlock:
    """A whole recording in degrees."""
    blocks, samples = [], 0
    with opened(path, settings) as file:
        for block in blocks_of(file, settings):
            blocks.append(block)
            samples += len(block)
            if samples > MAX_SAMPLES_AT_ONCE:
                raise GazewardError(f"it has over {MAX_SAMPLES_AT_ONCE:,} samples; split it")
    return concatenate(blocks)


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
        inside = [file for file in visible if file.is_file() and _is_recording(file, settings)]
        if not inside:
            raise GazewardError(f"{path} holds no recordings (ASC, EDF, BIDS, CSV or TSV)")
        found += inside
    return list(dict.fromkeys(found))


@contextmanager
def opened(path: AnyPath, settings: BridgeSettings = DEFAULTS) -> Iterator[NativeFile]:
    """A recording in its own units. Whatever goes wrong with it inside the block names the file."""
    try:
        with _open(path, settings) as file:
            yield file
    except GazewardError as error:
        error.args = (f"{path}: {error}",)
        raise


def blocks_of(file: NativeFile, settings: BridgeSettings) -> Iterator[SampleBlock]:
    stream = new_stream(file.rate_hz, file.eyes, Source.REPLAY, file.filter_level)
    blocks = (to_block(chunk, stream, settings.files.missing) for chunk in file.chunks)
    return on_half_milliseconds(blocks) if file.rate_hz > 1000 else blocks


def _open(path: AnyPath, settings: BridgeSettings) -> AbstractContextManager[NativeFile]:
    # Imported here, so that reading a table does not load numba.
    suffix = plain_name(path).suffix
    if suffix == ".edf":
        from gazeward_bridge.files.edf import open_edf

        return open_edf(path, settings)
    if suffix == ".asc":
        from gazeward_bridge.files.asc import open_asc

        return nullcontext(open_asc(lambda: read_lines(path, settings.files.encoding), settings))
    if bids.eye_number(path) is not None:
        return nullcontext(bids.open_bids(path, settings))
    return nullcontext(tables.open_table(path, settings))


def _is_recording(path: Path, settings: BridgeSettings) -> bool:
    if (number := bids.eye_number(path)) is not None:
        return number == 1 or not bids.other_eye(path, 1).exists()
    if (suffix := plain_name(path).suffix) not in _TABLE_SUFFIXES:
        return suffix in {".asc", ".edf"}
    try:
        return tables.header_of(path, settings.files) is not None
    except GazewardError:
        return True  # a damaged recording must be reported when it is read, not passed over
