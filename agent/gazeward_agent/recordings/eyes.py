"""A recording's eyes one at a time, and whether two of them are in one head."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers.extraction import EYES
from gazeward_protocol.samples import Eye, SampleBlock

_SPAN_MS = 20.0  # less than a saccade lasts, and than two people's reactions to one dot differ
_SACCADE_DEG = 0.6  # in that span
_MIN_MOVING_S = 0.2  # about five saccades
_MIN_CORRELATION = 0.3  # unrelated eyes stay under 0.2, and a noisy pair is near 0.5
_MIN_TRACKED_S = 5.0  # nobody is verified on less


def one_eye(recording: SampleBlock, eye: Eye) -> SampleBlock:
    """That eye's samples alone; none if it was not tracked."""
    if eye not in recording.stream.eyes:
        return recording[:0]
    column = recording.stream.eyes.index(eye)
    stream = msgspec.structs.replace(recording.stream, eyes=eye)
    return replace(recording, stream=stream, gaze_deg=recording.gaze_deg[:, column : column + 1])


def seen(recording: SampleBlock) -> NDArray[np.bool_]:
    """For each sample, whether the tracker saw an eye."""
    return np.asarray(np.any(np.isfinite(recording.gaze_deg.sum(axis=2)), axis=1))


def seen_s(recording: SampleBlock) -> float:
    return float(seen(recording).sum()) / recording.stream.rate_hz


def tracked_eyes(recordings: Sequence[SampleBlock]) -> list[Eye]:
    """The eyes of which these recordings hold more than a glimpse."""
    totals_s = {eye: sum(seen_s(one_eye(each, eye)) for each in recordings) for eye in EYES}
    return [eye for eye, total_s in totals_s.items() if total_s >= _MIN_TRACKED_S]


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
