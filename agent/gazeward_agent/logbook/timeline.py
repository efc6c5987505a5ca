"""Who was at the seat and when, and what was done there."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from gazeward_agent.logbook.reading import Note, read_notes
from gazeward_agent.logbook.spans import OF_STATES, Seat, Span, Spanner

MAX_FLICKER_S = 60.0  # a longer doubt stands by itself, under nobody's name
_SETTLING_S = 10.0  # a sitting is told from the last only after some gaze
_NO_EYE = {Seat.EMPTY, Seat.UNWATCHED}
# What may come between two spans of each kind without ending the interval, in order of rank.
_FLICKERS = {
    Seat.VERIFIED: {Seat.UNKNOWN, *_NO_EYE},
    Seat.STRANGER: {Seat.UNKNOWN, *_NO_EYE},
    Seat.FAKE: {Seat.UNKNOWN, *_NO_EYE},
    Seat.UNKNOWN: _NO_EYE,
}
_OLD_LOG = (
    "Part of the log is from a release that gave no signs of life: there, time before a crash"
    " or a sleep is shown as a gap."
)


class Interval(NamedTuple):
    """Times are seconds since 1970. A named one begins and ends with that person verified."""

    start: float
    end: float
    seat: Seat
    user: str | None
    source: str | None
    verified_share: float | None


class Moment(NamedTuple):
    start: float
    what: str
    details: dict[str, Any]


class Timeline(NamedTuple):
    rows: list[Interval | Moment]  # by their starts
    warnings: list[str]


def read_timeline(folder: Path, now: float, since: float = 0.0) -> Timeline:
    warnings: list[str] = []
    found = timeline(read_notes(folder, since, warnings.append), now, since)
    return Timeline(found.rows, warnings + found.warnings)


def timeline(notes: Iterable[Note], now: float, since: float = 0.0) -> Timeline:
    """It touches no file and no clock, and holds only what it returns."""
    moments, spanner = [], Spanner()

    def passing() -> Iterator[Note]:
        for note in notes:
            if note.what not in OF_STATES and note.time >= since:
                moments.append(Moment(*note))
            yield note

    spans = _since(chain(spanner.spans(passing()), spanner.rest(now)), since)
    for seat, flickers in _FLICKERS.items():
        spans = _bridged(spans, seat, flickers)
    intervals = [_interval(span) for span in _joined(spans)]
    rows: list[Interval | Moment] = [*moments, *intervals]
    rows.sort(key=lambda row: row.start)
    has_old_run = any(m.what == "start" and "alive_s" not in m.details for m in moments)
    return Timeline(rows, [_OLD_LOG] if has_old_run or spanner.took_on_trust else [])


def _since(spans: Iterable[Span], since: float) -> Iterator[Span]:
    for span in spans:
        if span.start >= since:
            yield span
        elif span.end > since:
            yield replace(span, start=since, verified_s=min(span.verified_s, span.end - since))


def _bridged(spans: Iterable[Span], seat: Seat, flickers: set[Seat]) -> Iterator[Span]:
    """Spans of this kind become one, with the flickers between them, within one sitting."""
    held: list[Span] = []  # such a span, and the flickers since
    for span in spans:
        if held and span.sitting == (first := held[0]).sitting:
            if _is_alike(first, span):
                first.end, first.verified_s = span.end, first.verified_s + span.verified_s
                del held[1:]
                continue
            if span.seat in flickers and span.end - first.end <= MAX_FLICKER_S:
                held.append(span)
                continue
        yield from held
        held = [span] if span.seat is seat else []
        if not held:
            yield span
    yield from held


def _joined(spans: Iterable[Span]) -> Iterator[Span]:
    """Neighbours that nothing tells apart become one, and what took no time goes."""
    last = None
    for span in spans:
        if span.end == span.start and span.seat not in (Seat.VERIFIED, Seat.STRANGER, Seat.FAKE):
            continue
        if last and _is_alike(last, span) and last.end == span.start:
            is_brief = min(last.end - last.start, span.end - span.start) < _SETTLING_S
            if span.seat in _NO_EYE or (is_brief and span.seat is not Seat.VERIFIED):
                last.end = span.end
                continue
        if last:
            yield last
        last = span
    if last:
        yield last


def _is_alike(a: Span, b: Span) -> bool:
    return a.seat is b.seat and a.user == b.user and a.source == b.source


def _interval(span: Span) -> Interval:
    share = None
    if span.seat is Seat.VERIFIED:
        share = min(span.verified_s / (span.end - span.start), 1.0) if span.verified_s else 1.0
    return Interval(span.start, span.end, span.seat, span.user, span.source, share)
