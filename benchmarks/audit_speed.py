"""Time and memory of `gazeward audit --out` on two processes.

    python benchmarks/audit_speed.py [FILES]

The study is GazeBase's one-minute files at 1000 Hz, renamed as often as it takes. That measures
cost, with many duplicates to report, and says nothing about accuracy.
"""

import lzma
import sys
import tempfile
from pathlib import Path

from _cost import measure
from _data import DATA


def copy_files(folder, count):
    """Empty xz streams at its end make each file differ, so that none is taken for a copy."""
    originals = sorted((DATA / "gazebase").glob("S_*.xz"), key=lambda file: file.name[3:])
    for number in range(count):
        copy, place = divmod(number, len(originals))
        _, code, session, _ = originals[place].name.split("_")
        content = originals[place].read_bytes() + copy * lzma.compress(b"")
        (folder / f"p{code[1:]}-{copy}_{code[0]}{session}.csv.xz").write_bytes(content)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    with tempfile.TemporaryDirectory() as study, tempfile.TemporaryDirectory() as report:
        copy_files(Path(study), count)
        cost = measure("audit", [study, "--out", report], exit_codes=(0, 1))
    print(f"{count:,} files: {cost}; target for 1,000: 180 s, 1 GB")
