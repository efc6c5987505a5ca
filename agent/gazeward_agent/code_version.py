"""A digest of the source, for caches. Unlike the release's number, it changes with any edit."""

import hashlib
from pathlib import Path
from types import ModuleType


def source_digest(*packages: ModuleType) -> str:
    """16 hex digits that change whenever the source of one of these packages does."""
    digest = hashlib.sha256()
    for folder in (Path(folder) for package in packages for folder in package.__path__):
        for source in sorted(folder.rglob("[!.]*.py")):  # an editor's lock file is no source
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
