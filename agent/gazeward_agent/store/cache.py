"""A profile as a cache file. Not npz, which is too slow to open a thousand times over."""

import hashlib
import zlib
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

import gazeward_agent
from gazeward_agent.code_version import source_digest
from gazeward_protocol.home import write_private

Arrays: TypeAlias = dict[str, NDArray[Any]]
_Packed: TypeAlias = dict[str, tuple[str, tuple[int, ...], bytearray]]

MODELS_KEPT = 4  # for each person, so that comparing a few models does not compute them in turn

_DECODER = msgspec.msgpack.Decoder(_Packed)
# Taken on import: an agent that outlives an upgrade must not write under the new code's name.
_CODE = source_digest(gazeward_agent)


def file_name(fingerprint: str) -> str:
    """Of the profile that this code makes with a scorer of that fingerprint."""
    return f"{_CODE}-{hashlib.sha256(fingerprint.encode()).hexdigest()[:32]}"


def write(path: Path, profile: Arrays, key: str) -> None:
    """Add a profile to one person's folder, in place of other code's and of the oldest."""
    usable = sorted(path.parent.glob(f"{_CODE}-*"), key=lambda each: each.stat().st_mtime_ns)
    for stale in set(path.parent.iterdir()) - set(usable[1 - MODELS_KEPT :]):
        stale.unlink()
    body = msgspec.msgpack.encode(
        {name: (each.dtype.str, each.shape, each.tobytes()) for name, each in profile.items()}
    )
    write_private(path, _checksum(body, key) + body)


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
