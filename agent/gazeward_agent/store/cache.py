"""Cache files of what is derived from one person's enrolment, or from the site's colleagues."""

import hashlib
import zlib
from pathlib import Path
from types import ModuleType

import gazeward_agent
from gazeward_protocol.home import write_private

MODELS_KEPT = 4  # for each person, so that comparing a few models does not compute them in turn


def source_digest(*packages: ModuleType) -> str:
    """16 hex digits that change whenever the source of one of these packages does."""
    digest = hashlib.sha256()
    for folder in (Path(folder) for package in packages for folder in package.__path__):
        for source in sorted(folder.rglob("[!.]*.py")):  # an editor's lock file is no source
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


# Taken on import: an agent that outlives an upgrade must not write under the new code's name.
_CODE = source_digest(gazeward_agent)


def file_name(view: str) -> str:
    """The name of the cache file for this key, under this version of the code."""
    return f"{_CODE}-{hashlib.sha256(view.encode()).hexdigest()[:32]}"


def write(path: Path, body: bytes, key: str) -> None:
    """Adds a file to one person's folder, and erases the oldest and those of other versions."""
    usable = sorted(path.parent.glob(f"{_CODE}-*"), key=lambda each: each.stat().st_mtime_ns)
    for stale in set(path.parent.iterdir()) - set(usable[1 - MODELS_KEPT :]):
        stale.unlink()
    write_private(path, _checksum(body, key) + body)


def read(path: Path, key: str) -> bytes | None:
    """The body, or None if the file is missing, damaged, or was written under another key."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    body = content[len(key) + 4 :]
    return body if content.startswith(_checksum(body, key)) else None


def _checksum(body: bytes, key: str) -> bytes:
    return key.encode("ascii") + zlib.crc32(body).to_bytes(4)
