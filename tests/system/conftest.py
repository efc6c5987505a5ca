import itertools
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from support.workstation import Workstation


@pytest.fixture(scope="session")
def _stations():
    """Two take turns, so that one agent falls idle during the other's test."""
    with ExitStack() as cleanup:
        folders = [cleanup.enter_context(TemporaryDirectory(prefix="gw")) for _ in range(2)]
        yield itertools.cycle([Workstation(Path(folder), cleanup) for folder in folders])


@pytest.fixture
def station(_stations, monkeypatch):
    """A running agent that allows replays and expects ada, who is freshly enrolled.

    Starting one costs seconds, so tests share it. One that a test has killed is started again.
    """
    shared = next(_stations)
    monkeypatch.setenv("GAZEWARD_HOME", str(shared.folder))
    with shared.for_one_test():
        yield shared
