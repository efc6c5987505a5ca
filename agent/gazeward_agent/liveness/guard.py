"""The guard that the core consults at every step."""

from collections.abc import Sequence

import numpy as np

from gazeward_agent.liveness.echo import loop_nats, playback_nats
from gazeward_agent.liveness.stillness import is_still
from gazeward_agent.liveness.tape import SIZE, TICK_MS, Moves, Tape
from gazeward_agent.trace import Trace
from gazeward_protocol.events import Reason

HISTORY_S = 300.0  # the longest loop that is noticed
ECHO_NATS = 55.0  # docs/liveness.md has what real people reach
# The short window notices a playback soon after it starts; the long one has enough saccades when
# they are sparse and noise hides the drift.
_SHORT_TICKS, _LONG_TICKS = round(1500 / TICK_MS), round(4000 / TICK_MS)
_MOST_SEAMS = 2  # of a spliced enrolment, in the short window
# An alarm outlasts its evidence by this many steps with an eye, to bridge a poor stretch.
_HOLD_STEPS = 5


class LivenessGuard:
    """Watches one stream. `nats` is the strongest evidence of a copy at the last step."""

    def __init__(self, enrolment: Sequence[Trace], rate_hz: float) -> None:
        self._live = Tape(HISTORY_S)
        enrolled = Tape.of(enrolment)
        self._enrolment = enrolled.moves, enrolled.landmarks
        self._long_turn = False
        self._reason: Reason | None = None
        self._hold = 0
        self.nats = 0.0

    def push(self, trace: Trace) -> Reason | None:
        """Take one step's samples; the reason why this is not a live eye, if there is one."""
        self._live.append(trace)
        moves = self._live.moves
        echo = self._echo(moves)
        if reason := Reason.STILL_EYE if is_still(moves) else echo:
            self._reason, self._hold = reason, _HOLD_STEPS
        elif self._hold and len(trace) and not np.isnan(moves[-1, SIZE]):
            self._hold -= 1
            if not self._hold:
                self._reason = None
        return self._reason

    def _echo(self, moves: Moves) -> Reason | None:
        live, enrolment = (moves, self._live.landmarks), self._enrolment
        # The two searches take turns at the long window, which halves its cost.
        self._long_turn = not self._long_turn
        playback = playback_nats(*live, _SHORT_TICKS, _MOST_SEAMS, *enrolment)
        loop = loop_nats(*live, _SHORT_TICKS)
        if self._long_turn:
            loop = max(loop, loop_nats(*live, _LONG_TICKS))
        else:
            playback = max(playback, playback_nats(*live, _LONG_TICKS, 0, *enrolment))
        self.nats = max(playback, loop)
        if playback >= ECHO_NATS:
            return Reason.ENROLMENT_REPLAYED
        return Reason.LOOPED_GAZE if loop >= ECHO_NATS else None
