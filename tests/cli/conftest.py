import pytest

from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate


@pytest.fixture(scope="session")
def gaze_file(tmp_path_factory):
    """A simulated person's recording as a file, written once."""
    folder = tmp_path_factory.mktemp("gaze")

    def make(person, take=0, seconds=60):
        path = folder / f"person{person}-take{take}-{seconds}s.csv"
        if not path.exists():
            record([simulate(person, seconds, take=take)], path)
        return path

    return make
