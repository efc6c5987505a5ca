"""Writing a model's folder, and refusing a wrong `--out` before the long work begins."""

import os
import shutil
import tempfile
from pathlib import Path

import msgspec

from gazeward_agent.model import MANIFEST, Model
from gazeward_protocol.errors import GazewardError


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


def save_model(model: Model, folder: Path) -> None:
    """Files are complete before any of them replaces an earlier model's."""
    manifest = msgspec.json.format(msgspec.json.encode(model.manifest), indent=1) + b"\n"
    contents = {**model.files, MANIFEST: manifest}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        for name, content in contents.items():
            Path(staging, name).write_bytes(content)
        for name in contents:
            shutil.move(Path(staging, name), folder / name)
