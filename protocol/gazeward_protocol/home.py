"""Where gazeward keeps things, and how it keeps them from the computer's other users."""

from __future__ import annotations

import hashlib
import os
import secrets
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import platformdirs

from gazeward_protocol.errors import GazewardError

# A socket's path holds 103 bytes on macOS and 107 on Linux; this leaves room for its name.
_MAX_SOCKET_FOLDER_BYTES = 90


class BusyError(GazewardError):
    """Another process holds a lock."""


@dataclass(frozen=True)
class Home:
    """One user's folders. Asking for a folder makes it, and makes it private."""

    config_root: Path
    data_root: Path
    cache_root: Path
    runtime_root: Path

    @classmethod
    def at(cls, folder: Path) -> Home:
        """Everything under one folder."""
        root = folder.expanduser().resolve()
        return cls(root, root, root, root)

    @classmethod
    def locate(cls) -> Home:
        """GAZEWARD_HOME if that is set, and otherwise the platform's usual folders."""
        if folder := os.environ.get("GAZEWARD_HOME"):
            return cls.at(Path(folder))
        usual = platformdirs.PlatformDirs("gazeward", appauthor=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # cron sets no XDG_RUNTIME_DIR, and the default will do
            runtime = usual.user_runtime_path
        return cls(usual.user_config_path, usual.user_data_path, usual.user_cache_path, runtime)

    @property
    def config_file(self) -> Path:
        return self.config_root / "config.toml"

    @property
    def enrolments(self) -> Path:
        return private_folder(self.data_root / "enrolments")

    @property
    def site(self) -> Path:
        return private_folder(self.data_root / "site")

    @property
    def keys(self) -> Path:
        return private_folder(self.data_root / "keys")

    @property
    def logs(self) -> Path:
        return private_folder(self.data_root / "logs")

    @property
    def tries(self) -> Path:
        return private_folder(self.data_root / "tries")

    @property
    def seat(self) -> Path:
        return private_folder(self.data_root / "seat")

    @property
    def prints(self) -> Path:
        return private_folder(self.data_root / "prints")

    @property
    def cache(self) -> Path:
        return private_folder(self.cache_root / "cache")

    @property
    def sockets(self) -> Path:
        folder = self.runtime_root / "sockets"
        if sys.platform != "win32" and len(bytes(folder)) > _MAX_SOCKET_FOLDER_BYTES:
            # Not TMPDIR, on which two processes with the same home may disagree.
            digest = hashlib.sha256(bytes(folder)).hexdigest()[:16]
            folder = Path(f"/tmp/gazeward-{os.getuid()}-{digest}")
        return private_folder(folder)


def private_folder(folder: Path) -> Path:
    """Make sure that `folder` exists, is this user's, and is closed to everyone else."""
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)
    if sys.platform != "win32":  # where a profile's folders are private by inheritance
        status = folder.stat()
        if {status.st_uid, folder.lstat().st_uid} != {os.getuid()}:
            raise GazewardError(
                f"{folder} belongs to another user: run gazeward as that user, "
                "or set GAZEWARD_HOME to a folder of your own."
            )
        if status.st_mode & 0o077:
            folder.chmod(0o700)
    return folder


def write_private(path: Path, content: bytes) -> None:
    """Replace `path` with a file of mode 0600, wholly or not at all."""
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file of mode 0600, which takes the place of `path` if the block ends well.

    Where the system allows, it has no name until it is whole. Elsewhere, a writer that is killed
    leaves a file named `.NAME.*.partial` beside `path`.
    """
    # Not by tempfile, which on Windows tries two billion names in a folder that is read-only.
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    with naming(path):
        unnamed = _open_unnamed(path.parent)
        try:
            with unnamed or open(partial, "xb", opener=private_opener) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
                if unnamed:
                    _give_name(unnamed, partial)
            partial.replace(path)
        finally:
            with suppress(FileNotFoundError, NotADirectoryError):
                partial.unlink()


def _open_unnamed(folder: Path) -> BinaryIO | None:
    if sys.platform == "linux":
        with suppress(OSError):  # not every file system can
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600), "w+b")
    return None


def _give_name(unnamed: BinaryIO, path: Path) -> None:
    try:
        # Without some `src_dir_fd`, which is not used, Python would link the link itself.
        os.link(f"/proc/self/fd/{unnamed.fileno()}", path, src_dir_fd=unnamed.fileno())
    except OSError:  # a sandbox may forbid links
        with open(path, "xb", opener=private_opener) as file:
            unnamed.seek(0)
            file.writelines(unnamed)
            file.flush()
            os.fsync(file.fileno())


def private_opener(path: str, flags: int) -> int:
    """An `opener` for `open`, which gives a new file the mode 0600."""
    return os.open(path, flags, 0o600)


def require_writable(folder: Path) -> None:
    """Raise OSError unless a file can be made there. On Windows, only trying tells."""
    probe = folder / f".{secrets.token_hex(4)}.probe"
    with naming(folder):
        probe.touch(0o600, exist_ok=False)
        probe.unlink()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Blame the system's errors on `path`. A failed read or write names no file by itself."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error


@contextmanager
def locked(path: Path, busy: str, wait_s: float = 0.0) -> Iterator[None]:
    """Hold the lock file at `path`, or raise BusyError(busy). A dead holder's lock is free."""
    import filelock  # slow to import, and subscribers never need it

    lock = filelock.FileLock(path, mode=0o600, thread_local=False)
    try:
        lock.acquire(timeout=wait_s)
    except filelock.Timeout:
        raise BusyError(busy) from None
    try:
        yield
    finally:
        lock.release()
