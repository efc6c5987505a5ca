"""A look at a table's first rows, before they are passed on."""

import itertools
from collections.abc import Iterator

import numpy as np

from gazeward_bridge.native import Chunk


def opening_of(chunks: Iterator[Chunk], rows: int) -> tuple[Chunk, Iterator[Chunk]]:
    """The first rows as one chunk, and all the chunks still. There must be at least one."""
    first = [next(chunks)]
    while sum(map(len, first)) < rows and (chunk := next(chunks, None)):
        first.append(chunk)
    return joined(first)[:rows], itertools.chain(first, chunks)


def joined(chunks: list[Chunk]) -> Chunk:
    return Chunk(
        np.concatenate([chunk.time_ms for chunk in chunks]),
        np.concatenate([chunk.gaze for chunk in chunks]),
        chunks[0].to_degrees,
        np.concatenate([chunk.breaks for chunk in chunks]),
    )
