"""Each figure and table of the report as a file of its own."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from gazeward_agent.spreadsheet import inert
from gazeward_trainer.evaluation.settings import STUDIES
from gazeward_trainer.report.page import Heading, Sections
from gazeward_trainer.report.plots import Plot
from gazeward_trainer.report.tables import NO_FIGURE, Table

_MAX_WORDS_CHARACTERS = 40


def part_files(sections: Sections) -> Iterator[tuple[str, bytes]]:
    """Each one's path in the report's folder, and its content. Numbers follow the page."""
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
                    yield f"tables/{stem}.csv", _as_csv(part)


def earlier_part_files(folder: Path) -> list[Path]:
    """Only those with names that `part_files` gives."""
    ours = re.compile(rf"({'|'.join(STUDIES)})-\d\d+-[a-z0-9_-]+")
    files = (*folder.glob("figures/*.svg"), *folder.glob("tables/*.csv"))
    return [file for file in files if ours.fullmatch(file.stem)]


def _slug(text: str) -> str:
    words = "_".join(re.findall("[a-z0-9]+", text.lower()))
    return (
        words
        if len(words) <= _MAX_WORDS_CHARACTERS
        else words[: _MAX_WORDS_CHARACTERS + 1].rpartition("_")[0]
    )


def _as_csv(table: Table) -> bytes:
    writer = csv.writer(out := io.StringIO(), lineterminator="\n")
    writer.writerow(map(inert, table.head))
    for row in table.rows:
        figures = ("" if c == NO_FIGURE else c.replace(",", "") for c in row[table.labels :])
        writer.writerow((*map(inert, row[: table.labels]), *figures))
    return out.getvalue().encode("utf-8-sig", "replace")  # the mark, or Excel garbles "°"
