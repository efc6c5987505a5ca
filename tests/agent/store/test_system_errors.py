"""A fault of the system is not damage, and names its file."""

import errno
import os
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gazeward_agent.store import Store
from gazeward_bridge.recorder import record
from gazeward_protocol.home import Home
from gazeward_trainer.report.files import _write_for_pyeer
from support.peers import block

resource = pytest.importorskip("resource")


@contextmanager
def none_left(limit):
    before = resource.getrlimit(limit)
    resource.setrlimit(limit, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(limit, before)


@pytest.fixture
def store(home):
    store = Store(Home.at(home))
    store.create("ada", [block()])
    store.calibrate([block()])
    return store


def test_too_many_open_files_is_no_damage(store):
    for read in (lambda: store.load("ada"), lambda: store.describe("ada"), store.site):
        with pytest.raises(OSError, match=r"open files.*\.gaze"), none_left(resource.RLIMIT_NOFILE):
            read()
        assert read()


def test_a_failed_read_hides_nobody_and_advises_no_removal(store, gazeward, monkeypatch):
    def read_bytes(path, real=Path.read_bytes):
        if path.name == "user-ada.gaze":
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return real(path)

    store.create("bob", [block()])
    monkeypatch.setattr(Path, "read_bytes", read_bytes)
    ada, bob = gazeward("users", "list").stdout.splitlines()
    assert (os.strerror(errno.EIO) in ada, "user-ada.gaze" in ada) == (True, True)
    assert ("remove" in ada, "1 recording" in bob) == (False, True)


def test_a_full_disk_names_the_file_and_loses_nothing(store, gazeward, tmp_path):
    for file, write in {
        "user-ada.gaze": lambda: store.create("ada", [block(30)], replace=True),
        "earlier.gaze": lambda: store.calibrate([block()]),
        "saved.csv": lambda: record([block()], tmp_path / "saved.csv"),
    }.items():
        with pytest.raises(OSError) as caught, none_left(resource.RLIMIT_FSIZE):
            write()
        assert Path(caught.value.filename).name == file
    with none_left(resource.RLIMIT_FSIZE):
        result = gazeward("users", "export", "ada", tmp_path / "copy.gaze")
    assert (result.exit_code, "copy.gaze" in result.stderr) == (2, True)
    assert len(store.load("ada").recordings[0]) == 20


def test_a_full_disk_names_a_file_of_scores(tmp_path):
    paths = [tmp_path / f"{kind}.txt" for kind in ("genuine", "impostor", "all", "mates")]
    table = SimpleNamespace(people=["a", "b"], values=np.eye(2), mates=[0, 1])
    with pytest.raises(OSError, match=r"genuine\.txt"), none_left(resource.RLIMIT_FSIZE):
        _write_for_pyeer(table, -1.0, paths)
