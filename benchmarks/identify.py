"""`gazeward identify` among 1,000 cached profiles, as a whole process.

Only time is measured. The profiles are those of 20 simulated people's 60 s, each cached 50 times
over a token enrolment, since a cached profile's enrolment is never opened.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from gazeward_agent.enrolment.people import profile_in
from gazeward_agent.recogniser import Recogniser
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate

PEOPLE = 1000
TARGET_S = 3.0


def fill(recogniser):
    """Twenty people's profiles over and over, straight into the cache."""
    scorer, store, token = recogniser.scorer, recogniser.store, simulate(0, 0.01)
    profiles = itertools.cycle([scorer.profile([simulate(person, 60)]) for person in range(20)])
    for number, profile in zip(range(PEOPLE), profiles, strict=False):
        ready = SimpleNamespace(
            fingerprint=scorer.fingerprint, profile=lambda _, made=profile: made
        )
        store.create(f"p{number}", [token])
        profile_in(store, ready, f"p{number}")


def best_of_three(run):
    """Wall and CPU seconds, a child's included."""
    times = []
    for _ in range(3):
        wall_s, cpu_s = time.perf_counter(), sum(os.times()[:4])
        run()
        times.append((time.perf_counter() - wall_s, sum(os.times()[:4]) - cpu_s))
    return np.min(times, axis=0)


def main():
    with tempfile.TemporaryDirectory() as os.environ["GAZEWARD_HOME"]:
        folder = Path(os.environ["GAZEWARD_HOME"])
        fill(Recogniser())
        record([simulate(3, 60, take=1)], folder / "probe.csv")
        command = [sys.executable, "-m", "gazeward_cli", "identify", folder / "probe.csv"]

        def identify():
            run = subprocess.run(command, capture_output=True, text=True)
            assert run.stdout.startswith("user"), run.stdout + run.stderr

        wall_s, cpu_s = best_of_three(identify)
    print(f"identify among {PEOPLE}: {wall_s:.2f} s (target {TARGET_S:g} s), {cpu_s:.2f} s of CPU")


if __name__ == "__main__":
    main()
