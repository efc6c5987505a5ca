"""What a copy can have been made from: the enrolment, and the gaze that has come before."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import numpy as np

from gazeward_agent.liveness import fingerprints
from gazeward_agent.liveness.fingerprints import Fingerprints
from gazeward_agent.liveness.movement import MovementBuffer
from gazeward_agent.signal.trace import Trace

TAPE_S = 300.0
HISTORY_PRINTS = 16_000  # about an hour of gaze


class Enrolled:
    def __init__(self, traces: Sequence[Trace]) -> None:
        tape = MovementBuffer.of(traces)
        self.moves, self.landmarks = tape.moves, tape.landmarks
        self.prints = fingerprints.take(
            self.moves, self.landmarks, len(self.moves), len(self.moves)
        )

    @classmethod
    def joined(cls, people: Sequence["Enrolled"]) -> "Enrolled":
        whole = cls([])
        parts = [whole, *people]
        starts = accumulate((len(each.moves) for each in parts), initial=0)
        marks = [
            each.landmarks + np.array([at, 0]) for each, at in zip(parts, starts, strict=False)
        ]
        whole.moves = np.concatenate([each.moves for each in parts])
        whole.landmarks = np.concatenate(marks)
        whole.prints = np.ascontiguousarray(np.hstack([each.prints for each in parts]))
        return whole


class History:
    """The latest gaze, in a fixed amount of memory. It can outlive streams.

    `earlier` is what `latest` gave in another run. The tapes are gaze, and are never handed out.
    """

    def __init__(self, earlier: bytes = b"") -> None:
        self.clear()
        self._keep(fingerprints.from_bytes(earlier))

    def clear(self) -> None:
        self.tapes: defaultdict[int, MovementBuffer] = defaultdict(partial(MovementBuffer, TAPE_S))
        self._prints = fingerprints.blank(HISTORY_PRINTS)
        self.taken = 0  # prints, the overwritten ones included

    def recall(self, new: Fingerprints) -> float:
        """How much of these prints has been here before, beyond chance. Then keep them."""
        excess = fingerprints.beyond_chance(new, self._prints, min(self.taken, HISTORY_PRINTS))
        self._keep(new)
        return excess

    def latest(self, count: int) -> bytes:
        """Up to this many prints, the oldest first."""
        first = self.taken - min(count, self.taken, HISTORY_PRINTS)
        return fingerprints.to_bytes(self._prints[:, np.arange(first, self.taken) % HISTORY_PRINTS])

    def _keep(self, new: Fingerprints) -> None:
        fingerprints.keep(new, self._prints, self.taken)
        self.taken += new.shape[1]
