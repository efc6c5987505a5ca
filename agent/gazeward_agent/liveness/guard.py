"""The guard that looks at every step of a stream, and the gaze that it knows copies of."""

from collections import defaultdict, deque
from collections.abc import Sequence
from functools import partial

import numpy as np

from gazeward_agent.liveness import fingerprints
from gazeward_agent.liveness.echo import loop_nats, playback_nats
from gazeward_agent.liveness.fingerprints import Fingerprints, beyond_chance, keep, take
from gazeward_agent.liveness.movement import CELL, TICK_MS, MovementBuffer, Tape, X, Y
from gazeward_agent.signal.trace import Trace
from gazeward_protocol.compiled import allocating, kernel
from gazeward_protocol.events import Reason

TAPE_S = 300.0
HISTORY_PRINTS = 16_000  # about an hour of gaze
# The evidence that raises an alarm. docs/research/benchmarks.md has what real people reach of each.
ECHO_NATS, PRINT_EXCESS = 55.0, 1.0
# The short window notices a playback soon after it starts. The long one has enough saccades when
# they are sparse and noise hides the drift.
_SHORT_TICKS, _LONG_TICKS = round(1500 / TICK_MS), round(4000 / TICK_MS)
_PRINT_STEPS = 8
_MOST_SEAMS = 2  # of a spliced enrolment, in the short window
_HOLD_STEPS = 5  # with an eye, by which an alarm outlasts its evidence, to bridge a poor signal

_STILL_CELLS = 95  # all that two seconds of samples give
_STRIDE_CELLS, _LEAST_STRIDES = 10, 60
# Root mean square of the way covered in a stride. Below the first an eye is frozen. Below the
# second it is still if a stride gets it little further than a single cell does.
_FROZEN_DEG, _QUIET_DEG, _LEAST_WANDER = 0.005, 0.25, 1.4
_TWITCH = 12.0  # a twitch there and back gets nowhere, but its square is this many times the mean


class Enrolled:
    """The gaze of one or more enrolments, as a tape and as fingerprints."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.tape = MovementBuffer.of(traces).tape
        self.prints = take(self.tape, len(self.tape[0]), len(self.tape[0]))

    @classmethod
    def joined(cls, people: Sequence["Enrolled"]) -> "Enrolled":
        whole = cls([])
        moves, sizes, marks = zip(whole.tape, *(each.tape for each in people), strict=True)
        starts = np.cumsum([0, *map(len, sizes)])
        moved = [own + np.array([start, 0]) for own, start in zip(marks, starts, strict=False)]
        whole.tape = np.concatenate(moves), np.concatenate(sizes), np.concatenate(moved)
        whole.prints = np.ascontiguousarray(np.hstack([each.prints for each in (whole, *people)]))
        return whole


class History:
    """The latest gaze, in a fixed amount of memory. It can outlive streams.

    `earlier` is what `latest` gave in another run. The tapes are gaze, and are never handed out.
    """

    def __init__(self, earlier: bytes = b"") -> None:
        self.clear()
        prints = fingerprints.from_bytes(earlier)[:, -HISTORY_PRINTS:]
        self.taken = prints.shape[1]  # the overwritten ones included
        self.prints[:, : self.taken] = prints

    def clear(self) -> None:
        self.tapes: defaultdict[int, MovementBuffer] = defaultdict(partial(MovementBuffer, TAPE_S))
        self.prints = np.empty((fingerprints.PRINT_BYTES, HISTORY_PRINTS), np.int8)
        self.taken = 0

    def latest(self, count: int) -> bytes:
        """Up to this many prints, the oldest first."""
        first = self.taken - min(count, self.taken, HISTORY_PRINTS)
        return fingerprints.to_bytes(self.prints[:, np.arange(first, self.taken) % HISTORY_PRINTS])


class LivenessGuard:
    """Watches one eye of one stream. `nats` and `excess` are the last step's evidence of a copy."""

    def __init__(self, enrolled: Enrolled, history: History, track: int = 0) -> None:
        """A stream's second eye is track 1 of the history."""
        self._enrolled, self._history, self._track = enrolled, history, track
        self._ticks = 0  # of this stream; those before it are a source, and not on trial
        self._long_turn = False
        self._playbacks: deque[float] = deque(
            maxlen=_PRINT_STEPS
        )  # the excess of each step's prints
        self._loops: deque[float] = deque(maxlen=_PRINT_STEPS)
        self._reason: Reason | None = None
        self._hold = 0
        self.nats = self.excess = 0.0

    def push(self, trace: Trace) -> Reason | None:
        """Take one step's samples, and return the reason why this is no live eye, if any."""
        history, enrolled = self._history, self._enrolled
        buffer = history.tapes[self._track]
        new_ticks = buffer.append(trace)
        tape, self._long_turn = buffer.tape, not self._long_turn
        self._ticks = min(self._ticks + new_ticks, len(tape[1]))
        sources = enrolled.tape, enrolled.prints, history.prints, history.taken
        is_still, echoes, excesses, history.taken = _examine(
            tape, self._ticks, new_ticks, self._long_turn, *sources
        )
        self._playbacks.append(excesses[0])
        self._loops.append(excesses[1])
        self.nats, self.excess = max(echoes), max(sum(self._playbacks), sum(self._loops))
        if is_still:
            self._reason, self._hold = Reason.STILL_EYE, _HOLD_STEPS
        elif self.nats >= ECHO_NATS:
            self._reason, self._hold = _copied(echoes[0], ECHO_NATS), _HOLD_STEPS
        elif self.excess >= PRINT_EXCESS and any(excesses):
            self._reason, self._hold = _copied(sum(self._playbacks), PRINT_EXCESS), _HOLD_STEPS
        elif self._hold and len(trace) and not np.isnan(tape[1][-1]):
            self._hold -= 1
        return self._reason if self._hold else None


