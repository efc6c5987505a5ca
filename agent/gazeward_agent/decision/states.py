"""Every rule of state that needs no clock, as two tables. The daemon adds only leases and lag."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from gazeward_protocol.events import Reason, State


class Phase(Enum):
    """What is known of the person, whatever the signal is like."""

    GATHERING = auto()
    CHANGED = auto()  # gathering, since the gaze of the verified person gave way to another's
    MATCHED = auto()
    REJECTED = auto()
    REPLACED = auto()  # still rejected, though somebody else seems to have sat down since


class Cue(Enum):
    """What the latest evidence amounts to."""

    CLEAR_MATCH = auto()  # by the margin for a comeback
    MATCH = auto()
    NEAR = auto()  # under the threshold, but enough to hold a match
    PLAUSIBLE = auto()  # likelier the owner than not
    WEAK = auto()
    NEW_SITTING = auto()
    MISMATCH = auto()  # or gaze that is not live
    CHANGE = auto()
    BREAK = auto()  # nothing links the gaze from now on with that before


# The phase that a cue leads to, and the phases that it leads there from. Any other stays.
_TRANSITIONS = {
    Cue.CLEAR_MATCH: (Phase.MATCHED, set(Phase)),
    Cue.MATCH: (Phase.MATCHED, set(Phase) - {Phase.REJECTED}),
    Cue.NEAR: (Phase.MATCHED, set()),
    Cue.PLAUSIBLE: (Phase.GATHERING, {Phase.MATCHED, Phase.REPLACED}),
    Cue.NEW_SITTING: (Phase.REPLACED, {Phase.REJECTED}),
    Cue.WEAK: (Phase.GATHERING, {Phase.MATCHED}),
    Cue.MISMATCH: (Phase.REJECTED, set(Phase)),
    Cue.CHANGE: (Phase.CHANGED, set(Phase)),
    Cue.BREAK: (Phase.GATHERING, set(Phase)),
}


_REFUSED = (Phase.REJECTED, Phase.REPLACED)


class Signal(NamedTuple):
    has_samples: bool
    is_supported: bool  # its sampling rate
    is_padded: bool
    is_blind: bool
    is_idle: bool  # without a saccade for a while
    is_poor: bool


class Standing(NamedTuple):
    phase: Phase = Phase.GATHERING
    barred: Reason | None = None  # why no gaze of this stream can be verified
    objection: Reason = Reason.MISMATCH  # while rejected
    doubt: Reason | None = None  # of a match, where a change of person is likelier than none
    is_ambiguous: bool = False
    has_many_tries: bool = False
    is_strict: bool = False  # the site has raised this person's threshold
    unmet: Reason | None = None  # why there is nobody to compare with


class _Rule(NamedTuple):
    state: State
    reason: Callable[[Signal, Standing], Reason | bool | None]  # false if it does not apply
    shows_evidence: bool = True


# The first that applies. The signal comes before anything that is known of the person.
_RULES = (
    _Rule(State.OFFLINE, lambda s, p: not s.has_samples and Reason.NO_SAMPLES, False),
    _Rule(State.UNSURE, lambda s, p: not s.is_supported and Reason.UNSUPPORTED_RATE, False),
    _Rule(State.ABSENT, lambda s, p: s.is_blind and Reason.NO_EYE, False),
    _Rule(State.UNSURE, lambda s, p: p.barred),
    _Rule(State.REJECTED, lambda s, p: p.phase in _REFUSED and p.objection),
    _Rule(State.UNSURE, lambda s, p: s.is_padded and Reason.UNSUPPORTED_RATE, False),
    _Rule(State.VERIFIED, lambda s, p: p.phase is Phase.MATCHED and not p.doubt and Reason.MATCH),
    _Rule(State.UNSURE, lambda s, p: s.is_idle and s.is_poor and Reason.POOR_SIGNAL),
    _Rule(State.UNSURE, lambda s, p: s.is_idle and Reason.NO_MOVEMENT),
    _Rule(State.UNSURE, lambda s, p: p.unmet),
    _Rule(State.UNSURE, lambda s, p: p.doubt),
    _Rule(State.UNSURE, lambda s, p: p.phase is Phase.CHANGED and Reason.GAZE_CHANGED),
    _Rule(State.UNSURE, lambda s, p: p.is_ambiguous and Reason.AMBIGUOUS),
    _Rule(State.UNSURE, lambda s, p: p.has_many_tries and Reason.MANY_TRIES),
    _Rule(State.UNSURE, lambda s, p: p.is_strict and Reason.UNFAMILIAR_SETUP),
)


def after(phase: Phase, cue: Cue) -> Phase:
    target, sources = _TRANSITIONS[cue]
    return target if phase in sources else phase


def state_of(signal: Signal, standing: Standing) -> tuple[State, Reason, bool]:
    """The state, its reason, and whether the evidence bears on it."""
    for rule in _RULES:
        if isinstance(reason := rule.reason(signal, standing), Reason):
            return rule.state, reason, rule.shows_evidence
    return State.UNSURE, Reason.GATHERING, True
