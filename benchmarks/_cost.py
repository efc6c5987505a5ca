"""Time and memory of a command on two processes."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_gb: float  # resident, summed over the processes

    def __str__(self):
        return f"{self.wall_s:.0f} s ({self.cpu_s:.0f} s of CPU), {self.peak_gb:.2f} GB"


def measure(name, arguments, exit_codes=(0,), **environment):
    command = [sys.executable, "-m", "gazeward_cli", name, "--jobs", "2", *arguments]
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "GAZEWARD_HOME": home, **environment}
        start, peak, cpu_s = time.perf_counter(), 0, {}
        process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                cpu_s |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
            time.sleep(0.5)  # listing processes is costly enough to disturb the run
        if process.returncode not in exit_codes:
            sys.exit(f"gazeward {name} failed")
        return Cost(time.perf_counter() - start, sum(cpu_s.values()), peak / 1e9)
