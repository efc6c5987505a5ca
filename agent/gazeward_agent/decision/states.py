"""Every rule of state that needs no clock. The daemon adds only leases and lag."""

from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from gazeward_agent.scoring.gallery import Evidence
from gazeward_agent.scoring.levels import Levels
from gazeward_protocol.events import Reason, State

MIN_VERIFY_S = 4.0  # the liveness guard needs this long to notice a noisy loop of 2 s


class Phase(Enum):
    GATHERING = auto()
    MATCHED = auto()
    REJECTED = auto()


class Standing(NamedTuple):
    """What is known of whoever gives the present stretch, whatever the signal is like."""

    phase: Phase = Phase.GATHERING
    reason: Reason = Reason.GATHERING  # how the stretch began, or why it is rejected
    user: str | None = None  # while matched


class Observation(NamedTuple):
    """All of the stretch so far."""

    evidence: Evidence
    gaze_s: float
    extra: float  # added to the threshold: more after many tries, and less after the password


def step(standing: Standing, seen: Observation, levels: Levels) -> Standing:
    """The standing after one more look at the stretch. A new stretch starts from a new Standing."""
    evidence = seen.evidence
    if standing.user == evidence.user and evidence.margin >= levels.keep:
        return standing
    if seen.gaze_s >= MIN_VERIFY_S and evidence.clears(seen.extra):
        return Standing(Phase.MATCHED, Reason.MATCH, evidence.user)
    if seen.gaze_s >= levels.reject_s and evidence.score <= levels.reject:
        return Standing(Phase.REJECTED, Reason.MISMATCH)
    if standing.phase is Phase.MATCHED:
        return Standing(reason=Reason.GAZE_CHANGED)
    if standing.reason is Reason.MISMATCH and evidence.score >= levels.relent:
        return Standing()
    return standing


class Signal(NamedTuple):
    has_samples: bool
    is_supported: bool  # its sampling rate
    is_padded: bool
    is_blind: bool
    stale: Reason | None  # why the latest saccade no longer speaks for whoever is there


class Obstacles(NamedTuple):
    """What stands in the way of `verified`, apart from the signal and the gaze."""

    barred: Reason | None = None  # why no gaze of this stream can be verified
    unmet: Reason | None = None  # why there is nobody to compare with
    is_ambiguous: bool = False
    has_many_tries: bool = False
    has_look_alike: bool = False
    is_other_eye: bool = False


class _Rule(NamedTuple):
    state: State
    reason: Callable[[Signal, Standing, Obstacles], Reason | bool | None]  # false: does not apply
    shows_evidence: bool = True


# The first that applies. The signal comes before anything that is known of the person.
_RULES = (
    _Rule(State.OFFLINE, lambda s, p, o: not s.has_samples and Reason.NO_SAMPLES, False),
    _Rule(State.UNSURE, lambda s, p, o: not s.is_supported and Reason.UNSUPPORTED_RATE, False),
    _Rule(State.ABSENT, lambda s, p, o: s.is_blind and Reason.NO_EYE, False),
    _Rule(State.UNSURE, lambda s, p, o: o.barred),
    _Rule(State.REJECTED, lambda s, p, o: p.phase is Phase.REJECTED and p.reason),
    _Rule(State.UNSURE, lambda s, p, o: s.is_padded and Reason.UNSUPPORTED_RATE, False),
    _Rule(State.UNSURE, lambda s, p, o: s.stale is not Reason.AFTER_GAP and s.stale),
    _Rule(State.UNSURE, lambda s, p, o: o.unmet),
    _Rule(State.UNSURE, lambda s, p, o: p.phase is Phase.MATCHED and s.stale),
    _Rule(State.VERIFIED, lambda s, p, o: p.phase is Phase.MATCHED and Reason.MATCH),
    _Rule(State.UNSURE, lambda s, p, o: p.reason is Reason.GAZE_CHANGED and p.reason),
    _Rule(State.UNSURE, lambda s, p, o: o.is_ambiguous and Reason.AMBIGUOUS),
    _Rule(State.UNSURE, lambda s, p, o: o.has_many_tries and Reason.MANY_TRIES),
    _Rule(State.UNSURE, lambda s, p, o: o.has_look_alike and Reason.UNFAMILIAR_SETUP),
    _Rule(State.UNSURE, lambda s, p, o: o.is_other_eye and Reason.OTHER_EYE),
)


@cache
def state_of(
    signal: Signal, standing: Standing, obstacles: Obstacles
) -> tuple[State, Reason, bool]:
    """The state, its reason, and whether the evidence bears on it."""
    for rule in _RULES:
        if reason := rule.reason(signal, standing, obstacles):
            return rule.state, Reason(reason), rule.shows_evidence
    return State.UNSURE, standing.reason, True
