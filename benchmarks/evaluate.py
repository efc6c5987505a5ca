"""Time and memory of `gazeward evaluate` on two processes, from cold.

    python benchmarks/evaluate.py [cold] [scaling] [usual]

`cold` is the Rigas tables of GazeBase, with nothing compiled or cached. `scaling` sets round 2
against ten renamed copies of it, which measures cost and says nothing about accuracy. It writes
the report, and leaves out the stream benchmark, which would take hours. `usual` is the default
studies on 30 people with two days each, renamed so that the model takes them for unseen: it too
measures only cost.
"""

import lzma
import sys
import tempfile
from pathlib import Path

from _cost import measure
from _data import DATA

GAZEBASE = DATA / "gazebase"
COPIES = 10
# Splits are fitted one by one, so two show what twenty need, in a tenth of the time.
STUDIES = ["--study", "rigas", "--study", "holland", "--study", "windows", "--splits", "2"]


def copy_people(folder, copies):
    """Empty xz streams at its end make each file differ, so that none is skipped as a copy."""
    for copy in range(copies):
        for file in GAZEBASE.glob("S_2*.xz"):
            _, person, session, _ = file.name.split("_")
            target = folder / f"{person}-{copy}" / f"{session}.csv.xz"
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(file.read_bytes() + copy * lzma.compress(b""))
    return len(list(folder.iterdir()))


def cold(scratch):
    cost = measure("evaluate", [GAZEBASE, "--study", "rigas"], NUMBA_CACHE_DIR=str(scratch))
    print(f"Rigas tables from cold: {cost}; target 300 s, 2 GB", flush=True)


def scaling(scratch):
    costs = []
    for copies in (1, COPIES):
        people = copy_people(scratch / "people", copies)
        costs.append(
            measure("evaluate", [scratch / "people", *STUDIES, "--out", scratch / "report"])
        )
        print(f"Papers, windows and report, {people} people: {costs[-1]}; target 4 GB", flush=True)
    growth = costs[1].cpu_s / costs[0].cpu_s
    print(f"{COPIES} times the people: {growth:.0f} times the CPU; target {COPIES**2} or less")


def usual(scratch):
    people = sorted({file.name[3:6] for file in GAZEBASE.glob("S_3*.xz")})[:30]
    for person in people:
        for file in GAZEBASE.glob(f"S_[23]{person}_*.xz"):
            target = scratch / f"p{person}" / f"day{file.name[2]}" / f"{file.name[7:9]}.csv.xz"
            target.parent.mkdir(parents=True, exist_ok=True)
            target.symlink_to(file.resolve())
    cost = measure("evaluate", [scratch])
    print(f"The default studies, {len(people)} people on two days: {cost}", flush=True)


if __name__ == "__main__":
    parts = {"cold": cold, "scaling": scaling, "usual": usual}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
