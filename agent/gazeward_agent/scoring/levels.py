"""The levels at which evidence changes a state. A model's manifest holds them.

Scores and margins are in nats. A margin is a score less the threshold.
"""

import msgspec


class StayLevels(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """For following an experiment's participant. A part is the gaze between two breaks."""

    least_saccades: int = 30  # a part with fewer is not scored, and goes on across any break
    part_saccades: int = 100  # a part with fewer goes on across a short break
    most_saccades: int = 300  # a part ends here, even without a break
    long_break_s: float = 30.0
    same: float = 3.0  # the score for `same`
    # A part is `different` below these scores, for comparisons of these many saccades.
    saccades: tuple[float, ...] = (25.0, 60.0, 150.0)
    different: tuple[float, ...] = (-4.0, -1.0, 2.0)
    unbroken_relief: float = 4.0  # they are this much lower with no break since `same`


class Levels(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    min_eye_s: float = 10.0  # of an enrolled eye that is to be verified
    # A stretch's first seconds give strangers their luckiest moments, so the threshold starts...
    early: float = 1.0  # ...this much higher...
    early_s: float = 10.0  # ...and half as much after this much gaze
    keep: float = -4.5  # a verified stretch stays so down to this margin...
    join: float = -1.5  # ...and joins the reference if it ends above this one
    added_share: float = 0.35  # of what such stretches add to an LLR; the rest may be the task
    reject: float = -3.5  # the score for `rejected`...
    reject_s: float = 10.0  # ...of at least this much gaze
    relent: float = -2.0  # the score at which `rejected` ends
    # The latest gaze, in these shares of the window, must reach these LLRs against that before it.
    lags: tuple[float, ...] = (0.1, 0.2, 0.35, 0.55)
    hold: tuple[float, ...] = (-5.5, -3.5, -0.5, 3.1)
    nearly_swap: float = -1.0  # the least of those, since a gap just too short for a swap
    unverified_hold: float = -5.0  # and the most, while nobody is verified
    enrolment_credit: float = 1.2  # a score against the enrolment counts as an LLR this much higher
    fresh_s: float = 8.0  # after a change, only this much of the latest gaze is kept
    return_llr: float = 3.5  # if the gaze since is this much like that before after all...
    return_relief: float = 3.5  # ...the threshold is this much lower
    follow: float = 1.5  # the margin against the last stretch at which a lock trusts the next too
    other_sitter: float = -3.0  # the LLR against the last stretch that begins a new sitting
    # For someone who agreed to it, the password lowers the threshold...
    password_relief: float = 0.5  # ...by this much...
    password_s: float = 45.0  # ...once the stretch has this much gaze
    # A check with dots is short, and so gives an impostor few lucky moments.
    check_relief: float = 0.5  # Its threshold is this much lower...
    check_s: float = 15.0  # ...for this long
    whole_relief: float = 1.0  # the same for a whole recording, which is judged only once
    stay: StayLevels = StayLevels()

    def early_extra(self, gaze_s: float) -> float:
        """How much higher the threshold is for a stretch that has only this much gaze."""
        return self.early * self.early_s / (self.early_s + gaze_s)
