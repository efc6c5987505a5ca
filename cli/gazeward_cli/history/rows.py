"""A timeline's rows as lines for people, and as records for CSV and JSON."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import IO, Any

import msgspec

from gazeward_agent.logbook.spans import Seat
from gazeward_agent.logbook.timeline import SET_BACK, Interval, Moment
from gazeward_agent.spreadsheet import inert
from gazeward_cli.printable import printable
from gazeward_protocol.checks import CheckReason
from gazeward_protocol.events import Source

_SEATS = {
    Seat.STRANGER: "A stranger",
    Seat.FAKE: "Gaze that was artificial, or a copy",
    Seat.UNKNOWN: "Somebody, not verified",
    Seat.EMPTY: "An empty chair",
    Seat.UNWATCHED: "Nothing was watching",
}
_MOMENTS = {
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
}
_LOCKS = {
    "lock": "The screen locked",
    "lock_failed": "The screen failed to lock",
    "lock_unconfirmed": "The lock command ran, and nothing confirmed a lock",
}
_CAUSES = {
    "stranger": "a stranger",
    "absent": "an empty chair",
    "unsure": "nobody was verified",
    "offline": "the tracker or agent was off",
    "doctor": "a test",
    "desktop": "not at gazeward's request",
    "failure": "the lock's service failed",
}
_FAILED_CHECKS = {
    CheckReason.NO_MATCH: "the gaze did not match",
    CheckReason.NOT_LIVE: "the gaze was not shown to be live",
    CheckReason.TOO_LITTLE_GAZE: "too little usable gaze",
    CheckReason.NO_TRACKER: "no gaze came",
    CheckReason.NOT_ENROLLED: "no usable enrolment",
    CheckReason.BUSY: "other checks were under way",
    CheckReason.NO_AGENT: "no agent answered",
    CheckReason.CANCELLED: "it was stopped",
}


class Record(msgspec.Struct, frozen=True):
    """A moment has no end. Only in an interval does `user` say who was there."""

    start: str
    end: str | None
    seconds: float | None
    what: str
    user: str | None
    verified_share: float | None
    source: str | None
    text: str
    details: dict[str, Any]

    @classmethod
    def of(cls, row: Interval | Moment) -> "Record":
        start, text = _stamp(row.start), in_words(row)
        if isinstance(row, Moment):
            user = user if isinstance(user := row.details.get("user"), str) else None
            return cls(start, None, None, row.what, user, None, None, text, row.details)
        seconds, share = round(row.end - row.start, 1), row.verified_share
        share = share and round(share, 3)
        return cls(start, _stamp(row.end), seconds, row.seat, row.user, share, row.source, text, {})


class Line(msgspec.Struct, frozen=True):
    """In local time. A moment has no end, length or seat."""

    day: str
    start: str
    text: str
    end: str = ""
    length: str = ""
    seat: Seat | None = None

    @classmethod
    def of(cls, row: Interval | Moment) -> "Line":
        start = datetime.fromtimestamp(row.start)
        common = f"{start:%A %Y-%m-%d}", f"{start:%H:%M:%S}", in_words(row)
        if isinstance(row, Moment):
            return cls(*common)
        end = datetime.fromtimestamp(row.end)
        return cls(*common, f"{end:%H:%M:%S}", _length(row.end - row.start), row.seat)


def in_words(row: Interval | Moment) -> str:
    text = _of_moment(row.what, row.details) if isinstance(row, Moment) else _of_interval(row)
    return printable(text)


def as_lines(rows: Iterable[Interval | Moment]) -> Iterator[str]:
    """Under a heading for each day."""
    for day, lines in groupby(map(Line.of, rows), lambda line: line.day):
        yield day
        for line in lines:
            until = line.end and f"to {line.end}"
            yield f"  {line.start} {until:11}  {line.length:>11}  {line.text}"


def write_csv(rows: Iterable[Interval | Moment], out: IO[str]) -> None:
    columns = Record.__struct_fields__[:-1]
    table = csv.writer(out, lineterminator="\n")
    table.writerow(columns)
    for record in map(Record.of, rows):
        cells = (getattr(record, column) for column in columns)
        table.writerow(inert(cell) if isinstance(cell, str) else cell for cell in cells)


def _of_interval(row: Interval) -> str:
    # Rounded down, so that only unbroken `verified` is 100%.
    text = (
        _SEATS.get(row.seat)
        or f"{row.user}, verified {int(100 * (row.verified_share or 0) + 1e-6)}%"
    )
    return text if row.source in (None, Source.LIVE) else f"{text} [{row.source}]"


def _of_moment(what: str, details: dict[str, Any]) -> str:
    with suppress(KeyError, TypeError, ValueError, OverflowError):  # another release's kind or form
        return _of_known(what, details)
    return " ".join([what, *(f"{key}={value}" for key, value in details.items())])


def _of_known(what: str, details: dict[str, Any]) -> str:
    user = details.get("user")
    if what == "expect":
        return f"Expecting {'anyone enrolled' if details.get('anyone') else user or 'nobody'}"
    if what == "import":
        was = f" from the export of {details['was']}" if details["was"] != user else ""
        return f"Imported {user}{was}" + (
            ", replacing the enrolment" if details["replaced"] else ""
        )
    if what == "snooze" and details["seconds"]:
        return f"{user} snoozed the lock for {_length(details['seconds'])}"
    if what == "snooze":
        return "The snooze was ended"
    if what == "check":
        outcome = "passed"
        if not details["passed"]:
            outcome = f"failed ({_worded(details['reason'], _FAILED_CHECKS)})"
        return f"A check of {user}{' with dots' if details.get('dots') else ''} {outcome}"
    if what in _LOCKS:
        return f"{_LOCKS[what]} ({_worded(details['cause'], _CAUSES)})"
    if what == SET_BACK:
        return f"The clock was set back by {_length(details['seconds'])}, so times repeat from here"
    return _MOMENTS[what].format_map(details)


def _worded(code: Any, words: Mapping[Any, str]) -> str:
    """A later release's code has only its own words."""
    return words.get(code) or str(code).replace("_", " ")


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
