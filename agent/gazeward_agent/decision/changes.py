"""The search for a swap that the tracker did not see, inside one stretch."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gazeward_agent.decision.stretch import Stretch
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer

_LEAST_EARLIER_S = 4.0
_LEAST_SINCE_S = 3.0
_MOST_GAPS = 3  # the longest are tried; between trials there are many


class Verified(NamedTuple):
    """What is known of the person as whom a stretch is verified."""

    reference: Profile
    shift: float  # what the site's cohort takes off their LLRs
    score_since: Callable[[float], float]  # of the gaze since a moment, against the enrolment


def change_in(stretch: Stretch, scorer: Scorer, verified: Verified | None) -> float | None:
    """The moment since which the gaze is too unlike that before it to be taken for one person's.

    A verified person's gaze may be unlike their last, as with a new task, if it is like their
    enrolment.
    """
    if not (needed := _needed_llrs(stretch, scorer, is_verified=verified is not None)):
        return None
    reference, shift = (verified.reference, verified.shift) if verified else (None, 0.0)
    llrs = scorer.continuity(stretch.window(), list(needed), reference, stretch.older)
    margins = ((llr - shift - needed[ms], ms) for ms, llr in zip(needed, llrs, strict=True))
    for _, at_ms in sorted(each for each in margins if each[0] < 0):
        enrolled = verified.score_since(at_ms) if verified else -np.inf
        if enrolled + scorer.levels.enrolment_credit < needed[at_ms]:
            return at_ms
    return None


def _needed_llrs(stretch: Stretch, scorer: Scorer, *, is_verified: bool) -> dict[float, float]:
    """The moments to try, in order, each with the LLR that the gaze since must reach.

    A few seconds must be plainly somebody else's to count, but much gaze must be like the person's.
    A gap raises what is needed, the more so the nearer it is to being long enough for a swap.
    """
    levels, settings = scorer.levels, scorer.settings
    lags_s = [lag * settings.window_s for lag in levels.lags]
    needed = {
        stretch.ago_ms(s): llr
        for s, llr in zip(lags_s, levels.hold, strict=True)
        if s + _LEAST_EARLIER_S <= stretch.gaze_s
    }
    for end_ms in sorted(stretch.gaps_ms, key=lambda ms: (stretch.gaps_ms[ms], ms))[-_MOST_GAPS:]:
        since_s = stretch.gaze_s - (before_s := stretch.gaze_s_before(end_ms))
        if before_s >= _LEAST_EARLIER_S and since_s >= _LEAST_SINCE_S:
            usual = float(np.interp(since_s, lags_s, levels.hold))
            nearness = (stretch.gaps_ms[end_ms] / 1000 / settings.swap_s) ** 2
            needed[end_ms] = usual + nearness * max(levels.nearly_swap - usual, 0.0)
    most = np.inf if is_verified else levels.unverified_hold
    return {ms: min(needed[ms], most) for ms in sorted(needed)}
