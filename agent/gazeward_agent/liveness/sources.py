"""What a copy can have been made from: the enrolment, and the gaze that has come before."""

from collections.abc import Sequence

from gazeward_agent.liveness import prints
from gazeward_agent.liveness.prints import Prints
from gazeward_agent.liveness.tape import Tape
from gazeward_agent.trace import Trace

TAPE_S = 300.0
HISTORY_PRINTS = 16_000  # about an hour of gaze


class Enrolled:
    def __init__(self, traces: Sequence[Trace]) -> None:
        tape = Tape.of(traces)
        self.moves, self.landmarks = tape.moves, tape.landmarks
        self.prints = prints.take(self.moves, self.landmarks, len(self.moves), len(self.moves))


class History:
    """The latest gaze, in a fixed amount of memory. It can outlive streams."""

    def __init__(self) -> None:
        self.tape = Tape(TAPE_S)
        self._prints = prints.blank(HISTORY_PRINTS)
        self._taken = 0

    def recall(self, new: Prints) -> float:
        """How much of these prints has been here before, beyond chance. Then keep them."""
        excess = prints.beyond_chance(new, self._prints, min(self._taken, HISTORY_PRINTS))
        prints.keep(new, self._prints, self._taken)
        self._taken += new.shape[1]
        return excess
