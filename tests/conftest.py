import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

import gazeward_agent  # noqa: F401 (turns ONNX Runtime's telemetry off before any test imports it)
from gazeward_agent.store import Store
from gazeward_protocol.home import Home
from gazeward_protocol.testing import FakeAgent
from support.gaze import gaze

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The first worker starts on what needs no kernel, while the second compiles them for both."""
    items.sort(key=lambda item: item.path.parent.name not in ("protocol", "bridge"))


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("GAZEWARD_DATA", default)).resolve()
    if not folder.is_dir():
        pytest.skip("needs real recordings: set GAZEWARD_DATA to their folder")
    return folder


@pytest.fixture(autouse=True)
def home(monkeypatch):
    """An empty GAZEWARD_HOME, with a path short enough for ipc sockets."""
    with tempfile.TemporaryDirectory(prefix="gw") as folder:
        monkeypatch.setenv("GAZEWARD_HOME", folder)
        monkeypatch.delenv("GAZEWARD_CONFIG", raising=False)
        yield Path(folder)


@pytest.fixture
def store(home):
    return Store(Home.at(home))


@pytest.fixture
def ada(store):
    """Simulated person 1, enrolled."""
    store.create("ada", [gaze(1, 60, take=0)])


@pytest.fixture
def agent(home):
    stand_in = FakeAgent(Home.locate())
    yield stand_in
    stand_in.stop()


@pytest.fixture
def gazeward():
    """Run a command in this process, which spares the imports; returns click's Result."""
    from click.testing import CliRunner

    from gazeward_cli.main import cli

    def run(*args, input=None):
        return CliRunner().invoke(cli, list(map(str, args)), input=input, catch_exceptions=False)

    return run


@pytest.fixture
def spawn(home):
    """Start a command as a real process, which is killed when the test ends."""
    started = []

    def start(*args, **options):
        command = [sys.executable, "-m", "gazeward_cli", *map(str, args)]
        started.append(subprocess.Popen(command, text=True, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
