"""Which steps of a stream show an eye at all. The others are no evidence of anybody."""

import math
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from typing import TypeAlias

import msgspec
import numpy as np

from gazeward_agent.decision.states import Signal
from gazeward_agent.decision.stretch import LAPSE_MS
from gazeward_agent.matchers.extraction import eyes_of
from gazeward_agent.signal.columns import KIND, SACCADE
from gazeward_agent.signal.meter import Step
from gazeward_agent.signal.quality import is_padded, known_median, noise_limit_deg, supports_rate
from gazeward_agent.signal.tables import EVENTS, STEP_MS, STEPS, Tables
from gazeward_protocol.events import Quality, Reason
from gazeward_protocol.samples import Eye, StreamInfo

# What each eye showed in one step
Seen: TypeAlias = Mapping[Eye, tuple[Step, Tables]]

GAP_MS = 2000.0 - STEP_MS  # so that no `verified` still stands 2 s after the eye was lost

_PADDING_MEMORY_MS = 1000.0  # of movement
# A tracker that finds a pupil now and then in an empty chair's surroundings
_PATCHY_STEPS, _MIN_PATCHY_STEPS, _MIN_VALID_SHARE = 6, 4, 0.42
_QUALITY_STEPS, _GOOD_VALID_SHARE = 8, 0.5


class QualityGate:
    def __init__(self, rate_hz: float) -> None:
        self._rate_hz, self._noise_limit_deg = rate_hz, noise_limit_deg(rate_hz)
        self._moving_ms = self._repeated_ms = self._smooth_ms = 0.0
        self._valid_shares: deque[float] = deque(maxlen=_PATCHY_STEPS)
        self.is_padded = self.is_poor = False

    def sift(self, step: Step, tables: Tables) -> tuple[Step, Tables]:
        """The step as it is, or emptied if its signal is interpolated or poor."""
        kept = math.exp(-step.moving_ms / _PADDING_MEMORY_MS)
        self._moving_ms = moving_ms = kept * self._moving_ms + step.moving_ms
        self._repeated_ms = kept * self._repeated_ms + step.repeated_ms
        self._smooth_ms = kept * self._smooth_ms + step.smooth_ms
        self.is_padded = is_padded(self._rate_hz, moving_ms, self._repeated_ms, self._smooth_ms)
        shares = self._valid_shares
        if step.gap_ms >= GAP_MS:
            shares.clear()
        elif step.samples:
            shares.append(step.valid_share)
        count = len(shares)
        is_patchy = count >= _MIN_PATCHY_STEPS and sum(shares) < _MIN_VALID_SHARE * count
        self.is_poor = is_patchy or step.jumps > 0 or step.noise_deg > self._noise_limit_deg
        if self.is_padded or self.is_poor:
            return step._replace(usable_ms=0.0), {name: rows[:0] for name, rows in tables.items()}
        return step, tables


class Screened(msgspec.Struct):
    """One step of a stream, with only the gaze that counts."""

    step: Step
    tables: dict[Eye, Tables]
    has_moved: bool
    signal: Signal
    quality: Quality


class Screening:
    """Follows every eye of one stream. The rows of the table `lead` are the eye's movements."""

    def __init__(self, stream: StreamInfo, lead: str, swap_s: float) -> None:
        self._rate_hz, self._lead, self._swap_ms = stream.rate_hz, lead, swap_s * 1000
        self._gates = {eye: QualityGate(stream.rate_hz) for eye in eyes_of(stream)}
        # The latest steps' valid shares, noises and numbers of saccades
        self._recent: list[deque[float]] = [deque(maxlen=_QUALITY_STEPS) for _ in range(3)]
        self._is_supported, self._idle_ms = supports_rate(stream.rate_hz), 0.0
        self._murky_ms = 0.0  # of late, the time with a signal that cannot be used, less the rest
        self._is_after_gap = False  # and there has been no saccade since

    def screen(self, seen: Seen, eyes: Collection[Eye]) -> Screened:
        """The step as the best of these eyes saw it."""
        sifted = {}
        for eye, (step, own) in seen.items():
            sifted[eye] = self._gates[eye].sift(step, own)
        best, *others = eyes
        step, own = sifted[best]
        tables, gap_ms, has_moved = {best: own}, step.gap_ms, len(own[self._lead]) > 0
        for eye in others:
            other, tables[eye] = sifted[eye]
            gap_ms = min(gap_ms, other.gap_ms)
            has_moved |= len(tables[eye][self._lead]) > 0
            if (other.usable_ms, -other.blind_ms) > (step.usable_ms, -step.blind_ms):
                best, step = eye, other
        if step.usable_ms:
            self._murky_ms = max(self._murky_ms - STEP_MS, 0.0)
        elif seen[best][0].usable_ms:  # a swap can hide in noise as well as in a gap
            self._murky_ms = min(self._murky_ms + STEP_MS, self._swap_ms)
        self._idle_ms = 0.0 if has_moved or gap_ms >= GAP_MS else self._idle_ms + STEP_MS
        self._is_after_gap = not has_moved and (self._is_after_gap or gap_ms >= GAP_MS)
        quality, gate = self._quality(*seen[best]), self._gates[best]
        is_blind, stale = step.blind_ms >= GAP_MS, self._stale(quality, gate)
        signal = Signal(step.samples > 0, self._is_supported, gate.is_padded, is_blind, stale)
        if (unseen_ms := max(gap_ms, self._murky_ms)) != step.gap_ms:
            step = step._replace(gap_ms=unseen_ms)
        return Screened(step, tables, has_moved, signal, quality)

    def _stale(self, quality: Quality, gate: QualityGate) -> Reason | None:
        if self._murky_ms >= GAP_MS:
            return Reason.POOR_SIGNAL
        if self._idle_ms < LAPSE_MS:
            return Reason.AFTER_GAP if self._is_after_gap else None
        is_noisy = (quality.noise_deg or 0.0) > noise_limit_deg(self._rate_hz) / 2
        is_poor = is_noisy or gate.is_poor or quality.valid_share < _GOOD_VALID_SHARE
        return Reason.POOR_SIGNAL if is_poor else Reason.NO_MOVEMENT

    def _quality(self, step: Step, tables: Tables) -> Quality:
        shares, noises_deg, counts = self._recent
        if step.samples:
            shares.append(step.valid_share)
            noises_deg.append(step.noise_deg)
            counts.append(tables[EVENTS][:, KIND].tolist().count(SACCADE))
        if not shares:
            return Quality()
        share, noise_deg = sum(shares) / len(shares), known_median(noises_deg)
        saccades_per_s = sum(counts) / (len(counts) * STEP_MS / 1000)
        return Quality(share, None if math.isnan(noise_deg) else noise_deg, saccades_per_s)


def by_step(encoded: Tables, rate_hz: float) -> Iterator[tuple[Step, Tables]]:
    """A whole recording's tables, in the portions in which a stream would have brought them."""
    ends_ms = encoded[STEPS][:, 0] + STEP_MS - 500.0 / rate_hz
    portions = {
        name: np.split(rows, rows[:, 0].searchsorted(ends_ms))
        for name, rows in encoded.items()
        if name != STEPS
    }
    for index, row in enumerate(encoded[STEPS].tolist()):
        yield Step(*row), {name: parts[index] for name, parts in portions.items()}
