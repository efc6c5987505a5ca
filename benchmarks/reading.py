"""Each reader's speed, ASC's beside other readers, replay's memory, and a bomb's refusal.

With the argument `formats`, only the first. Its files repeat real gaze for one and ten minutes.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from _data import DATA

from gazeward_bridge.files import read_recording
from gazeward_bridge.settings import BridgeSettings, FileSettings, ScreenSettings
from gazeward_protocol.errors import GazewardError

sys.path.append(str(Path(__file__).parents[1] / "tests" / "bridge"))
import writers

SETTINGS = BridgeSettings(ScreenSettings(474, 297, 550, 1680, 1050), FileSettings(units="px"))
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


def each_format(folder, minutes):
    """Pairs of a format's name and a file of so many minutes at 1000 Hz."""

    def saved(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    def rows(template, gaze, lost):
        cells = [template.format(x, y).replace("nan", lost) for x, y in gaze.tolist()]
        return "".join([cells[ms % len(cells)].replace("@", str(ms)) for ms in range(count)])

    count = minutes * 60 * RATE_HZ
    deg = read_recording(min(DATA.glob("gazebase/*.xz"))).gaze_deg[:, 0]
    px, time_s = 35 * deg + (840, 525), np.arange(count) / RATE_HZ
    table = "time_ms,x_deg,y_deg\n" + rows("@,{:.3f},{:.3f}\n", deg, "")
    yield "CSV", saved("a.csv", table)
    yield "CSV, gzipped", saved("a.csv.gz", gzip.compress(table.encode(), 1))
    gazebase = rows("@,{:.3f},{:.3f},0,2656,1,NaN,NaN\n", deg, "NaN")
    yield "GazeBase", saved("b.csv", "n,x,y,val,dP,lab,xT,yT\n" + gazebase)
    names = "RECORDING_SESSION_LABEL TIMESTAMP LEFT_GAZE_X LEFT_GAZE_Y RIGHT_GAZE_X RIGHT_GAZE_Y"
    report = f"{names} RESOLUTION_X RESOLUTION_Y\n" + rows(
        "p1 @ . . {:.1f} {:.1f} 35 35\n", px, "."
    )
    yield "Data Viewer", saved("a.txt", report.replace(" ", "\t"))
    physio = {"Columns": ["timestamp", "x_coordinate", "y_coordinate"], "RecordedEye": "left"}
    physio |= {"SamplingFrequency": RATE_HZ, "Manufacturer": "SR Research"}
    saved("recording-eye1_physio.json", json.dumps(physio))
    bids = gzip.compress(rows("@\t{:.1f}\t{:.1f}\n", px, "n/a").encode(), 1)
    yield "BIDS", saved("sub-1_recording-eye1_physio.tsv.gz", bids)
    yield "ASC", write_long(folder / "a.asc", count)
    x, y = (gaze := np.resize(px, (count, 2))).T
    stream = writers.xdf_stream("a", gaze, time_s, ["left ScreenX px", "left ScreenY px"], RATE_HZ)
    yield "XDF", saved("a.xdf", writers.xdf(stream))
    yield "ioHub", writers.save_iohub(folder / "a.hdf5", time=time_s, gaze_x=x, gaze_y=y)


def time_formats(folder):
    def report(name, path, repeats):
        try:
            minutes = len(read_recording(path, SETTINGS)) / 60 / RATE_HZ
            each_ms = 1000 * cpu_s(lambda path: read_recording(path, SETTINGS), path, repeats)
            print(f"{name}: {each_ms / minutes:.1f} ms of CPU for 60,000 samples")
        except GazewardError:
            print(f"{name}: not read")

    for minutes, repeats in ((1, 5), (10, 1)):
        for name, path in each_format(folder, minutes):
            report(f"{name}, {minutes} min", path, repeats)
    report("EDF, 2 min", DATA / "formats" / "syelink_left_eye.edf", 1)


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
    def spent_s():  # with the EDF converter's process
        return time.process_time() + os.times().children_user + os.times().children_system

    def once():
        began = spent_s()
        read(path)
        return spent_s() - began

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
        time_formats(folder)
        if sys.argv[1:] == ["formats"]:
            return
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
