"""ASC reading speed beside other readers, replay's memory by length, and a bomb's refusal."""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from _data import DATA

from gazeward_bridge.files import read_recording
from gazeward_protocol.errors import GazewardError

TARGET_ROWS_S = 3e6
TARGET_MEMORY_RATIO = 1.1
TARGET_REFUSAL_S = 2.0
ROWS = 500_000
RATE_HZ = 1000


def write_long(path, rows):
    """A real recording's rows over and over, on a clock that runs on, in one-minute blocks."""
    lines = (DATA / "formats" / "cili_mono1000.asc").read_text().splitlines(keepends=True)
    start = next(n for n, line in enumerate(lines) if line.startswith("START"))
    first = next(n for n in range(start, len(lines)) if lines[n][0].isdigit())
    end = next(line for line in lines if line.startswith("END"))
    tails = [line[line.index("\t") :] for line in lines if line[0].isdigit()]
    start_ms = int(lines[start].split()[1])
    with path.open("w") as file:
        file.writelines(lines[:start])
        for done in range(0, rows, 60 * RATE_HZ):
            times = range(start_ms + done, start_ms + min(rows, done + 60 * RATE_HZ))
            file.write("".join(lines[start:first]).replace(str(start_ms), str(times[0])))
            file.write("".join([f"{ms}{tails[ms % len(tails)]}" for ms in times]))
            file.write(end.replace(end.split()[1], str(times[-1])))
    return path


def split_and_float(path):
    with path.open() as file:
        return [[*map(float, line.split()[:3])] for line in file if line[0].isdigit()]


def peers():
    yield "a bare split-and-float loop", split_and_float
    with suppress(ImportError):
        import pymovements

        yield f"pymovements {pymovements.__version__}", pymovements.gaze.from_asc
    with suppress(ImportError):
        import mne

        yield f"MNE {mne.__version__}", lambda path: mne.io.read_raw_eyelink(path, verbose="error")


def cpu_s(read, path, repeats):
    def once():
        began = time.process_time()
        read(path)
        return time.process_time() - began

    return min(once() for _ in range(repeats))


def replay_peak_mb(path):
    """The real command's peak resident memory, on Linux."""
    peak = "print(next(l for l in open('/proc/self/status') if 'VmHWM' in l).split()[1])"
    script = f"from gazeward_cli.main import cli; cli(standalone_mode=False); {peak}"
    arguments = ["bridge", "replay", path, "--speed", "1e6", "--patience", "0"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        env=os.environ | {"GAZEWARD_HOME": str(path.parent)},
        capture_output=True,
        check=True,
    )
    return int(done.stdout) * 1024 / 1e6


def refuse(path):
    try:
        read_recording(path)
    except GazewardError:
        return
    raise AssertionError("the bomb was read")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = write_long(folder / "speed.asc", ROWS)
        assert len(read_recording(path)) == ROWS
        ours = ROWS / cpu_s(read_recording, path, 5)
        print(f"ASC to degrees: {ours / 1e6:.1f} M rows/s of CPU (target {TARGET_ROWS_S / 1e6:g})")

        short_mb, long_mb = [
            replay_peak_mb(write_long(folder / "long.asc", minutes * 60 * RATE_HZ))
            for minutes in (10, 480)
        ]
        print(
            f"Replay's peak: {short_mb:.0f} MB for 10 minutes, {long_mb:.0f} MB for 8 hours; "
            f"ratio {long_mb / short_mb:.2f} (target {TARGET_MEMORY_RATIO} at most)"
        )

        bomb = folder / "bomb.asc.gz"
        bomb.write_bytes(gzip.compress(b"\n" * (1 << 22)) * 4096)
        refusal_s = cpu_s(refuse, bomb, 1)
        print(f"A 16 GiB gzip bomb is refused in {refusal_s:.1f} s (target {TARGET_REFUSAL_S:g} s)")

        for peer, read in peers():
            theirs = ROWS / cpu_s(read, path, 2)
            print(f"{peer}: {theirs / 1e6:.2f} M rows/s; ours is {ours / theirs:.0f} times that")


if __name__ == "__main__":
    main()
