"""Who was at the seat and when, and what was done there."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from gazeward_agent.logbook.audit import Note, read_notes
from gazeward_agent.logbook.intervals import OF_STATES, Interval, IntervalReader, Occupant

MAX_FLICKER_S = 60.0  # a longer doubt stands by itself, under nobody's name
_SETTLING_S = 10.0  # a sitting is told from the last only after some gaze
SET_BACK = "clock_set_back"  # a moment, after which the times of earlier rows come again
_SWAP_S = 5.0  # of an empty chair, in which somebody else may sit down
_CARRIED_S = 30.0
_REJECTED = (Occupant.STRANGER, Occupant.FAKE)
_NO_EYE = {Occupant.EMPTY, Occupant.UNWATCHED}
# For each kind of interval, the kinds that may briefly interrupt it. Earlier rows are joined first.
_FLICKERS = {
    Occupant.VERIFIED: {Occupant.UNKNOWN, *_NO_EYE},
    # Across a lost eye, only `verified` shows that it is still the same person.
    Occupant.STRANGER: {Occupant.UNKNOWN},
    Occupant.FAKE: {Occupant.UNKNOWN},
    Occupant.UNKNOWN: _NO_EYE,
}
_OLD_LOG = (
    "Part of the log is from a release that gave no signs of life: there, time before a crash"
    " or a sleep is shown as a gap."
)


class SeatHistory(NamedTuple):
    rows: list[Interval | Note]  # by their starts, and anew after the clock was set back
    warnings: list[str]


def read_timeline(folder: Path, now: float, since: float = 0.0) -> SeatHistory:
    warnings: list[str] = []
    found = timeline(read_notes(folder, since, warnings.append), now, since)
    return SeatHistory(found.rows, warnings + found.warnings)


def timeline(notes: Iterable[Note], now: float, since: float = 0.0) -> SeatHistory:
    """The intervals and acts that the notes tell of, from `since` on. It reads no file or clock."""
    moments: list[tuple[int, Note]] = []
    reader = IntervalReader()

    def passing() -> Iterator[Note]:
        for note in notes:
            yield note
            if note.what not in OF_STATES and note.start >= since:
                moments.append((len(reader.setbacks), note))

    spans = _since(_not_carried_over(chain(reader.spans(passing()), reader.rest(now))), since)
    for seat, flickers in _FLICKERS.items():
        spans = _bridged(spans, seat, flickers)
    intervals = [(span.era, span) for span in _joined(spans)]
    setbacks = [
        (era, Note(after, SET_BACK, {"seconds": round(before - after, 3)}))
        for era, (before, after) in enumerate(reader.setbacks, 1)
        if before >= since
    ]
    dated: list[tuple[int, Interval | Note]] = [*setbacks, *moments, *intervals]
    rows = [row for _, row in sorted(dated, key=lambda each: (each[0], each[1].start))]
    has_old_run = any(m.what == "start" and "alive_s" not in m.details for _, m in moments)
    return SeatHistory(rows, [_OLD_LOG] if has_old_run or reader.took_on_trust else [])


def _not_carried_over(spans: Iterable[Interval]) -> Iterator[Interval]:
    """Counts a brief rejection just after an empty chair as unknown.

    Up to release 0.4, the agent's rejection of one person came back with the next person's eye.
    """
    held: list[Interval] = []
    is_after_gap = False
    for span in spans:
        if span.seat in _REJECTED and (held or is_after_gap):
            held.append(span)
        else:
            gives_way = span.seat in (Occupant.UNKNOWN, Occupant.VERIFIED)
            if held and gives_way and span.start - held[0].start <= _CARRIED_S:
                held = [replace(each, seat=Occupant.UNKNOWN) for each in held]
            yield from (*held, span)
            held = []
        is_after_gap = span.seat is Occupant.EMPTY and span.end - span.start >= _SWAP_S
    yield from held


def _since(spans: Iterable[Interval], since: float) -> Iterator[Interval]:
    for span in spans:
        if span.start >= since:
            yield span
        elif span.end > since:
            yield replace(span, start=since, verified_s=min(span.verified_s, span.end - since))


def _bridged(
    spans: Iterable[Interval], seat: Occupant, flickers: set[Occupant]
) -> Iterator[Interval]:
    """Joins intervals of this kind within a sitting, across brief ones of the `flickers` kinds."""
    held: list[Interval] = []  # such a span, and the flickers since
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


def _joined(spans: Iterable[Interval]) -> Iterator[Interval]:
    """Joins neighbouring intervals that nothing tells apart, and drops those of no length."""
    last = None
    for span in spans:
        if span.end == span.start and span.seat not in (
            Occupant.VERIFIED,
            Occupant.STRANGER,
            Occupant.FAKE,
        ):
            continue
        if last and _is_alike(last, span) and last.end == span.start:
            is_brief = min(last.end - last.start, span.end - span.start) < _SETTLING_S
            if span.seat in _NO_EYE or (is_brief and span.seat is not Occupant.VERIFIED):
                last.end = span.end
                continue
        if last:
            yield last
        last = span
    if last:
        yield last


def _is_alike(a: Interval, b: Interval) -> bool:
    return a.seat is b.seat and a.user == b.user and a.source == b.source
