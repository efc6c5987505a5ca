"""A recording's eyes one at a time, and tests of whether its two eyes are one person's."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from gazeward_agent.matchers.extraction import EYES, Extracted, usable_s
from gazeward_agent.signal.meter import MOVEMENT, Step
from gazeward_agent.signal.tables import STEPS
from gazeward_protocol.samples import Eye, SampleBlock

_SPAN_MS = 20.0  # less than a saccade lasts, and than two people's reactions to one dot differ
_SACCADE_DEG = 0.6  # in that span
_MIN_MOVING_S = 0.2  # about five saccades
_MIN_CORRELATION = 0.3  # unrelated eyes stay under 0.2, and a noisy pair is near 0.5
_MIN_TRACKED_S = 5.0  # nobody is verified on less


def one_eye(recording: SampleBlock, eye: Eye) -> SampleBlock:
    column = recording.stream.eyes.index(eye)
    stream = msgspec.structs.replace(recording.stream, eyes=eye)
    return replace(recording, stream=stream, gaze_deg=recording.gaze_deg[:, column : column + 1])


def tracked_eyes(recordings: Sequence[Extracted]) -> list[Eye]:
    """The eyes that were tracked for at least five seconds in these recordings together."""
    totals_s = {
        eye: sum(usable_s(e.eyes[eye]) for e in recordings if eye in e.eyes) for eye in EYES
    }
    return [eye for eye, total_s in totals_s.items() if total_s >= _MIN_TRACKED_S]


def take_turns(gaze: Extracted) -> bool:
    """Whether both eyes were tracked, but hardly a saccade was seen in both at once."""
    if len(tracked_eyes([gaze])) < 2:
        return False
    steps = np.array([own[STEPS] for own in gaze.eyes.values()])
    shared = np.maximum(steps[..., Step._fields.index("valid_share")].sum(axis=0) - 1, 0)
    return bool(shared @ steps[..., MOVEMENT.start].max(axis=0) < _MIN_MOVING_S * 1000)


def move_together(recording: SampleBlock) -> bool | None:
    """Whether the two eyes make their saccades at once. None if too few were seen in both."""
    if recording.stream.eyes != "LR":
        return None
    rate_hz = recording.stream.rate_hz
    span = max(1, round(_SPAN_MS * rate_hz / 1000))
    moves_deg = recording.gaze_deg[span:] - recording.gaze_deg[:-span]
    sizes_deg = np.linalg.norm(moves_deg, axis=2, keepdims=True)
    moving = sizes_deg.max(axis=(1, 2)) > _SACCADE_DEG  # not where either eye is lost
    if moving.sum() < _MIN_MOVING_S * rate_hz:
        return None
    # Sizes are capped, so that the edges of a few blinks cannot outweigh the saccades.
    capped = moves_deg[moving] / np.maximum(sizes_deg[moving], _SACCADE_DEG)
    left, right = capped[:, 0].ravel(), capped[:, 1].ravel()
    return bool(left @ right > _MIN_CORRELATION * np.linalg.norm(left) * np.linalg.norm(right))
