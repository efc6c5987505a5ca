"""The search for a swap that the tracker did not see, inside one stretch."""

import math

from gazeward_agent.decision.stretch import Stretch
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer

_LEAST_EARLIER_S = 4.0
_LEAST_SINCE_S = 3.0
_MOST_GAPS = 3  # the longest are tried; between trials there are many


def change_in(stretch: Stretch, scorer: Scorer, reference: Profile | None) -> float | None:
    """The moment at which somebody else sat down, if that is likelier than not.

    Each moment has prior odds, which are small in unbroken gaze and grow with a gap's length.
    The gaze since is weighed against the gaze before, and a verified person's `reference`.
    """
    levels, settings = scorer.levels, scorer.settings
    priors = {stretch.ago_ms(lag * settings.window_s): levels.unbroken for lag in levels.lags}
    for end_ms, length_ms in sorted(stretch.gaps_ms.items(), key=lambda e: e[::-1])[-_MOST_GAPS:]:
        nearness = (length_ms / 1000 / settings.swap_s) ** 2
        priors[end_ms] = levels.unbroken + nearness * (levels.nearly_swap - levels.unbroken)
    latest_s = stretch.gaze_s - _LEAST_SINCE_S
    moments_ms = sorted(
        ms for ms in priors if _LEAST_EARLIER_S <= stretch.gaze_s_before(ms) <= latest_s
    )
    if not moments_ms:
        return None
    llrs = scorer.continuity(stretch.window(), moments_ms, reference, stretch.older)
    odds = (
        (priors[ms] - llr, ms)
        for ms, llr in zip(moments_ms, llrs, strict=True)
        if not math.isnan(llr)
    )
    log_odds, at_ms = max(odds, default=(-math.inf, 0.0))
    return at_ms if log_odds > 0 else None
