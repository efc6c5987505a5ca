"""What the page's views ask for and do.

Each function names what it needs as its parameters: `backend`, a `recogniser`, or keys of the
posted JSON. The server runs it in a thread. Strings in a list are reworded for the page.
"""

import io
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import platformdirs
from msgspec.structs import asdict, replace

from gazeward_agent.enrolment.identity import namesakes
from gazeward_agent.enrolment.quality import fitness_in
from gazeward_agent.recogniser import CoreRecogniser
from gazeward_agent.scoring.cohort import MIN_PEOPLE
from gazeward_agent.store import checked_name
from gazeward_cli.doctor.site import CohortReport
from gazeward_cli.enrolment import users
from gazeward_cli.enrolment.cohort import CohortEdit
from gazeward_cli.history.rows import Line, write_csv
from gazeward_cli.history.since import history_since
from gazeward_cli.ui.backend import Backend
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import write_private
from gazeward_protocol.transport import control

MAX_LINES = 2000  # of history; a year's would stall the browser


def expect(user: str | None, anyone: bool) -> None:
    control.expect(user, anyone=anyone)


def check_name(backend: Backend, name: str) -> dict[str, object]:
    """What a name would mean, while it is being typed."""
    name = checked_name(name)
    doubts = [each.text for each in namesakes(backend.store, name)]
    return {"name": name, "enrolled": name in backend.store, "namesakes": doubts}


def people(backend: Backend, recogniser: CoreRecogniser) -> list[dict[str, object]]:
    store, now, demands = backend.store, datetime.now(UTC), CohortReport(recogniser).demands
    rows = []
    for summary in users.summaries(store):
        name, advice = summary.user, {}
        rows.append(row := asdict(summary) | {"name": name, "age_days": None, "fitness": None})
        if summary.error:
            advice["Damaged"] = backend.worded(summary.error)
        else:
            described, fitness = store.describe(name), fitness_in(store, recogniser.scorer, name)
            row |= {"age_days": max(0, (now - described.newest).days), "fitness": fitness}
            if users.ageing(described, now):
                advice["Aged"] = "Eyes change, so verifying may be slow or fail. Add a sitting."
            if fitness.shortage:
                advice["Short"] = "With so little gaze, verifying is slower. Add a sitting."
        if name in demands and demands[name].look_alikes:
            advice["Look-alike"] = "Somebody here scores much the same: see [Site](#site)."
        row |= {"quality": ", ".join(advice) or "Good", "advice": list(advice.values())}
    return rows


def remove(backend: Backend, name: str) -> list[str]:
    return [f"Erased the gaze of {name}. What is left:", *users.remove(backend.home, name)]


def export(backend: Backend, name: str) -> list[str]:
    backend.store.export(name, path := _free_download(checked_name(name), ".gaze"))
    return [f"Wrote {path}", "It is biometric data, and not encrypted. Only you can read it."]


def site(backend: Backend, recogniser: CoreRecogniser) -> dict[str, object]:
    report = CohortReport(recogniser)
    return {
        "findings": [replace(e, remedy=backend.worded(e.remedy)) for e in report.findings()],
        "people": report.people,
        "needed": MIN_PEOPLE,
        "has_gaze": backend.store.has_colleagues(),  # in use, or kept as a way back
        "unsettled": [name for name, each in report.demands.items() if each.alike_colleagues],
    }


def read_folder(
    backend: Backend, recogniser: CoreRecogniser, path: str, confirmed: bool
) -> list[str]:
    """`confirmed` says that any earlier colleagues may be erased."""
    typed = path.strip()
    folder = Path.home() / typed[2:] if typed.startswith("~/") else Path(typed)
    if not (folder.is_absolute() and folder.is_dir()):
        raise GazewardError("There is no such folder on this computer: give its full path.")
    (edit := CohortEdit(recogniser)).read([folder], backend.read_config().bridge)
    doubts, save = edit.unsaved()
    if doubts and not confirmed:
        raise GazewardError(f"{doubts[0].text} Read the folder again, and agree to that.")
    return save()


def settle(recogniser: CoreRecogniser, name: str) -> list[str]:
    (edit := CohortEdit(recogniser)).settle(name)
    return edit.unsaved().save()


def clear(backend: Backend) -> list[str]:
    backend.store.clear_calibration()
    return ["Erased every colleague's gaze."]


def history(backend: Backend, since: str) -> dict[str, object]:
    rows, warnings = history_since(backend.home, since or None)
    lines = [Line.of(row) for row in reversed(rows[-MAX_LINES:])]
    return {"lines": lines, "left_out": len(rows) - len(lines), "warnings": warnings}


def save_history(backend: Backend, since: str) -> list[str]:
    write_csv(history_since(backend.home, since or None).rows, table := io.StringIO())
    path = _free_download("gazeward-history", ".csv")
    write_private(path, table.getvalue().encode("utf-8-sig"))  # with the mark that Excel needs
    return [f"Wrote {path}", "It shows who was here and when. Only you can read it."]


def _free_download(stem: str, suffix: str) -> Path:
    """Where to save a file. The server writes it, since a browser's download is not private."""
    downloads = platformdirs.user_downloads_path()
    folder = downloads if downloads.is_dir() else Path.home()
    paths = (folder / f"{stem}{f' ({n})' if n > 1 else ''}{suffix}" for n in count(1))
    return next(each for each in paths if not each.exists())


REQUESTS: dict[str, Callable[..., object]] = {
    "GET /people": people,
    "GET /site": site,
    "POST /expect": expect,
    "POST /forgive": lambda: control.forgive(),
    "POST /name": check_name,
    "POST /people/remove": remove,
    "POST /people/export": export,
    "POST /site/folder": read_folder,
    "POST /site/same": settle,
    "POST /site/clear": clear,
    "POST /history": history,
    "POST /history/save": save_history,
}
