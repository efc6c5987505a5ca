"""Stages 2 and 3 chained: one stream's observations to verdicts. Daemon and evaluation share it."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from statistics import median

import numpy as np

from gazeward_agent.core.decision import GAP_MS, LAPSE_MS, Decider, Outcome
from gazeward_agent.core.observing import STEPS, Tables
from gazeward_agent.core.tries import Tries
from gazeward_agent.core.window import Window
from gazeward_agent.scoring.panels import named
from gazeward_agent.scoring.profiles import Reference
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.columns import KIND, SACCADE
from gazeward_agent.signal.quality import is_padded, noise_limit_deg, supports_rate
from gazeward_agent.signal.survey import Step
from gazeward_agent.verdict import STEP_MS, Verdict
from gazeward_protocol.events import Quality, Reason, State

_QUALITY_STEPS = 8
_MIN_VALID_SHARE = 0.5
_PADDING_MEMORY_MS = 1000.0  # of movement


class Judge:
    """`reference` is whom to verify, or the reason why there is nobody.

    With `encoded`, the tables that it is given have been through the panel's `encode` already.
    """

    def __init__(
        self,
        scorer: Scorer,
        reference: Reference | Reason,
        rate_hz: float,
        tries: Tries,
        *,
        encoded: bool = False,
    ) -> None:
        self._lead = scorer.panel.lead
        self._encode: Callable[[Tables], Tables] = dict if encoded else scorer.panel.encode
        self._noise_limit_deg = noise_limit_deg(rate_hz)
        self._recent: deque[tuple[float, float, int]] = deque(maxlen=_QUALITY_STEPS)
        self._waiting: Tables | None = None
        self._idle_ms = 0.0
        self._rate_hz, self._moving_ms, self._repeated_ms = rate_hz, 0.0, 0.0
        self._case: tuple[Window, Decider] | Reason
        if not supports_rate(rate_hz):
            self._case = Reason.UNSUPPORTED_RATE
        elif isinstance(reference, Reason):
            self._case = reference
        else:
            window = Window(scorer, reference)
            self._case = window, Decider(window, tries)

    def judge(self, step: Step, tables: Tables, alarm: Reason | None = None) -> Verdict:
        quality = self._quality(step, tables)
        padded = self._is_padded(step)
        if padded or step.noise_deg > self._noise_limit_deg:
            tables = {name: rows[:0] for name, rows in tables.items()}
        moved = len(tables[self._lead]) > 0
        self._idle_ms = 0.0 if moved or step.gap_ms >= GAP_MS else self._idle_ms + STEP_MS
        if isinstance(self._case, Reason):
            outcome = Outcome(State.UNSURE, self._case)
        else:
            window, decider = self._case
            due = self._due(tables, hurry=decider.is_pressing())
            window.add(step, self._encode(due) if due else {})
            fresh = due is not None and len(due[self._lead]) > 0
            outcome = decider.step(step, fresh, self._idle_ms, alarm)
        if padded:
            outcome = Outcome(State.UNSURE, Reason.UNSUPPORTED_RATE)
        state, reason, evidence, odds = self._overruled(outcome, step, quality)
        stream_s = (step.start_ms + STEP_MS) / 1000
        if evidence is None or math.isnan(evidence.ratio):
            return Verdict(stream_s, step.tracker_ms, state, reason, quality, None, _chance(odds))
        return Verdict(
            stream_s,
            step.tracker_ms,
            state,
            reason,
            quality,
            evidence.ratio,
            _chance(odds),
            evidence.gaze_s,
            named(evidence.similarities),
        )

    def _is_padded(self, step: Step) -> bool:
        kept = math.exp(-step.moving_ms / _PADDING_MEMORY_MS)
        self._moving_ms = kept * self._moving_ms + step.moving_ms
        self._repeated_ms = kept * self._repeated_ms + step.repeated_ms
        return is_padded(self._rate_hz, self._moving_ms, self._repeated_ms)

    def _due(self, tables: Tables, hurry: bool) -> Tables | None:
        """Two steps cost no more to weigh than one, so a settled stream is weighed in pairs."""
        waiting, self._waiting = self._waiting, None
        if waiting:
            return {name: np.concatenate([waiting[name], rows]) for name, rows in tables.items()}
        if hurry:
            return tables
        self._waiting = tables
        return None

    def _overruled(self, outcome: Outcome, step: Step, quality: Quality) -> Outcome:
        """The state of the signal comes before anything that is known of the person."""
        if not step.samples:
            return Outcome(State.OFFLINE, Reason.NO_SAMPLES)
        if self._case is Reason.UNSUPPORTED_RATE:
            return outcome
        if step.blind_ms >= GAP_MS:
            return Outcome(State.ABSENT, Reason.NO_EYE)
        if outcome.reason is Reason.UNSUPPORTED_RATE:
            return outcome
        if self._idle_ms >= LAPSE_MS and outcome.state is State.UNSURE:
            noisy = (quality.noise_deg or 0.0) > self._noise_limit_deg / 2
            poor = noisy or quality.valid_share < _MIN_VALID_SHARE
            return outcome._replace(reason=Reason.POOR_SIGNAL if poor else Reason.NO_MOVEMENT)
        return outcome

    def _quality(self, step: Step, tables: Tables) -> Quality:
        if step.samples:
            saccades = tables["cemb"][:, KIND].tolist().count(SACCADE)
            self._recent.append((step.valid_share, step.noise_deg, saccades))
        if not self._recent:
            return Quality()
        shares, noises_deg, counts = zip(*self._recent, strict=True)
        measured = [each for each in noises_deg if not math.isnan(each)]
        return Quality(
            sum(shares) / len(shares),
            median(measured) if measured else None,
            sum(counts) / (len(counts) * STEP_MS / 1000),
        )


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


def _chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
