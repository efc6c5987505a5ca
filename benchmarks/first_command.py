"""The first `enroll FILE` after an install, which compiles, against a later one."""

import lzma
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from _agent import GAZEWARD, recordings, report

INSTALLS = 3


def enroll_s(path, compiled):
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"GAZEWARD_HOME": home, "NUMBA_CACHE_DIR": compiled}
        command, started = [*GAZEWARD, "enroll", "ada", path], time.perf_counter()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        return time.perf_counter() - started


def main():
    packed, times_s = recordings()[0], []
    for _ in range(INSTALLS):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, packed.stem)
            path.write_bytes(lzma.decompress(packed.read_bytes()))
            times_s.append([enroll_s(path, folder), enroll_s(path, folder)])
    first_s, later_s = map(statistics.median, zip(*times_s, strict=True))
    figure = f"{first_s:.1f} and {later_s:.2f} s: {first_s / later_s:.1f} times"
    report("A first and a later `enroll FILE`", figure, "8 times")


if __name__ == "__main__":
    main()
