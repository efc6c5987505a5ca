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

from gazeward_agent.settings import CoreSettings
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_cli.rig import Rig

PEOPLE = 1000
TARGET_S = 3.0


def fill(rig, folder):
    profiles = itertools.cycle([rig.profile_of([simulate(person, 60)]) for person in range(20)])
    token = simulate(0, 0.01)
    for number, profile in zip(range(PEOPLE), profiles, strict=False):
        ready = SimpleNamespace(
            fingerprint=rig.scorer.fingerprint, extract=len, profile=lambda _, made=profile: made
        )
        rig.store.create(f"p{number}", [token])
        rig.store.profile(f"p{number}", ready)
        np.savez(folder / f"{number}.npz", **profile)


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
        folder, rig = Path(os.environ["GAZEWARD_HOME"]), Rig.open(CoreSettings())
        fill(rig, folder)
        record([simulate(3, 60, take=1)], folder / "probe.csv")
        command = [sys.executable, "-m", "gazeward_cli", "identify", folder / "probe.csv"]

        def identify():
            run = subprocess.run(command, capture_output=True, text=True)
            assert run.stdout.startswith("user"), run.stdout + run.stderr

        wall_s, cpu_s = best_of_three(identify)
        _, cache_s = best_of_three(rig.profiles_of_all)
        _, npz_s = best_of_three(lambda: [dict(np.load(path)) for path in folder.glob("*.npz")])
    print(f"identify among {PEOPLE}: {wall_s:.2f} s (target {TARGET_S:g} s), {cpu_s:.2f} s of CPU")
    print(
        f"  reading the cache: {cache_s:.2f} s of CPU, {cache_s / npz_s:.2f} of numpy.load's time"
    )


if __name__ == "__main__":
    main()
