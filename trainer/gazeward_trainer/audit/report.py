"""The folder that `audit --out` writes: one self-contained page, and a table."""

import base64
import hashlib
import os
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path, PurePath

import msgspec
import numpy as np

from gazeward_trainer.audit.findings import clock
from gazeward_trainer.audit.results import Audit, Finding, Similarities
from gazeward_trainer.fitting.saving import check_writable
from gazeward_trainer.output import (
    check_replaceable,
    for_spreadsheet,
    inert,
    write_files,
)

PAGE, TABLE = "report.html", "findings.csv"
_COLUMNS = Finding.__struct_fields__
_OPENINGS = {
    PAGE: b"<!doctype html>\n<!-- gazeward audit -->",
    TABLE: ",".join(_COLUMNS[:3]).encode("utf-8-sig"),
}
_TICKS_S = (5, 10, 30, 60, 120, 300, 600, 1800, 3600)


def check_destination(folder: Path) -> None:
    check_writable(folder)
    check_replaceable(folder, _OPENINGS, "an audit")


def write_report(audit: Audit, folder: Path | str) -> Path:
    """Replace any earlier audit in `folder`, and give the page's path. The files are private."""
    check_destination(folder := Path(folder))
    rows = (map(_cell, msgspec.structs.astuple(each)) for each in audit.findings)
    table = for_spreadsheet([_COLUMNS, *rows], "\r\n")
    write_files(folder, [(PAGE, _as_html(audit).encode(errors="replace")), (TABLE, table)])
    return folder / PAGE


def labels_in_doubt(finding: Finding) -> str:
    """The labels for a finding's heading. One that a file only resembles is left out."""
    is_one_label = finding.finding in ("mismatch", "changed_hands")
    return ", ".join(finding.people[:1] if is_one_label else finding.people) or "no label"


def _cell(value: object) -> object:
    """A list has an item on each line of its cell, and no text is taken for a formula."""
    if isinstance(value, list):
        return "\n".join(str(_cell(item)) for item in value)
    if isinstance(value, str):
        return inert(value)
    return round(value, 2) if isinstance(value, float) else value


def _as_html(audit: Audit) -> str:
    import jinja2  # verdicts do without it

    folder = files(__package__) / "page"
    script = (folder / "matrix.js").read_text("utf-8")
    names = [name for each in audit.findings for name in each.files]
    root = _common_folder([*names, *(audit.similarities.files if audit.similarities else [])])
    templates = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"clock": clock, "short": lambda name: name.removeprefix(root)}
    return templates.from_string((folder / "page.html").read_text("utf-8")).render(
        audit=audit,
        root=root,
        labels_in_doubt=labels_in_doubt,
        ticks_s=_ticks_s,
        matrix=audit.similarities and _matrix(audit.similarities, audit.findings, root),
        style=(folder / "style.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _common_folder(names: list[str]) -> str:
    """With its last separator; empty if there is none, as on two drives."""
    folders = (f"{folder}{os.sep}" for name in names[:1] for folder in PurePath(name).parents)
    return next((each for each in folders if all(name.startswith(each) for name in names)), "")


def _ticks_s(duration_s: float) -> range:
    step_s = next((s for s in _TICKS_S if duration_s <= 8 * s), round(duration_s / 8))
    return range(0, int(duration_s) + 1, step_s)


def _matrix(shown: Similarities, findings: Iterable[Finding], root: str) -> dict[str, object]:
    places = {name: place for place, name in enumerate(shown.files)}
    percent = (100 * shown.cosines).round().astype(np.int8)
    return {
        "people": shown.people,
        "files": [name.removeprefix(root) for name in shown.files],
        "percent": base64.b64encode(percent.tobytes()).decode(),
        "findings": [
            {
                "kind": each.finding,
                "people": each.people,
                "isPair": each.either or each.finding == "duplicate",
                "files": [places[name] for name in each.files if name in places],
            }
            for each in findings
        ],
    }
