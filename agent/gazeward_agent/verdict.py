"""What the core concludes at one step of a stream."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gazeward_protocol.events import Quality, Reason, State

STEP_MS = 500.0


@dataclass(frozen=True, slots=True)
class Verdict:
    stream_s: float
    tracker_ms: float
    state: State
    reason: Reason
    quality: Quality
    score: float | None = None
    confidence: float = 0.0
    evidence_s: float = 0.0
    similarities: Mapping[str, float] = field(default_factory=dict)
    user: str | None = None  # who is verified
    margin: float | None = None  # of the score over the threshold
    sitting: str | None = None
