"""The guard that looks at every step of a stream, and the gaze that it knows copies of."""

from collections import defaultdict, deque
from collections.abc import Sequence
from functools import partial

import numpy as np

from gazeward_agent.compiled import kernel
from gazeward_agent.liveness import fingerprints
from gazeward_agent.liveness.echo import loop_nats, playback_nats
from gazeward_agent.liveness.fingerprints import Fingerprints
from gazeward_agent.liveness.movement import CELL, TICK_MS, MovementBuffer, Tape, X, Y
from gazeward_agent.signal.trace import Trace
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
        self.prints = fingerprints.take(self.tape, len(self.tape[0]), len(self.tape[0]))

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
        self._prints[:, : self.taken] = prints

    def clear(self) -> None:
        self.tapes: defaultdict[int, MovementBuffer] = defaultdict(partial(MovementBuffer, TAPE_S))
        self._prints = np.zeros((fingerprints.PRINT_BYTES, HISTORY_PRINTS), np.int8)
        self.taken = 0

    def recall(self, new: Fingerprints) -> float:
        """How much of these prints has been here before, beyond chance. They are then kept."""
        excess = fingerprints.beyond_chance(new, self._prints, min(self.taken, HISTORY_PRINTS))
        self.taken = fingerprints.keep(new, self._prints, self.taken)
        return excess

    def latest(self, count: int) -> bytes:
        """Up to this many prints, the oldest first."""
        first = self.taken - min(count, self.taken, HISTORY_PRINTS)
        return fingerprints.to_bytes(self._prints[:, np.arange(first, self.taken) % HISTORY_PRINTS])


class LivenessGuard:
    """Watches one eye of one stream. `nats` and `excess` are the last step's evidence of a copy."""

    def __init__(self, enrolled: Enrolled, history: History, track: int = 0) -> None:
        """A stream's second eye is track 1 of the history."""
        self._enrolled, self._history, self._track = enrolled, history, track
        self._ticks = 0  # of this stream; those before it are a source, and not on trial
        self._long_turn = False
        self._excesses: tuple[deque[float], ...] = tuple(
            deque(maxlen=_PRINT_STEPS) for _ in range(2)
        )
        self._reason: Reason | None = None
        self._hold = 0
        self.nats = self.excess = 0.0

    def push(self, trace: Trace) -> Reason | None:
        """Take one step's samples, and return the reason why this is no live eye, if any."""
        buffer = self._history.tapes[self._track]
        new_ticks = buffer.append(trace)
        tape = buffer.tape
        self._ticks = min(self._ticks + new_ticks, len(tape[1]))
        echo, match = self._echo(tape), self._match(tape, new_ticks)
        if reason := Reason.STILL_EYE if _is_still(tape, self._ticks) else echo or match:
            self._reason, self._hold = reason, _HOLD_STEPS
        elif self._hold and len(trace) and not np.isnan(tape[1][-1]):
            self._hold -= 1
            if not self._hold:
                self._reason = None
        return self._reason

    def _echo(self, tape: Tape) -> Reason | None:
        short, long = min(_SHORT_TICKS, self._ticks), min(_LONG_TICKS, self._ticks)
        playback = playback_nats(tape, short, _MOST_SEAMS, self._enrolled.tape)
        loop = loop_nats(tape, short)
        # The two searches take turns at the long window, which halves its cost.
        self._long_turn = not self._long_turn
        if self._long_turn:
            loop = max(loop, loop_nats(tape, long))
        else:
            playback = max(playback, playback_nats(tape, long, 0, self._enrolled.tape))
        self.nats = max(playback, loop)
        return _copied(playback, ECHO_NATS) if self.nats >= ECHO_NATS else None

    def _match(self, tape: Tape, new_ticks: int) -> Reason | None:
        new, known = fingerprints.take(tape, self._ticks, new_ticks), self._enrolled.prints
        playbacks, loops = self._excesses
        playbacks.append(fingerprints.beyond_chance(new, known, known.shape[1]))
        loops.append(self._history.recall(new))
        playback = sum(playbacks)
        self.excess = max(playback, sum(loops))
        is_copy = self.excess >= PRINT_EXCESS and (playbacks[-1] or loops[-1])
        return _copied(playback, PRINT_EXCESS) if is_copy else None


def _copied(playback: float, limit: float) -> Reason:
    return Reason.ENROLMENT_REPLAYED if playback >= limit else Reason.LOOPED_GAZE


@kernel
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
