"""Which of one eye's steps show an eye at all. The others are no evidence of anybody."""

import math
from collections import deque

from gazeward_agent.signal.meter import MOVEMENT, Step
from gazeward_agent.signal.quality import is_padded, noise_limit_deg
from gazeward_agent.signal.tables import STEP_MS, Tables

GAP_MS = 2000.0 - STEP_MS  # so that no `verified` still stands 2 s after the eye was lost

_PADDING_MEMORY_MS = 1000.0  # of movement
# A tracker that finds a pupil now and then in an empty chair's surroundings
_PATCHY_STEPS, _MIN_PATCHY_STEPS, _MIN_VALID_SHARE = 6, 4, 0.42


class QualityGate:
    def __init__(self, rate_hz: float) -> None:
        self._rate_hz, self._noise_limit_deg = rate_hz, noise_limit_deg(rate_hz)
        self._movement_ms = [0.0 for _ in Step._fields[MOVEMENT]]
        self._valid_shares: deque[float] = deque(maxlen=_PATCHY_STEPS)
        self.is_padded = self.is_patchy = self.is_poor = False

    def sift(self, step: Step, tables: Tables) -> tuple[Step, Tables]:
        kept = math.exp(-step.moving_ms / _PADDING_MEMORY_MS)
        pairs = zip(self._movement_ms, list(step)[MOVEMENT], strict=True)
        self._movement_ms = [kept * earlier + latest for earlier, latest in pairs]
        self.is_padded = is_padded(self._rate_hz, *self._movement_ms)
        shares = self._valid_shares
        if step.gap_ms >= GAP_MS:
            shares.clear()
        elif step.samples:
            shares.append(step.valid_share)
        self.is_patchy = len(shares) >= _MIN_PATCHY_STEPS and sum(shares) < _MIN_VALID_SHARE * len(
            shares
        )
        self.is_poor = self.is_patchy or step.jumps > 0 or step.noise_deg > self._noise_limit_deg
        if self.is_padded or self.is_poor:
            return step._replace(usable_ms=0.0), {name: rows[:0] for name, rows in tables.items()}
        return step, tables
