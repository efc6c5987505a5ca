import pytest

from gazeward_bridge.recorder import write_csv
from gazeward_bridge.simulator import simulate_blocks


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """Twelve simulated people, each with two sessions."""
    folder = tmp_path_factory.mktemp("lab")
    for person in range(20, 32):
        (folder / f"p{person}").mkdir()
        for take in (0, 1):
            with (folder / f"p{person}" / f"{take}.csv").open("wb") as file:
                write_csv(simulate_blocks(person, 20, take=take, rate_hz=250.0), file)
    return folder
