from pathlib import Path

import pytest

from gazeward_agent.signal.trace import trace_of
from gazeward_bridge.simulator import simulate
from gazeward_trainer.datasets import Entry


@pytest.fixture(scope="session")
def simulated_rows():
    """Two takes of six simulated people, through an extractor: what a fit takes."""
    traces = {
        Entry(dataset="simulated", person=str(person), session=str(take), path=Path()): trace_of(
            simulate(person, 30, take=take, rate_hz=500)
        )
        for person in range(6)
        for take in range(2)
    }
    return lambda extractor: [(entry, extractor(500).push(t)) for entry, t in traces.items()]
