"""What the file names of GazeBase and BioEye say, and which labels are one."""

import re
import unicodedata
from pathlib import PurePath
from typing import NamedTuple

_GAZEBASE = re.compile(r"S_([1-9])(\d{3})_S([12])_([A-Z0-9]{3})\.csv(\.\w+)?")
_BIOEYE = re.compile(r"ID_(\d{3})_([123])\.txt(\.\w+)?")
_BIOEYE_FOLDER = re.compile(r"(RAN|TEX)_")
UNKNOWN_TASK = "any"


class Origin(NamedTuple):
    dataset: str
    person: str
    day: str
    session: str
    task: str


def origin_of(path: PurePath) -> Origin | None:
    """None for a file of neither data set. They share their people, and so their numbers."""
    if match := _GAZEBASE.fullmatch(path.name):
        day, number, session, task = match.group(1, 2, 3, 4)
        return Origin("gazebase", f"gazebase:{number}", day, session, task)
    if match := _BIOEYE.fullmatch(path.name):
        number, session = match.group(1, 2)
        folder = _BIOEYE_FOLDER.match(path.parent.name)
        task = folder[1] if folder else UNKNOWN_TASK
        return Origin(
            "bioeye", f"gazebase:{number}", "1y" if session == "3" else "1", session, task
        )
    return None


def plain_label(label: str) -> str:
    """The same for spellings that differ only in case, spaces or leading zeros."""
    return re.sub(r"(?<!\d)0+(?=\d)|\s", "", unicodedata.normalize("NFKC", label).casefold())
