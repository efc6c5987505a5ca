"""The folder that `evaluate --out` writes."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import numpy as np

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import private_folder, write_private
from gazeward_trainer.evaluation.results import Evaluation
from gazeward_trainer.evaluation.scores import Scores
from gazeward_trainer.report.page import as_html

PAGE, RESULTS, SCORES = "report.html", "results.json", "scores"
_KINDS = ("genuine", "impostor", "all", "mates")


def check_destination(folder: Path) -> None:
    """Refuse, before the long run, a place where writing would fail or replace another's files."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise GazewardError(f"Cannot write in {nearest}: give --out a folder of your own.")
    results = folder / RESULTS
    if results.is_file() and results.read_bytes().startswith(b'{"gazeward_version"'):
        return
    for name in (PAGE, RESULTS, SCORES):
        if (folder / name).exists():
            raise GazewardError(f"{folder / name} is not from an evaluation: pick another --out.")


def write_report(evaluation: Evaluation, folder: Path | str) -> Path:
    """Replace any earlier report in `folder`, and give the page's path.

    The files are private, since they name people and show their saccades.
    """
    check_destination(folder := Path(folder))
    page = as_html(evaluation).encode(errors="replace")
    folder.mkdir(parents=True, exist_ok=True)
    write_private(folder / RESULTS, evaluation.figures.to_json())
    write_private(folder / PAGE, page)
    scores = private_folder(folder / SCORES)
    _remove_scores(scores)
    for name, tables in evaluation.scores.items():
        # pyeer knows no NaN, so a pair that could not be scored goes below every other.
        lowest = min(np.nanmin(table.values, initial=0) for table in tables) - 1
        for index, table in enumerate(tables, 1):
            for kind, lines in _pyeer_lines(table, lowest).items():
                file = scores / quote(name.replace(" ", "_"), safe="") / kind / f"{index:02}.txt"
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text("".join(f"{line}\n" for line in lines), "ascii")
    return folder / PAGE


def _remove_scores(scores: Path) -> None:
    for kind in _KINDS:
        for file in scores.glob(f"*/{kind}/[0-9]*.txt"):
            file.unlink()
    for folder in (*scores.glob("*/*"), *scores.glob("*")):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def _pyeer_lines(table: Scores, lowest: float) -> dict[str, Iterable[object]]:
    """geteerinf reads genuine and impostor; getcmcinf reads all and mates."""
    values = np.where(np.isnan(table.values), lowest, table.values)
    own = table.is_genuine
    people = [quote(person, safe=":") for person in table.people]
    return {
        "genuine": values[own].tolist(),
        "impostor": values[~own].tolist(),
        # pyeer breaks ties by order. With its owner last, a tie counts against a probe here too.
        "all": (
            f"{probe} {people[column]} {row[column]}"
            for probe, row in enumerate(map(np.ndarray.tolist, values))
            for column in np.argsort(own[probe], kind="stable")
        ),
        "mates": (f"{probe} {people[mate]}" for probe, mate in enumerate(table.mates)),
    }
