"""A profile as a cache file. Not npz, which is too slow to open a thousand times over."""

import zlib
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

Arrays: TypeAlias = dict[str, NDArray[Any]]
_Packed: TypeAlias = dict[str, tuple[str, tuple[int, ...], bytearray]]

_DECODER = msgspec.msgpack.Decoder(_Packed)


def encode(profile: Arrays, key: str) -> bytes:
    body = msgspec.msgpack.encode(
        {name: (each.dtype.str, each.shape, each.tobytes()) for name, each in profile.items()}
    )
    return _checksum(body, key) + body


def read(path: Path, key: str) -> Arrays | None:
    """The profile, or None if the file is missing, damaged, or was written under another key."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    body = memoryview(content)[len(key) + 4 :]
    if not content.startswith(_checksum(body, key)):
        return None
    return {
        name: np.frombuffer(values, dtype).reshape(shape)
        for name, (dtype, shape, values) in _DECODER.decode(body).items()
    }


def _checksum(body: bytes | memoryview, key: str) -> bytes:
    return key.encode("ascii") + zlib.crc32(body).to_bytes(4)
