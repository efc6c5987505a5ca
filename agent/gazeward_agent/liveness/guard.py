"""The guard that the core consults at every step."""

from collections import deque

import numpy as np

from gazeward_agent.liveness import fingerprints
from gazeward_agent.liveness.echo import loop_nats, playback_nats
from gazeward_agent.liveness.movement import SIZE, TICK_MS, Moves
from gazeward_agent.liveness.sources import Enrolled, History
from gazeward_agent.liveness.stillness import is_still
from gazeward_agent.signal.trace import Trace
from gazeward_protocol.events import Reason

# docs/research/benchmarks.md has what real people reach of each.
ECHO_NATS = 55.0
PRINT_EXCESS = 1.0
# The short window notices a playback soon after it starts; the long one has enough saccades when
# they are sparse and noise hides the drift.
_SHORT_TICKS, _LONG_TICKS = round(1500 / TICK_MS), round(4000 / TICK_MS)
_PRINT_STEPS = 8
_MOST_SEAMS = 2  # of a spliced enrolment, in the short window
# An alarm outlasts its evidence by this many steps with an eye, to bridge a poor stretch.
_HOLD_STEPS = 5


class LivenessGuard:
    """Watches one eye of one stream. `nats` and `excess` are the last step's evidence of a copy."""

    def __init__(self, enrolled: Enrolled, history: History, track: int = 0) -> None:
        """A stream's second eye is track 1 of the history."""
        self._enrolled, self._history, self._track = enrolled, history, track
        self._ticks = 0  # of this stream; those before it are a source, and not on trial
        self._long_turn = False
        self._excesses: deque[tuple[float, float]] = deque(maxlen=_PRINT_STEPS)
        self._reason: Reason | None = None
        self._hold = 0
        self.nats = self.excess = 0.0

    def push(self, trace: Trace) -> Reason | None:
        """Take one step's samples; the reason why this is not a live eye, if there is one."""
        tape = self._history.tapes[self._track]
        new_ticks = tape.append(trace)
        moves = tape.moves
        self._ticks = min(self._ticks + new_ticks, len(moves))
        own = moves[len(moves) - self._ticks :]
        echo, match = self._echo(moves), self._match(moves, new_ticks)
        if reason := Reason.STILL_EYE if is_still(own) else echo or match:
            self._reason, self._hold = reason, _HOLD_STEPS
        elif self._hold and len(trace) and not np.isnan(moves[-1, SIZE]):
            self._hold -= 1
            if not self._hold:
                self._reason = None
        return self._reason

    def _echo(self, moves: Moves) -> Reason | None:
        live = moves, self._history.tapes[self._track].landmarks
        source = self._enrolled.moves, self._enrolled.landmarks
        short, long = min(_SHORT_TICKS, self._ticks), min(_LONG_TICKS, self._ticks)
        # The two searches take turns at the long window, which halves its cost.
        self._long_turn = not self._long_turn
        has_source = len(self._enrolled.moves) > 0  # or a first `enroll` would compile the search
        playback = playback_nats(*live, short, _MOST_SEAMS, *source) if has_source else 0.0
        loop = loop_nats(*live, short)
        if self._long_turn:
            loop = max(loop, loop_nats(*live, long))
        elif has_source:
            playback = max(playback, playback_nats(*live, long, 0, *source))
        self.nats = max(playback, loop)
        return _copied(playback, loop, ECHO_NATS)

    def _match(self, moves: Moves, new_ticks: int) -> Reason | None:
        new = fingerprints.take(
            moves, self._history.tapes[self._track].landmarks, self._ticks, new_ticks
        )
        known = self._enrolled.prints
        latest = fingerprints.beyond_chance(new, known, known.shape[1]), self._history.recall(new)
        self._excesses.append(latest)
        playback, loop = map(sum, zip(*self._excesses, strict=True))
        self.excess = max(playback, loop)
        return _copied(playback, loop, PRINT_EXCESS) if any(latest) else None


def _copied(playback: float, loop: float, limit: float) -> Reason | None:
    if playback >= limit:
        return Reason.ENROLMENT_REPLAYED
    return Reason.LOOPED_GAZE if loop >= limit else None
