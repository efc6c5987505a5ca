"""A manifest: a CSV that lists recordings and says whose they are."""

import csv
from pathlib import Path

from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets.entry import Entry
from gazeward_trainer.datasets.names import UNKNOWN_TASK, Origin, origin_of

GROUP_COLUMNS = ("age", "gender", "group")


def read_manifest(path: Path) -> list[Entry]:
    """Files are relative to the manifest. Without a session, each row is one of its own.

    The name of a GazeBase or BioEye file fills in what its row leaves out.
    """
    try:
        with path.open(newline="", encoding="utf-8-sig") as text:
            reader = csv.DictReader(text, restval="")
            reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or []]
            if not {"file", "person"} <= set(reader.fieldnames):
                raise GazewardError(
                    f"{path} is no manifest: its first line must name the columns file and person,"
                    " and may add session, task, day, age, gender and group."
                )
            return [_entry(path, reader.line_num, row) for row in reader]
    except (UnicodeDecodeError, csv.Error) as error:
        raise GazewardError(f"Cannot read {path} ({error}): save it as CSV in UTF-8.") from error


def _entry(manifest: Path, line: int, row: dict[str, str]) -> Entry:
    if None in row:
        raise GazewardError(f"{manifest}, line {line} has too many cells: quote any comma.")
    cells = {column: cell.strip() for column, cell in row.items()}
    if not cells["file"] or not cells["person"] or "\0" in cells["file"]:
        raise GazewardError(f"{manifest}, line {line} lacks a file or a person: fill in both.")
    file = manifest.parent / cells["file"]
    implied = origin_of(file) or Origin("", "", "1", f"line {line}", UNKNOWN_TASK)
    return Entry(
        dataset=manifest.parent.name if manifest.stem == "manifest" else manifest.stem,
        person=cells["person"],
        day=cells.get("day") or implied.day,
        session=cells.get("session") or implied.session,
        task=cells.get("task") or implied.task,
        path=file,
        groups=tuple((column, cells[column]) for column in GROUP_COLUMNS if cells.get(column)),
    )
