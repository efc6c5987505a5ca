"""The seat's history as lines for people, and as records for CSV and JSON."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import IO, Any

import msgspec

from gazeward_agent.lock.policy import Cause
from gazeward_agent.logbook.audit import Note
from gazeward_agent.logbook.intervals import Interval, Occupant
from gazeward_agent.logbook.timeline import SET_BACK
from gazeward_cli.console import printable
from gazeward_protocol import CheckReason, Source
from gazeward_trainer.output import inert

_COLUMNS = "start", "end", "seconds", "what", "user", "verified_share", "source", "text"
_SEATS = {
    Occupant.STRANGER: "A stranger",
    Occupant.FAKE: "Gaze that was artificial, or a copy",
    Occupant.UNKNOWN: "Somebody, not verified",
    Occupant.EMPTY: "An empty chair",
    Occupant.UNWATCHED: "Nothing was watching",
}
_ACTS = {
    "start": "The agent started",
    "stop": "The agent stopped",
    "forgive": "Forgave failed tries",
    "refresh": "The agent added fresh gaze to {user}",
    "enrol": "Enrolled {user}",
    "add": "Added gaze to {user}",
    "replace": "Replaced the enrolment of {user}",
    "export": "Exported {user}",
    "remove": "Removed {user}",
    "keep_fresh": "Began keeping {user} fresh",
    "stop_keeping_fresh": "Stopped keeping {user} fresh",
    "gather": "Recorded a colleague for the calibration",
    "calibrate": "Calibrated on {colleagues} colleagues",
    "undo_calibration": "Undid the calibration",
    "clear_calibration": "Erased the calibration",
    "unlock": "The screen was unlocked",
    "reopen": "The screen's lock ended, by the password or by a crash",
    "locker_crashed": "The screen locker crashed, and left the screen open",
    "lock_service_failed": "The lock's service failed, and asked for the screen to lock",
    "lock": "The screen locked ({why})",
    "lock_failed": "The screen failed to lock ({why})",
    "lock_unconfirmed": "The lock command ran, and nothing confirmed a lock ({why})",
    SET_BACK: "The clock was set back by {length}, so times repeat from here",
}
_LOCKS = "lock", "lock_failed", "lock_unconfirmed"
# The cause of a lock, or the reason for a failed check
_WHY = {str(cause): cause.in_words for cause in Cause} | {
    "unsure": "nobody was verified",
    "offline": "the tracker or agent was off",
    "doctor": "a test",
    "desktop": "not at gazeward's request",
    "failure": "the lock's service failed",
    CheckReason.NO_MATCH: "the gaze did not match",
    CheckReason.NOT_LIVE: "the gaze was not shown to be live",
    CheckReason.TOO_LITTLE_GAZE: "too little usable gaze",
    CheckReason.NO_TRACKER: "no gaze came",
    CheckReason.NOT_ENROLLED: "no usable enrolment",
    CheckReason.BUSY: "other checks were under way",
    CheckReason.NO_AGENT: "no agent answered",
    CheckReason.CANCELLED: "it was stopped",
}


def as_record(row: Interval | Note) -> dict[str, object]:
    """A row for CSV or JSON. An act has no end, and only in an interval is `user` who was there."""
    record: dict[str, Any] = dict.fromkeys(_COLUMNS)
    record |= {"start": _stamp(row.start), "text": in_words(row)}
    if isinstance(row, Note):
        user = user if isinstance(user := row.details.get("user"), str) else None
        return record | {"what": row.what, "user": user, "details": row.details}
    record |= {"end": _stamp(row.end), "seconds": round(row.end - row.start, 1), "what": row.seat}
    share = row.verified_share and round(row.verified_share, 3)
    return record | {"user": row.user, "verified_share": share, "source": row.source, "details": {}}


class Line(msgspec.Struct, frozen=True):
    """A row for people, in local time. An act has no end, length or seat."""

    day: str
    start: str
    text: str
    end: str = ""
    length: str = ""
    seat: Occupant | None = None

    @classmethod
    def of(cls, row: Interval | Note) -> "Line":
        start = datetime.fromtimestamp(row.start)
        common = f"{start:%A %Y-%m-%d}", f"{start:%H:%M:%S}", in_words(row)
        if isinstance(row, Note):
            return cls(*common)
        end = datetime.fromtimestamp(row.end)
        return cls(*common, f"{end:%H:%M:%S}", _length(row.end - row.start), row.seat)


def in_words(row: Interval | Note) -> str:
    if isinstance(row, Note):
        with suppress(KeyError, TypeError, ValueError, OverflowError):  # from another release
            return printable(_act_in_words(row.what, row.details))
        return printable(" ".join([row.what, *(f"{k}={v}" for k, v in row.details.items())]))
    percent = int(100 * (row.verified_share or 0) + 1e-6)  # so only unbroken `verified` is 100%
    text = _SEATS.get(row.seat) or f"{row.user}, verified {percent}%"
    return printable(text if row.source in (None, Source.LIVE) else f"{text} [{row.source}]")


def _act_in_words(what: str, details: dict[str, Any]) -> str:
    user = details.get("user")
    code = str(details["cause"] if what in _LOCKS else details.get("reason"))
    why = _WHY.get(code) or code.replace("_", " ")  # a later release's code has only its own words
    length = _length(details["seconds"]) if what in ("snooze", SET_BACK) else ""
    match what:
        case "expect":
            return f"Expecting {'anyone enrolled' if details.get('anyone') else user or 'nobody'}"
        case "import":
            was = f" from the export of {details['was']}" if details["was"] != user else ""
            return f"Imported {user}{was}{', replacing the enrolment' * bool(details['replaced'])}"
        case "snooze":
            paused = f"{user} snoozed the lock for {length}"
            return paused if details["seconds"] else "The snooze was ended"
        case "check":
            outcome = "passed" if details["passed"] else f"failed ({why})"
            return f"A check of {user}{' with dots' if details.get('dots') else ''} {outcome}"
    return _ACTS[what].format_map(details | {"why": why, "length": length})


def as_lines(rows: Iterable[Interval | Note]) -> Iterator[str]:
    """A line for each row, under a heading for each day."""
    for day, lines in groupby(map(Line.of, rows), lambda line: line.day):
        yield day
        for line in lines:
            until = line.end and f"to {line.end}"
            yield f"  {line.start} {until:11}  {line.length:>11}  {line.text}"


def write_csv(rows: Iterable[Interval | Note], out: IO[str]) -> None:
    table = csv.writer(out, lineterminator="\n")
    table.writerow(_COLUMNS)
    for record in map(as_record, rows):
        cells = map(record.get, _COLUMNS)
        table.writerow(inert(cell) if isinstance(cell, str) else cell for cell in cells)


def _length(seconds: float) -> str:
    minutes, rest_s = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 24:
        return f"{hours // 24} d {hours % 24} h"
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {rest_s} s" if minutes else f"{rest_s} s"


def _stamp(time: float) -> str:
    return datetime.fromtimestamp(time).astimezone().isoformat(timespec="milliseconds")
