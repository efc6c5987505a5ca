"""The folder that `evaluate --out` writes."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import naming, private_folder
from gazeward_trainer.evaluation.results import Evaluation
from gazeward_trainer.evaluation.scores import Scores
from gazeward_trainer.evaluation.settings import STUDIES
from gazeward_trainer.fitting.saving import check_writable
from gazeward_trainer.output import for_spreadsheet, inert, write_files
from gazeward_trainer.report.page import Heading, Sections, as_html, sections_of
from gazeward_trainer.report.plots import Plot
from gazeward_trainer.report.tables import NO_FIGURE, Table

PAGE, RESULTS, SCORES = "report.html", "results.json", "scores"
_KINDS = ("genuine", "impostor", "all", "mates")


def check_destination(folder: Path | str) -> None:
    """Refuse, before the long run, a place where writing would fail or replace another's files."""
    check_writable(folder := Path(folder))
    check_writable(folder / "figures")
    check_writable(folder / "tables")
    results = folder / RESULTS
    if results.is_file() and results.read_bytes().startswith(b'{"gazeward_version"'):
        return
    for path in (folder / PAGE, results, folder / SCORES, *_earlier_part_files(folder)):
        if path.exists():
            raise GazewardError(f"{path} is not from an evaluation: pick another --out.")


def write_report(evaluation: Evaluation, folder: Path | str) -> Path:
    """Replace any earlier report in `folder`, and give the page's path.

    The files are private, since they name people and show their saccades.
    """
    check_destination(folder := Path(folder))
    sections = sections_of(evaluation)
    page = as_html(evaluation.figures, sections)
    write_files(folder, [(RESULTS, evaluation.figures.to_json()), (PAGE, page)])
    for file in _earlier_part_files(folder):
        file.unlink()
    write_files(folder, _part_files(sections))
    scores = private_folder(folder / SCORES)
    _remove_scores(scores)
    for name, tables in evaluation.scores.items():
        # pyeer knows no NaN, so a pair that could not be scored goes below every other.
        lowest = min(np.nanmin(table.values, initial=0) for table in tables) - 1
        for index, table in enumerate(tables, 1):
            experiment = scores / quote(name.replace(" ", "_"), safe="")
            _write_for_pyeer(table, lowest, [experiment / k / f"{index:02}.txt" for k in _KINDS])
    return folder / PAGE


def _part_files(sections: Sections) -> Iterator[tuple[str, bytes]]:
    """Each plot and table as a path in the report's folder and its content, in the page's order."""
    for study, parts in sections.items():
        heading, count = "", 0
        for part in parts:
            if isinstance(part, Heading):
                heading = part.heading
            elif not isinstance(part, str):
                count += 1
                stem = "-".join(
                    filter(None, (study, f"{count:02}", _slug(heading), _slug(part[0])))
                )
                if isinstance(part, Plot):
                    yield f"figures/{stem}.svg", part.svg
                else:
                    yield f"tables/{stem}.csv", for_spreadsheet(_cells(part))


def _earlier_part_files(folder: Path) -> list[Path]:
    """The plots and tables of an earlier report, known by their names."""
    ours = re.compile(rf"({'|'.join(STUDIES)}|given|paired)-\d\d+-[a-z0-9_-]+")
    files = (*folder.glob("figures/*.svg"), *folder.glob("tables/*.csv"))
    return [file for file in files if ours.fullmatch(file.stem)]


def _slug(text: str) -> str:
    words = " ".join(re.findall("[a-z0-9]+", text.lower()))
    return textwrap.shorten(words, 40, placeholder="").replace(" ", "_")


def _cells(table: Table) -> Iterator[Iterable[str]]:
    yield map(inert, table.head)
    for row in table.rows:
        figures = ("" if c == NO_FIGURE else c.replace(",", "") for c in row[table.labels :])
        yield (*map(inert, row[: table.labels]), *figures)


def _remove_scores(scores: Path) -> None:
    for kind in _KINDS:
        for file in scores.glob(f"*/{kind}/[0-9]*.txt"):
            file.unlink()
    for folder in (*scores.glob("*/*"), *scores.glob("*")):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def _write_for_pyeer(table: Scores, lowest: float, paths: Sequence[Path]) -> None:
    """Write a file for each of _KINDS. geteerinf reads the first two, and getcmcinf the rest."""
    for kind, path in zip(_KINDS, paths, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        with naming(path), path.open("w", encoding="ascii") as file:
            file.writelines(_pyeer_lines(table, lowest, kind))


def _pyeer_lines(table: Scores, lowest: float, kind: str) -> Iterator[str]:
    people = [quote(person, safe=":") for person in table.people]
    for probe, (row, mate) in enumerate(zip(table.values, table.mates, strict=True)):
        scores = np.where(np.isnan(row), lowest, row).tolist()
        others = [index for index in range(len(people)) if index != mate]
        if kind == "genuine":
            yield f"{scores[mate]}\n"
        elif kind == "impostor":
            yield from (f"{scores[index]}\n" for index in others)
        elif kind == "all":
            # pyeer breaks ties by order: with its owner last, a tie counts against a probe.
            yield from (f"{probe} {people[index]} {scores[index]}\n" for index in (*others, mate))
        else:
            yield f"{probe} {people[mate]}\n"
