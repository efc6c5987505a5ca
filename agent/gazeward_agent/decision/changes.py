"""A change-point filter: the likeliest moment at which someone else may have sat down.

Each candidate moment has prior odds, small in unbroken gaze and large at a gap. They are divided
by the likelihood ratio for the gaze since then being from whoever gave the gaze before.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from gazeward_agent.decision.window import Window
from gazeward_agent.scoring.levels import Priors
from gazeward_agent.signal.tables import Tables
from gazeward_protocol.events import Reason
from gazeward_protocol.samples import Eye

_MIN_EARLIER_S = 2.0
_SHORT_AND_LONG_GAP_MS = (2000.0, 6000.0)

# For each moment, the log-likelihood ratio for no change of person there; NaN if there is none
Sameness: TypeAlias = Callable[[Mapping[Eye, Tables], Sequence[float]], list[float]]


class Change(NamedTuple):
    log_odds: float  # above 0, a change is likelier than none
    at_ms: float
    prior: float
    reason: Reason

    @property
    def llr(self) -> float:
        """The gaze's own part in the odds, for no change."""
        return self.prior - self.log_odds


NONE = Change(-math.inf, 0.0, 0.0, Reason.GAZE_CHANGED)


class Changes:
    def __init__(self, window: Window, priors: Priors) -> None:
        self._window, self._priors = window, priors
        self._start_ms = window.end_ms
        self._marked: dict[float, Change] = {}  # gaps, and moments after which gaze disagreed
        self.likeliest = NONE

    @property
    def start_ms(self) -> float:
        """Of the gaze that is taken for one person's."""
        return max(self._start_ms, self._window.start_ms)

    def begin(self, at_ms: float) -> None:
        """Gaze before this is no longer taken for the present sitter's."""
        self._start_ms = max(at_ms, self._start_ms)
        self._marked = {ms: each for ms, each in self._marked.items() if ms > self._start_ms}
        self.likeliest = max(self._marked.values(), default=NONE)

    def note_gap(self, at_ms: float, length_ms: float, reason: Reason) -> None:
        """Nothing is known of the sitter for this long, up to `at_ms`."""
        if not self._window.gaze_s(self.start_ms):
            return
        priors = self._priors.gap, self._priors.long_gap
        prior = float(np.interp(length_ms, _SHORT_AND_LONG_GAP_MS, priors))
        # One gap is noted at each step for which it lasts.
        if self._marked and not self._window.moves_since(latest_ms := max(self._marked)):
            prior = max(prior, self._marked.pop(latest_ms).prior)
        self._marked[at_ms] = Change(prior, at_ms, prior, reason)
        self.begin(self.start_ms)  # which lets go of gaps that have left the window

    def update(self, sameness: Sameness) -> Change:
        window, start_ms, priors = self._window, self.start_ms, self._priors
        earlier_s = window.gaze_s(start_ms) - _MIN_EARLIER_S
        moments_ms = [window.ago_ms(lag_s) for lag_s in priors.lags_s if lag_s <= earlier_s]
        unbroken = {ms: Change(0.0, ms, priors.unbroken, Reason.GAZE_CHANGED) for ms in moments_ms}
        # A doubt stays however old it is, so that none simply expires.
        oldest_ms = window.ago_ms(priors.lags_s[-1])
        self._marked = {
            ms: each
            for ms, each in self._marked.items()
            if ms > start_ms and (ms > oldest_ms or each.log_odds > 0)
        }
        candidates = unbroken | self._marked
        times_ms = sorted(candidates)
        llrs = sameness(window.since(start_ms), times_ms) if candidates else []
        changes = [self._given(candidates[ms], r) for ms, r in zip(times_ms, llrs, strict=True)]
        self.likeliest = max(changes, default=NONE)
        # A later change may be likelier, but says nothing of who gave the gaze before it.
        newest = max((each for each in changes if each.reason is Reason.GAZE_CHANGED), default=NONE)
        self._marked = {
            each.at_ms: each
            for each in changes
            if each.reason is not Reason.GAZE_CHANGED
            or (each.log_odds > 0 and (each is newest or each.at_ms in self._marked))
        }
        return self.likeliest

    def _given(self, change: Change, llr: float) -> Change:
        llr = 0.0 if math.isnan(llr) else llr
        disagrees = llr < self._priors.unbroken
        prior = max(change.prior, self._priors.suspect) if disagrees else change.prior
        return Change(prior - llr, change.at_ms, prior, change.reason)
