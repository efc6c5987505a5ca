"""Turns the agent's notes into intervals of one state each. Time with no notes is unwatched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from gazeward_agent.logbook.audit import ALIVE_S, DAMAGE, Note
from gazeward_protocol.events import Reason, State

OF_STATES = {"state", "alive", "sitting", "pause", DAMAGE}  # these show only as intervals
_OF_THE_AGENT = {*OF_STATES, "start", "stop"}
_MAX_SILENCE_S = 1.5 * ALIVE_S
_ONE_EVENT_S = 0.25
_SET_BACK_S = 1.0  # less does not show in times that are given to the second
_LONG_GAP_S = 30.0  # without an eye, after which the agent too takes it for a new sitting
_NOT_LIVING = (Reason.STILL_EYE, Reason.LOOPED_GAZE, Reason.ENROLMENT_REPLAYED)


class Occupant(StrEnum):
    VERIFIED = "verified"
    STRANGER = "stranger"  # rejected as not the person expected
    FAKE = "fake"  # rejected by the liveness guard
    UNKNOWN = "unknown"
    EMPTY = "empty"
    UNWATCHED = "unwatched"


@dataclass(slots=True)
class Interval:
    """A time with one occupant, in seconds since 1970."""

    start: float
    end: float
    seat: Occupant
    user: str | None  # only if verified
    source: str | None
    sitting: int  # another number wherever someone else may have sat down
    verified_s: float = 0.0
    era: int = 0  # how often the clock had been set back before it

    @property
    def verified_share(self) -> float | None:
        if self.seat is not Occupant.VERIFIED:
            return None
        return min(self.verified_s / (self.end - self.start), 1.0) if self.verified_s else 1.0


class IntervalReader:
    """Follows the log note by note, and gives an interval for the time between each two."""

    def __init__(self) -> None:
        self._time: float | None = None  # of the agent's latest note
        self._standing = _UNWATCHED
        self._sitting = 0
        self._eye_time = 0.0
        self._shows_life = False  # by `alive` notes, which releases up to 0.3 did not write
        self.setbacks: list[tuple[float, float]] = []  # of the clock: from when, to when
        self.took_on_trust = False  # a long silence of such a release was taken as watched

    def spans(self, notes: Iterable[Note]) -> Iterator[Interval]:
        last = Note(0.0, "", {})
        for note in (each for each in notes if each.what in _OF_THE_AGENT):
            is_one_event = last.what == "sitting" and note.start - last.start < _ONE_EVENT_S
            if is_one_event and note.what == "state":  # so the last person is not in this sitting
                self._standing = _standing(note.details)
            yield from self._until(note)
            self._follow(last := note)

    def rest(self, now: float) -> Iterator[Interval]:
        """The time after the last note. It counts as unwatched only once the next is overdue."""
        if self._time is not None:
            yield self._span(self._time, self._time)
            if self._standing[0] is Occupant.UNWATCHED or now - self._time > _MAX_SILENCE_S:
                self._lose_sight()
                yield self._span(self._time, max(now, self._time))

    def _until(self, note: Note) -> Iterator[Interval]:
        start, end = self._time, note.start
        if start is None:
            return
        seen_until = start
        if note.what == "pause" and isinstance(seconds := note.details.get("seconds"), int | float):
            seen_until = max(end - seconds, start)
        elif note.what not in ("start", "pause", DAMAGE):
            seen_until = max(end, start)
        if seen_until - start > _MAX_SILENCE_S and self._standing[0] is not Occupant.UNWATCHED:
            # An agent that wakes from sleep says `no_samples` before anything else.
            if self._shows_life or note.details.get("reason") == Reason.NO_SAMPLES:
                seen_until = start
            else:
                self.took_on_trust = True
        yield self._span(start, seen_until)
        if self._standing[0] not in (Occupant.EMPTY, Occupant.UNWATCHED):
            self._eye_time = seen_until
        if end < seen_until - _SET_BACK_S and note.what != DAMAGE:
            self.setbacks.append((seen_until, end))
        if seen_until != end or note.what == DAMAGE:
            self._lose_sight()
            if seen_until < end:
                yield self._span(seen_until, end)

    def _follow(self, note: Note) -> None:
        what, details = note.what, note.details
        if what != DAMAGE:
            self._time = note.start
        if what in ("start", "stop"):
            self._lose_sight()
            self._shows_life = "alive_s" in details
        elif what in ("state", "alive"):
            self._standing = _standing(details)
            self._shows_life |= what == "alive"
        if what == "sitting" or note.start - self._eye_time >= _LONG_GAP_S:
            self._sitting += 1

    def _lose_sight(self) -> None:
        self._standing = _UNWATCHED
        self._sitting += 1

    def _span(self, start: float, end: float) -> Interval:
        verified_s = end - start if self._standing[0] is Occupant.VERIFIED else 0.0
        return Interval(start, end, *self._standing, self._sitting, verified_s, len(self.setbacks))


_Standing = tuple[Occupant, str | None, str | None]  # with the user and the source
_UNWATCHED: _Standing = (Occupant.UNWATCHED, None, None)


def _standing(details: dict[str, object]) -> _Standing:
    state, user = details.get("state"), details.get("user")
    source = str(details["source"]) if details.get("source") else None
    if state == State.VERIFIED and isinstance(user, str):
        return Occupant.VERIFIED, user, source
    if state == State.REJECTED:
        return (
            Occupant.FAKE if details.get("reason") in _NOT_LIVING else Occupant.STRANGER,
            None,
            source,
        )
    if state == State.UNSURE:
        return Occupant.UNKNOWN, None, source
    return (Occupant.EMPTY, None, source) if state == State.ABSENT else _UNWATCHED
