"""Findings that somebody has checked, and has set aside in a table beside the study.

A row can be copied from findings.csv. Only `finding` and `files` count, and any other column may
hold a note. A file is known by its path below the table's folder, so the study can be moved.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple, get_args

from gazeward_protocol.errors import GazewardError
from gazeward_trainer.audit.results import Audit, Finding, Kind
from gazeward_trainer.datasets.manifest import read_table

CHECKED = "audit-checked.csv"


class CheckedRow(NamedTuple):
    folder: Path
    finding: str
    files: list[str]

    def covers(self, finding: Finding) -> bool:
        """Whether this row lists all of the finding's files, or for a duplicate, some of them."""
        if finding.finding != self.finding:
            return False
        paths = (PurePath(os.path.relpath(name, self.folder)).as_posix() for name in finding.files)
        ends = [f"/{path.replace('../', '')}" for path in paths]
        listed = sum(any(f"/{name}".endswith(end) for name in self.files) for end in ends)
        is_of_two_labels = finding.finding == "duplicate" and not finding.identical
        return listed == len(ends) or (is_of_two_labels and listed == len(self.files) > 1)


def read_checked(paths: Iterable[Path]) -> list[CheckedRow]:
    """The rows of the table in each data set's folder."""
    rows = []
    for folder in {path if path.is_dir() else path.parent for path in paths}:
        if (table := folder / CHECKED).exists():
            # Excel's plain CSV is not UTF-8, which does no harm in a note.
            for line, row in read_table(table, ("finding", "files"), errors="replace").items():
                kind = row["finding"].lower()
                names = row["files"].replace("\\", "/").splitlines()
                if kind not in get_args(Kind) or not names:
                    raise GazewardError(
                        f"{table}, line {line} needs files, and one of {', '.join(get_args(Kind))}."
                    )
                if any("\ufffd" in name and not _is_below(folder, name) for name in names):
                    raise GazewardError(f"{table}, line {line}: save the table as CSV in UTF-8.")
                rows.append(CheckedRow(folder, kind, [n.strip("' ") for n in names]))
    return rows


def _is_below(folder: Path, name: str) -> bool:
    """Whether the end of this path is a file in the folder."""
    parts = name.split("/")
    return any(folder.joinpath(*parts[start:]).is_file() for start in range(len(parts)))


def set_aside(audit: Audit, rows: Sequence[CheckedRow]) -> Audit:
    is_open = [not any(row.covers(each) for row in rows) for each in audit.findings]
    kept = [place for place, stays in enumerate(is_open) if stays]
    return replace(
        audit,
        findings=[audit.findings[place] for place in kept],
        timelines=[audit.timelines[place] for place in kept],
        set_aside=tuple(f for f, stays in zip(audit.findings, is_open, strict=True) if not stays),
    )
