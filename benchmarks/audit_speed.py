"""Time and memory of `gazeward audit --out` on two processes, and of `audit --new`.

    python benchmarks/audit_speed.py [FILES]

The study is GazeBase's one-minute files at 1000 Hz, each used as often as it takes. That measures
cost, and says nothing about accuracy.
"""

import lzma
import sys
import tempfile
from pathlib import Path

from _cost import measure
from _data import DATA

from gazeward_trainer.datasets import discover


def write_study(folder, count):
    """A lost sample at a file's end, each time a later one, keeps it from being a copy."""
    entries = discover(DATA / "gazebase")
    for number in range(count):
        copy, place = divmod(number, len(entries))
        entry, row = entries[place], lzma.compress(b"%d,,,4,,,,\n" % (100_000 + copy), preset=0)
        name = f"p{entry.person[-3:]}_{entry.day}{entry.session}{copy}.csv.xz"
        (folder / name).write_bytes(entry.path.read_bytes() + row)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    with tempfile.TemporaryDirectory() as study, tempfile.TemporaryDirectory() as report:
        write_study(Path(study), count)
        whole = measure("audit", [study, "--out", report], exit_codes=(0, 1))
        arrival = ["--new", max(Path(study).iterdir())]
        # One process, as --new takes by itself for so few short files
        new = measure("audit", [study, "--jobs", "1", *arrival], exit_codes=(0, 1))
    print(f"{count:,} files: {whole}; one of them with --new: {new}")
