"""Saves streams as tables that `read_blocks` gives back unchanged."""

import gzip
import itertools
import logging
import lzma
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import naming, private_opener
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)

_WRITERS: dict[str, Any] = {".csv": None, ".csv.gz": gzip.open, ".csv.xz": lzma.open}


def record(blocks: Iterable[SampleBlock], path: Path, seconds: float | None = None) -> None:
    """Save each stream in its own file (NAME.csv, NAME-2.csv...), as it may be another person."""
    suffix = next((suffix for suffix in _WRITERS if path.name.endswith(suffix)), None)
    if suffix is None:
        raise GazewardError(f"{path}: end the name in .csv, .csv.gz or .csv.xz")
    if path.exists():
        raise GazewardError(f"{path} exists; choose another name")
    if not os.access(path.parent, os.W_OK):
        raise GazewardError(f"{path.parent} is not a folder that you can write to")
    stem = path.name.removesuffix(suffix)
    numbered = (path.with_name(f"{stem}-{number}{suffix}") for number in itertools.count(2))
    names = (name for name in itertools.chain([path], numbered) if not name.exists())
    for _, stream in itertools.groupby(_first(blocks, seconds), lambda block: block.stream):
        target = next(names)
        with naming(target), ExitStack() as stack:
            file = stack.enter_context(open(target, "xb", opener=private_opener))
            if compressed := _WRITERS[suffix]:
                file = stack.enter_context(compressed(file, "wb"))
            log.info("Recording to %s", target)
            write_csv(stream, file)


def write_csv(blocks: Iterable[SampleBlock], file: IO[bytes]) -> None:
    """One stream's blocks, each written as it comes, so that a crash loses little."""
    for number, block in enumerate(blocks):
        columns = _columns(block)
        rows = pa.BufferOutputStream()
        pyarrow.csv.write_csv(
            pa.table(columns), rows, pyarrow.csv.WriteOptions(include_header=False)
        )
        header = b"" if number else ",".join(columns).encode() + b"\n"
        file.write(header + rows.getvalue().to_pybytes())
        file.flush()


def _columns(block: SampleBlock) -> dict[str, Any]:
    stream = block.stream
    columns: dict[str, Any] = {"time_ms": block.time_ms}
    for (eye, name), (axis, letter) in itertools.product(enumerate(stream.eyes), enumerate("xy")):
        degrees = block.gaze_deg[:, eye, axis]
        side = "left" if name == "L" else "right"
        columns[f"{side}_{letter}_deg"] = pa.array(degrees, mask=np.isnan(degrees))
    columns["break"] = block.breaks.astype(np.uint8)
    columns["rate_hz"] = np.full(len(block), stream.rate_hz)
    if stream.filter_level is not None:
        columns["filter_level"] = np.full(len(block), stream.filter_level)
    return columns


def _first(blocks: Iterable[SampleBlock], seconds: float | None) -> Iterator[SampleBlock]:
    for block in blocks:
        if seconds is not None:
            room = max(1, round(seconds * block.stream.rate_hz))
            if room <= len(block):
                yield block[:room]
                return
            seconds -= len(block) / block.stream.rate_hz
        yield block
