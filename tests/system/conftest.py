import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.workstation import Workstation


@pytest.fixture(scope="session")
def _shared():
    with tempfile.TemporaryDirectory(prefix="gw") as folder, ExitStack() as cleanup:
        yield Workstation(Path(folder), cleanup)


@pytest.fixture
def station(_shared, monkeypatch):
    """A running agent that allows replays and expects ada, who is freshly enrolled.

    Starting one costs seconds, so tests share it. One that a test has killed is started again.
    """
    monkeypatch.setenv("GAZEWARD_HOME", str(_shared.folder))
    with _shared.for_one_test():
        yield _shared
