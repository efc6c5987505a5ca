"""A change-point filter: the likeliest moment at which someone else may have sat down.

Each candidate moment has prior odds, small in unbroken gaze and large at a gap. They are divided
by the likelihood ratio for the gaze since then being from whoever gave the gaze before.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from gazeward_agent.core.observing import Tables
from gazeward_agent.decision.window import Window
from gazeward_protocol.events import Reason
from gazeward_protocol.samples import Eye

_MIN_EARLIER_S = 2.0
_SHORTEST_GAP_MS = 2000.0

# For each moment, the log-likelihood ratio for no change of person there; NaN if there is none
Sameness: TypeAlias = Callable[[Mapping[Eye, Tables], Sequence[float]], list[float]]


class Priors(NamedTuple):
    """Log odds of a change."""

    lags_s: tuple[float, ...]  # how far back unbroken gaze is tried
    unbroken: float
    gap: float  # of the shortest; the odds grow with a gap's length


class Change(NamedTuple):
    odds: float  # as a log
    at_ms: float
    prior: float
    reason: Reason


NONE = Change(-math.inf, 0.0, -math.inf, Reason.GAZE_CHANGED)


class Changes:
    def __init__(self, window: Window, priors: Priors) -> None:
        self._window, self._priors = window, priors
        self._start_ms = window.end_ms
        self._gaps: list[Change] = []
        self.likeliest = NONE

    @property
    def start_ms(self) -> float:
        """Of the gaze that is taken for one person's."""
        return max(self._start_ms, self._window.start_ms)

    def begin(self, at_ms: float) -> None:
        """Gaze before this is no longer taken for the present sitter's."""
        self._start_ms = at_ms
        self._gaps = [each for each in self._gaps if each.at_ms > at_ms]
        self.likeliest = max(self._gaps, default=NONE)

    def note_gap(self, at_ms: float, length_ms: float, reason: Reason) -> None:
        """Nothing is known of the sitter for this long, up to `at_ms`."""
        if not self._window.gaze_s(self.start_ms):
            return
        prior = self._priors.gap + math.log(max(length_ms / _SHORTEST_GAP_MS, 1.0))
        gap = Change(prior, at_ms, prior, reason)
        # One gap is noted at each step for which it lasts.
        if self._gaps and not self._window.since(self._gaps[-1].at_ms):
            earlier = self._gaps.pop()
            gap = gap._replace(odds=max(prior, earlier.prior), prior=max(prior, earlier.prior))
            self.likeliest = NONE if self.likeliest.at_ms == earlier.at_ms else self.likeliest
        self._gaps.append(gap)
        self.likeliest = max(gap, self.likeliest)

    def update(self, sameness: Sameness) -> Change:
        window, start_ms, priors = self._window, self.start_ms, self._priors
        oldest_ms = max(start_ms, window.ago_ms(priors.lags_s[-1]))
        self._gaps = [each for each in self._gaps if each.at_ms > oldest_ms]
        earlier_s = window.gaze_s(start_ms) - _MIN_EARLIER_S
        moments = [window.ago_ms(lag_s) for lag_s in priors.lags_s if lag_s <= earlier_s]
        candidates = dict.fromkeys(moments, (priors.unbroken, Reason.GAZE_CHANGED))
        # The likeliest so far stays a candidate however old, so that no doubt simply expires.
        for each in (self.likeliest, *self._gaps):
            if each.at_ms > start_ms:
                candidates[each.at_ms] = each.prior, each.reason
        times_ms = sorted(candidates)
        ratios = sameness(window.since(start_ms), times_ms) if candidates else []
        changes = []
        for at_ms, ratio in zip(times_ms, ratios, strict=True):
            prior, reason = candidates[at_ms]
            changes.append(
                Change(prior - (0.0 if math.isnan(ratio) else ratio), at_ms, prior, reason)
            )
        self.likeliest = max(changes, default=NONE)
        return self.likeliest