def _copied(playback: float, limit: float) -> Reason:
    return Reason.ENROLMENT_REPLAYED if playback >= limit else Reason.LOOPED_GAZE


@kernel
def _examine(
    tape: Tape,
    ticks: int,
    new_ticks: int,
    long_turn: bool,
    enrolled: Tape,
    enrolled_prints: Fingerprints,
    earlier_prints: Fingerprints,
    taken: int,
) -> tuple[bool, tuple[float, float], tuple[float, float], int]:
    """Judge the tape's last `ticks`, and add the prints of its `new_ticks` to the earlier ones.

    Returns whether the eye is still; the echo and the prints' excess, each against the enrolment
    and against earlier gaze; and how many prints have been taken.
    """
    short, long = min(_SHORT_TICKS, ticks), min(_LONG_TICKS, ticks)
    playback, loop = playback_nats(tape, short, _MOST_SEAMS, enrolled), loop_nats(tape, short)
    if long_turn:  # the two searches take turns at the long window, which halves its cost
        loop = max(loop, loop_nats(tape, long))
    else:
        playback = max(playback, playback_nats(tape, long, 0, enrolled))
    new = take(tape, ticks, new_ticks)
    excesses = (
        beyond_chance(new, enrolled_prints, enrolled_prints.shape[1]),
        beyond_chance(new, earlier_prints, min(taken, HISTORY_PRINTS)),
    )
    return _is_still(tape, ticks), (playback, loop), excesses, keep(new, earlier_prints, taken)


@allocating
def _is_still(tape: Tape, ticks: int) -> bool:
    """Whether the eye has stopped wandering. A live one drifts even as it stares."""
    moves, sizes, _ = tape
    first = len(moves) - 1 - (_STILL_CELLS - 1) * CELL
    if first < len(moves) - ticks:
        return False
    x, y = np.empty(_STILL_CELLS + 1), np.empty(_STILL_CELLS + 1)
    x[0] = y[0] = 0.0
    near, far, largest, strides, unbroken = 0.0, 0.0, 0.0, 0, 0
    for i in range(1, _STILL_CELLS + 1):
        tick = first + (i - 1) * CELL
        if np.isnan(sizes[tick]):
            x[i], y[i], unbroken = 0.0, 0.0, 0
            continue
        if sizes[tick] > 4 * _QUIET_DEG:
            return False
        x[i], y[i] = x[i - 1] + moves[tick, X], y[i - 1] + moves[tick, Y]
        unbroken += 1
        if unbroken >= _STRIDE_CELLS:
            near += sizes[tick] ** 2
            largest = max(largest, sizes[tick] ** 2)
            far += (x[i] - x[i - _STRIDE_CELLS]) ** 2 + (y[i] - y[i - _STRIDE_CELLS]) ** 2
            strides += 1
    if strides < _LEAST_STRIDES:
        return False
    near_deg, far_deg = np.sqrt(near / strides), np.sqrt(far / strides)
    is_quiet = far_deg < min(_QUIET_DEG, _LEAST_WANDER * near_deg)
    return bool(far_deg < _FROZEN_DEG or (is_quiet and largest < _TWITCH * near_deg**2))
