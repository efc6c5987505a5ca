"""What the agent tells apps, and whom it verifies."""

from __future__ import annotations

import time
from enum import Enum

import msgspec

VERSION = 1
MAX_LEASE_S = 2.0
MAX_LAG_S = 1.5  # live gaze that is later than this counts as none


class Word(str, Enum):
    """A StrEnum, which Python 3.10 lacks."""

    def __str__(self) -> str:
        return str(self.value)


class State(Word):
    OFFLINE = "offline"
    ABSENT = "absent"
    UNSURE = "unsure"
    VERIFIED = "verified"
    REJECTED = "rejected"


class Source(Word):
    LIVE = "live"
    REPLAY = "replay"
    SIMULATED = "simulated"


class Answer(Word):
    """Whether some gaze is from the same person as other gaze."""

    SAME = "same"
    DIFFERENT = "different"
    UNDECIDED = "undecided"


class Reason(Word):
    """Why the state is what it is; docs/apps.md explains each word."""

    NO_AGENT = "no_agent"
    NO_SAMPLES = "no_samples"
    NO_EYE = "no_eye"
    NO_USER = "no_user"
    NOT_ENROLLED = "not_enrolled"
    BAD_ENROLMENT = "bad_enrolment"
    NOT_LIVE = "not_live"
    OTHER_EYE = "other_eye"
    UNSUPPORTED_RATE = "unsupported_rate"
    POOR_SIGNAL = "poor_signal"
    GATHERING = "gathering"
    UNFAMILIAR_SETUP = "unfamiliar_setup"
    MANY_TRIES = "many_tries"
    AMBIGUOUS = "ambiguous"
    AFTER_GAP = "after_gap"
    GAZE_CHANGED = "gaze_changed"
    NO_MOVEMENT = "no_movement"
    MATCH = "match"
    MISMATCH = "mismatch"
    STILL_EYE = "still_eye"
    LOOPED_GAZE = "looped_gaze"
    ENROLMENT_REPLAYED = "enrolment_replayed"
    UNKNOWN = "unknown"

    @classmethod
    def _missing_(cls, value: object) -> Reason | None:
        """Read a newer agent's reasons as UNKNOWN, so that apps can still act on `state`."""
        return cls.UNKNOWN if isinstance(value, str) else None


class Quality(msgspec.Struct, frozen=True):
    """The signal over the last few seconds."""

    valid_share: float = 0.0
    noise_deg: float | None = None
    saccades_per_s: float = 0.0


class IdentityEvent(msgspec.Struct, frozen=True, kw_only=True):
    """One statement by the agent, true for `valid_for_s` from when it was sent."""

    v: int = VERSION
    run_id: str
    seq: int
    time: float
    stream_id: str | None
    stream_s: float | None
    tracker_ms: float | None
    user: str | None
    state: State
    state_since: float
    reason: Reason
    score: float | None
    confidence: float
    evidence_s: float
    quality: Quality
    source: Source | None
    valid_for_s: float
    lag_s: float | None = None
    allow_replay: bool = False
    anyone: bool = False
    sitting: str | None = None
    stretch: str | None = None
    follows: str | None = None


def no_agent_event(since: float) -> IdentityEvent:
    """What a client makes up for itself while no agent is heard."""
    return IdentityEvent(
        run_id="",
        seq=0,
        time=time.time(),
        stream_id=None,
        stream_s=None,
        tracker_ms=None,
        user=None,
        state=State.OFFLINE,
        state_since=since,
        reason=Reason.NO_AGENT,
        score=None,
        confidence=0.0,
        evidence_s=0.0,
        quality=Quality(),
        source=None,
        valid_for_s=0.0,
    )


class Choice(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One user, anyone who is enrolled, or by default nobody."""

    user: str | None = None
    anyone: bool = False

    def __post_init__(self) -> None:
        if self.anyone and self.user is not None:
            raise ValueError("choose either a user or anyone")

    def __str__(self) -> str:
        return "anyone enrolled" if self.anyone else self.user or "nobody"


NOBODY = Choice()
ANYONE = Choice(anyone=True)
