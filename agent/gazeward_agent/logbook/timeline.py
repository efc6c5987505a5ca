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
SET_BACK = "clock_set_back"  # a moment, after which the times of earlier rows come again
_SWAP_S = 5.0  # of an empty chair, in which somebody else may sit down
_CARRIED_S = 30.0
_REJECTED = (Seat.STRANGER, Seat.FAKE)
_NO_EYE = {Seat.EMPTY, Seat.UNWATCHED}
# What may come between two spans of each kind without ending the interval, in order of rank.
_FLICKERS = {
    Seat.VERIFIED: {Seat.UNKNOWN, *_NO_EYE},
    # Across a lost eye, only `verified` shows that it is still the same person.
    Seat.STRANGER: {Seat.UNKNOWN},
    Seat.FAKE: {Seat.UNKNOWN},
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
    rows: list[Interval | Moment]  # by their starts, and anew after the clock was set back
    warnings: list[str]


def read_timeline(folder: Path, now: float, since: float = 0.0) -> Timeline:
    warnings: list[str] = []
    found = timeline(read_notes(folder, since, warnings.append), now, since)
    return Timeline(found.rows, warnings + found.warnings)


def timeline(notes: Iterable[Note], now: float, since: float = 0.0) -> Timeline:
    """It touches no file and no clock, and holds only what it returns."""
    moments: list[tuple[int, Moment]] = []
    spanner = Spanner()

    def passing() -> Iterator[Note]:
        for note in notes:
            yield note
            if note.what not in OF_STATES and note.time >= since:
                moments.append((len(spanner.setbacks), Moment(*note)))

    spans = _since(_not_carried_over(chain(spanner.spans(passing()), spanner.rest(now))), since)
    for seat, flickers in _FLICKERS.items():
        spans = _bridged(spans, seat, flickers)
    intervals = [(span.era, _interval(span)) for span in _joined(spans)]
    setbacks = [
        (era, Moment(after, SET_BACK, {"seconds": round(before - after, 3)}))
        for era, (before, after) in enumerate(spanner.setbacks, 1)
        if before >= since
    ]
    dated: list[tuple[int, Interval | Moment]] = [*setbacks, *moments, *intervals]
    rows = [row for _, row in sorted(dated, key=lambda each: (each[0], each[1].start))]
    has_old_run = any(m.what == "start" and "alive_s" not in m.details for _, m in moments)
    return Timeline(rows, [_OLD_LOG] if has_old_run or spanner.took_on_trust else [])


def _not_carried_over(spans: Iterable[Span]) -> Iterator[Span]:
    """Up to release 0.4, the agent's rejection of one person returned with the next one's eye.

    If such a rejection soon gives way, nobody knows whose that time was.
    """
    held: list[Span] = []
    is_after_gap = False
    for span in spans:
        if span.seat in _REJECTED and (held or is_after_gap):
            held.append(span)
        else:
            gives_way = span.seat in (Seat.UNKNOWN, Seat.VERIFIED)
            if held and gives_way and span.start - held[0].start <= _CARRIED_S:
                held = [replace(each, seat=Seat.UNKNOWN) for each in held]
            yield from (*held, span)
            held = []
        is_after_gap = span.seat is Seat.EMPTY and span.end - span.start >= _SWAP_S
    yield from held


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
