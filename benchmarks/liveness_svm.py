"""Whether the liveness SVM spares real people: under 1% called fake in every data set."""

import json

from _data import DATA

from gazeward_trainer.datasets import Entry, discover
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.liveness.study import liveness_study


def main():
    entries = discover([DATA / "gazebase", DATA / "bioeye"])
    other_lab = [
        Entry(dataset="lookatpoint", person=path.name, path=path)
        for path in sorted((DATA / "lookatpoint").glob("*.csv*"))
    ]
    for seconds in (None, 10):
        figures = liveness_study(
            entries, Workers(jobs=1), 0, seconds=seconds, never_fitted=other_lab
        )
        print("Whole recordings" if seconds is None else f"The first {seconds} s of each")
        print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
