"""Writing a model's folder, and refusing a wrong `--out` before the long work begins."""

import os
import tempfile
from pathlib import Path

import msgspec

from gazeward_agent.model import MANIFEST, Manifest, Model
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import write_private


def check_writable(folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise GazewardError(f"Cannot write in {nearest}: give --out a folder of your own.")


def check_model_folder(folder: Path) -> None:
    """An earlier model may be replaced, and nothing else may."""
    check_writable(folder)
    manifest = folder / MANIFEST
    is_model = manifest.is_file() and b'"fitted_on"' in manifest.read_bytes()
    if not is_model and folder.exists() and any(folder.iterdir()):
        raise GazewardError(f"{folder} holds something other than a model: pick another --out.")


def save_model(model: Model, folder: Path | str) -> None:
    """Private, since it names the participants. Files are complete before any replaces another."""
    check_model_folder(folder := Path(folder))
    manifest = msgspec.json.format(msgspec.json.encode(model.manifest), indent=1) + b"\n"
    contents = {**model.files, MANIFEST: manifest}
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    outdated = _files_in(folder) - contents.keys()
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        for name, content in contents.items():
            write_private(Path(staging, name), content)
        for name in contents:
            Path(staging, name).replace(folder / name)
    for name in outdated:
        (folder / name).unlink(missing_ok=True)


def _files_in(folder: Path) -> set[str]:
    """An earlier model's, which may hold what was learnt from other people."""
    try:
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except (FileNotFoundError, msgspec.DecodeError):
        return set()
    return {Path(name).name for name in manifest.sha256}
