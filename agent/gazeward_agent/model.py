"""Reads and checks a model, which is a folder of JSON and ONNX files under a manifest."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from gazeward_agent.migrations import migrated
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import naming

FORMAT_VERSION = 4
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parent / "shipped_model"

_Part = TypeVar("_Part")


class ModelError(GazewardError):
    """A model is missing, damaged, too new, or lacks what was asked of it."""


class Fitted(NamedTuple):
    """What one fit adds to a model: values for the manifest, and files."""

    parts: dict[str, object]
    files: dict[str, bytes]


class _Versioned(msgspec.Struct, frozen=True):
    format_version: int


class Manifest(_Versioned, frozen=True):
    fitted_on: list[str]  # people, so that no evaluation tests on them
    parts: dict[str, Any]  # each matcher's settings and fitted values, under its own key
    sha256: dict[str, str]


@dataclass(frozen=True, eq=False)
class Model:
    manifest: Manifest
    files: Mapping[str, bytes]

    @classmethod
    def of(
        cls, parts: Mapping[str, object], files: Mapping[str, bytes], fitted_on: Iterable[str]
    ) -> "Model":
        """Assemble a model from freshly fitted parts."""
        sha256 = {name: _sha256(content) for name, content in sorted(files.items())}
        manifest = Manifest(
            FORMAT_VERSION, sorted(set(fitted_on)), msgspec.to_builtins(dict(parts)), sha256
        )
        return cls(manifest, dict(files))

    @property
    def fingerprint(self) -> str:
        """Changes whenever anything in the model does."""
        return _sha256(msgspec.json.encode(self.manifest))

    def file(self, name: str) -> bytes:
        if name not in self.files:
            raise ModelError(f"This model has no {name}: restore it or train it again.")
        return self.files[name]

    def part(self, name: str, shape: type[_Part]) -> _Part:
        if name not in self.manifest.parts:
            raise ModelError(f"This model has no '{name}' part: pick another --matcher or --model.")
        try:
            return msgspec.convert(self.manifest.parts[name], shape)
        except msgspec.ValidationError as error:
            raise ModelError(
                f"The model's '{name}' part is damaged ({error}): restore it or train it again."
            ) from error


def load_model(folder: Path | str | None = None) -> Model:
    """Read and check the model in `folder`, by default the shipped one."""
    folder = Path(folder or SHIPPED)
    try:
        text = _read(folder / MANIFEST)
        version = msgspec.json.decode(text, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise ModelError(f"The model in {folder} has format {version}: upgrade gazeward.")
        manifest = msgspec.json.decode(text, type=Manifest)
        files = {name: _read(folder / Path(name).name) for name in manifest.sha256}
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, msgspec.DecodeError) as error:
        raise ModelError(
            f"Cannot read a model in {folder} ({error}): give a folder made by `gazeward train`."
        ) from error
    for name, content in files.items():
        if _sha256(content) != manifest.sha256[name]:
            raise ModelError(f"{folder / name} fails its checksum: restore it or train it again.")
    if version == FORMAT_VERSION:
        return Model(manifest, files)
    try:
        return Model.of(migrated(version, manifest.parts, files), files, manifest.fitted_on)
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise ModelError(
            f"The model in {folder} is damaged ({error!r}): restore it or train it again."
        ) from error


def _read(file: Path) -> bytes:
    with naming(file):
        return file.read_bytes()


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
