"""The speed of `verify`, and three commands' peak memory, on simulated recordings (POSIX)."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

MINUTES = (10, 100)
TARGET_MB, TARGET_SPEED = 350, 1200


def gazeward(*args):
    """Run a command, and return its peak resident memory in MB and its seconds of CPU."""
    command = [sys.executable, "-m", "gazeward_cli", *map(str, args)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 1), command
    peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return peak_mb, usage.ru_utime + usage.ru_stime


def simulated(folder, minutes):
    path = folder / f"{minutes}.csv"
    person = ("--person", 1, "--take", minutes)
    gazeward("bridge", "simulate", *person, "--seconds", 60 * minutes, "--out", path)
    return path


def main():
    with tempfile.TemporaryDirectory() as os.environ["GAZEWARD_HOME"]:
        folder = Path(os.environ["GAZEWARD_HOME"])
        gazeward("enroll", "ada", enrolled := simulated(folder, 1))
        commands = ["verify", "ada"], ["identify"], ["score", "--gallery", enrolled, "--probes"]
        files = [simulated(folder, each) for each in MINUTES]
        for command in commands:
            gazeward(*command, files[0])  # compiles, which takes memory of its own
            (short_mb, short_s), (long_mb, long_s) = (gazeward(*command, each) for each in files)
            speed = 60 * (MINUTES[1] - MINUTES[0]) / (long_s - short_s)
            print(
                f"{command[0]}: {short_mb:.0f} MB for {MINUTES[0]} minutes at 1000 Hz, "
                f"{long_mb:.0f} MB for {MINUTES[1]} (target {TARGET_MB}); {speed:.0f} times real "
                f"time, by CPU and with start-up taken off (verify's target {TARGET_SPEED})"
            )


if __name__ == "__main__":
    main()
