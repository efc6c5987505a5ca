"""Recordings on disk, in any of the formats that docs/recordings.md lists."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gazeward_bridge.files import tables
from gazeward_bridge.files.source import AnyPath, plain_name
from gazeward_bridge.native import NativeFile, new_stream, on_half_milliseconds, to_block
from gazeward_bridge.settings import DEFAULTS, BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock, concatenate

log = logging.getLogger(__name__)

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
        yield _open(path, settings)
    except GazewardError as error:
        error.args = (f"{path}: {error}",)
        raise


def blocks_of(file: NativeFile, settings: BridgeSettings) -> Iterator[SampleBlock]:
    stream = new_stream(file.rate_hz, file.eyes, Source.REPLAY, file.filter_level)
    blocks = (to_block(chunk, stream, settings.files.missing) for chunk in file.chunks)
    return on_half_milliseconds(blocks) if file.rate_hz > 1000 else blocks


def _open(path: AnyPath, settings: BridgeSettings) -> NativeFile:
    return tables.open_table(path, settings)


def _is_recording(path: Path, settings: BridgeSettings) -> bool:
    if plain_name(path).suffix not in _TABLE_SUFFIXES:
        return False
    try:
        return tables.header_of(path, settings.files) is not None
    except GazewardError:
        return True  # a damaged recording must be reported when it is read, not passed over
