"""The levels at which evidence changes a state, in nats. A model's manifest holds them."""

import msgspec


class Priors(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Log odds of a change of person."""

    lags_s: tuple[float, ...]  # how far back unbroken gaze is tried
    unbroken: float
    gap: float  # of the shortest, in which nobody could change seats
    long_gap: float  # of one in which that is easy
    suspect: float  # where gaze has once disagreed, so that a doubt does not flicker


class Levels(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The defaults are also what models of formats 1 and 2, which lack these, were run with."""

    min_eye_s: float = 10.0  # of an enrolled eye that is to be verified
    hold: float = -2.0  # `verified` stays down to this margin...
    hold_s: float = 60.0  # ...for this long
    reject: float = -4.5  # the LLR for `rejected`...
    reject_s: float = 5.0  # ...of at least this much gaze
    comeback: float = 2.0  # the margin that the latest gaze alone needs...
    comeback_s: float = 8.0  # ...and how much of it is tried
    changed: float = -6.0  # gaze that disagrees this much is not weighed with what came before
    # A check with dots is short, and so gives an impostor few lucky moments. Its threshold is...
    check_relief: float = 1.5  # ...this much lower...
    check_least: float = 2.8  # ...down to this...
    check_s: float = 15.0  # ...for this long
    takeover: Priors = Priors((2.0, 3.5, 6.0, 10.0, 16.0, 24.0), -1.8, 0.1, 3.0, 2.5)
    sitting: Priors = Priors((7.0, 11.0, 15.0, 19.0), -2.0, -3.5, -2.0, -99.0)
