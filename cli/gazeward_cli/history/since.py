"""A moment in the past, as people type it."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from gazeward_agent.logbook.timeline import SeatHistory, read_timeline
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home

_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_UNIT = "s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?"
_AMOUNT = re.compile(rf"(\d{{1,9}}(?:\.\d+)?) ?({_UNIT})(?![a-z]) ?")
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_AND_TIME = re.compile(
    r"(?:(?P<word>[a-z]+)|(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?))?"
    r"(?:(?:^| )(?P<hour>\d\d?)(?=:| ?[ap]m)(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
    r" ?(?P<half>[ap]m)?)?"
)


def moment(text: str, now: float) -> float:
    """The time in seconds since 1970. With no zone it is local; with no date, the latest such."""
    words, found = " ".join(text.lower().split()), None
    for parse in (_ago, _local, _iso):
        with suppress(ValueError, OverflowError, OSError):
            found = found or parse(words, now)
    if found is None:
        raise GazewardError(
            f"Cannot tell when {text[:80]!r} is: give 8h, 3d, today, yesterday, 14:30, "
            "or a date with the year first, such as '2026-03-01 14:30'."
        )
    if found > now:
        raise GazewardError(f"{text!r} is in the future: give an earlier time.")
    return found


def _ago(words: str, now: float) -> float | None:
    words = words.removesuffix(" ago")
    if not words or _AMOUNT.sub("", words):
        return None
    return now - sum(float(count) * _UNITS_S[unit[0]] for count, unit in _AMOUNT.findall(words))


def _local(words: str, now: float) -> float | None:
    if not words or not (parts := _DAY_AND_TIME.fullmatch(words)):
        return None
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if parts["half"]:
        hour = range(1, 13).index(hour) + 1
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    clock, today = time(hour, minute, second), datetime.fromtimestamp(now)
    if parts["year"]:
        day = date(*map(int, parts.group("year", "month", "day")))
    elif parts["word"] in ("today", "yesterday"):
        day = today - timedelta(parts["word"] == "yesterday")
    elif parts["word"]:
        (weekday,) = (n for n, name in enumerate(_DAYS) if parts["word"] in (name, name[:3]))
        day = today - timedelta((today.weekday() - weekday) % 7 or 7 * (clock > today.time()))
    else:
        day = today - timedelta(clock > today.time())
    return datetime.combine(day, clock).timestamp()


def _iso(words: str, now: float) -> float:
    return datetime.fromisoformat(words.upper()).timestamp()


def history_since(home: Home, text: str | None) -> SeatHistory:
    """The seat's history from the time that `text` gives, or with no text, all of it."""
    now = datetime.now().timestamp()
    return read_timeline(home.logs, now, 0.0 if text is None else moment(text, now))
