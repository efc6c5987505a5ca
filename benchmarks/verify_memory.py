"""The peak memory of `gazeward verify` on a short and on a long simulated recording (POSIX)."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

MINUTES = (10, 60)
TARGET_RATIO = 1.1


def gazeward(*args):
    """Run a command, and return its peak resident memory in MB."""
    command = [sys.executable, "-m", "gazeward_cli", *map(str, args)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 1), command
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def simulated(folder, minutes):
    path = folder / f"{minutes}.csv"
    person = ("--person", 1, "--take", minutes)
    gazeward("bridge", "simulate", *person, "--seconds", 60 * minutes, "--out", path)
    return path


def main():
    with tempfile.TemporaryDirectory() as os.environ["GAZEWARD_HOME"]:
        folder = Path(os.environ["GAZEWARD_HOME"])
        gazeward("enroll", "ada", simulated(folder, 1))
        gazeward("verify", "ada", simulated(folder, 2))  # compiles, which takes memory of its own
        peaks_mb = [
            gazeward("verify", "ada", simulated(folder, each), "--json") for each in MINUTES
        ]
    print(
        f"verify's peak memory: {peaks_mb[0]:.0f} MB for {MINUTES[0]} minutes at 1000 Hz, "
        f"{peaks_mb[1]:.0f} MB for {MINUTES[1]}; "
        f"ratio {peaks_mb[1] / peaks_mb[0]:.2f} (target {TARGET_RATIO} at most)"
    )


if __name__ == "__main__":
    main()
