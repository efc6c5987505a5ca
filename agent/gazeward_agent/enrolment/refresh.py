"""Which later gaze joins an enrolment that is kept fresh.

Only the original enrolment vouches for it. Gaze that was added may have helped to verify a sitting,
but has no say here, so no chain of look-alikes can lead away from the owner.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import NamedTuple

import numpy as np

from gazeward_agent.enrolment.collecting import Excerpt
from gazeward_agent.matchers.extraction import EYES, Extracted, best_tables
from gazeward_agent.recordings.eyes import one_eye, tracked_eyes
from gazeward_agent.recordings.intruders import llr_of, windows
from gazeward_agent.recordings.stretches import Stretch
from gazeward_agent.scoring.identification import LEAD, margins
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.columns import AMPLITUDE_X, AMPLITUDE_Y, KIND, SACCADE
from gazeward_agent.signal.tables import EVENTS
from gazeward_agent.store.archive import MAX_LATER, Enrolment, Later
from gazeward_protocol.samples import SampleBlock, concatenate

# All in nats.
WIDE_MARGIN = 3.0  # over the threshold, for the gaze as a whole
_LEAST_THRESHOLD = 4.0  # a lax `false_accept` lets people in for a while; this is for good
_PART_SLACK = 2.0  # how far under the threshold any 10 s may score

_SMALL_DEG = 2.0  # smaller saccades are mostly corrections, which say little of the task
_SAME_UPRIGHT, _SAME_SIZE_RATIO = 0.15, 2.0


class Anchor(NamedTuple):
    """What later gaze is judged by."""

    original: Profile
    threshold: float
    others: Sequence[Profile]  # the others whom the seat may verify

    @classmethod
    def of(
        cls, scorer: Scorer, original: Profile, current: Profile, others: Sequence[Profile] = ()
    ) -> "Anchor":
        """The site knows a person by their current profile, and may have raised its threshold."""
        reference = current.for_eyes(EYES)
        own = scorer.threshold(reference) if reference else math.inf
        threshold = max(own, scorer.site.usual, _LEAST_THRESHOLD) + math.log(1 + len(others))
        return cls(original, threshold, others)


class Task(NamedTuple):
    """What a person is doing, as far as their saccades show it."""

    upright: float  # the share of movement that is vertical: 0.03 in reading, a third for dots
    size_deg: float

    @classmethod
    def of(cls, extracted: Extracted) -> "Task":
        events = best_tables(extracted)[EVENTS]
        x_deg, y_deg = events[events[:, KIND] == SACCADE][:, [AMPLITUDE_X, AMPLITUDE_Y]].T
        if not len(sizes_deg := np.hypot(x_deg, y_deg)):
            return cls(math.nan, math.nan)
        weights = 1 / (sizes_deg**2 + _SMALL_DEG**2)
        upright = (weights @ y_deg**2) / (weights @ sizes_deg**2)
        return cls(float(upright), float(np.median(sizes_deg)))

    def is_like(self, other: "Task") -> bool:
        small_deg, large_deg = sorted([self.size_deg, other.size_deg])
        alike = abs(self.upright - other.upright) < _SAME_UPRIGHT
        return alike and large_deg < _SAME_SIZE_RATIO * small_deg


def refreshed(
    scorer: Scorer, enrolment: Enrolment, anchor: Anchor, excerpt: Excerpt, seen: datetime
) -> Enrolment:
    """With the excerpt's gaze if it may join, and otherwise the very same enrolment."""
    task = Task.of(scorer.extract(excerpt.gaze))
    if any(task.is_like(Task.of(scorer.extract(e))) for e in _of_day(enrolment, seen)):
        return enrolment
    if not enrolment.consented or (gaze := vouched(scorer, anchor, excerpt)) is None:
        return enrolment
    later = [*enrolment.later, Later(seen, gaze)]
    if len(later) > MAX_LATER:
        # The oldest of the commonest task goes, so that a rare task is not forgotten.
        tasks = [Task.of(scorer.extract(each.recording)) for each in later]
        del later[int(np.argmax([sum(map(each.is_like, tasks)) for each in tasks[:-1]]))]
    return replace(enrolment, later=later)


def vouched(scorer: Scorer, anchor: Anchor, excerpt: Excerpt) -> SampleBlock | None:
    """The eyes of the excerpt that are surely the owner's. One eye cannot speak for the other."""
    eyes = [
        eye
        for eye in tracked_eyes([excerpt.gaze])
        if _is_owners(scorer, anchor, one_eye(excerpt.gaze, eye), one_eye(excerpt.sequel, eye))
    ]
    if len(eyes) == 1:
        return one_eye(excerpt.gaze, eyes[0])
    return excerpt.gaze if eyes else None


def _is_owners(scorer: Scorer, anchor: Anchor, gaze: SampleBlock, sequel: SampleBlock) -> bool:
    """A score that cannot be had is NaN, and fails its test."""
    llrs, above = margins(scorer, scorer.extract(gaze), [anchor.original, *anchor.others])
    return bool(
        not np.isnan(above[0])  # as it is for a poor signal
        and llrs[0] >= anchor.threshold + WIDE_MARGIN
        and not (llrs[1:] > llrs[0] - LEAD).any()
        # If someone took over within the gaze, the sequel is all theirs.
        and llr_of(scorer, sequel, anchor.original) >= anchor.threshold
        and all(_belongs(scorer, anchor, each) for each in windows(concatenate([gaze, sequel])))
    )


def _belongs(scorer: Scorer, anchor: Anchor, part: Stretch) -> bool:
    """A look-alike's short visit hardly lowers the whole, but is unlike the gaze around it."""
    extracted = scorer.extract(part.samples)
    to_original = float(margins(scorer, extracted, [anchor.original])[0][0])
    if not to_original >= anchor.threshold - _PART_SLACK:
        return False
    around = (part.recording[: part.start], part.recording[part.stop :])
    rest = scorer.profile([scorer.extract(each) for each in around if len(each)])
    to_rest = float(margins(scorer, extracted, [rest])[0][0])
    return (to_original + to_rest) / 2 >= anchor.threshold


def _of_day(enrolment: Enrolment, seen: datetime) -> list[SampleBlock]:
    def day(time: datetime) -> date:
        return time.astimezone(seen.tzinfo).date()

    # The original's recordings have no dates of their own.
    enrolled = day(enrolment.extended or enrolment.created) == day(seen)
    later = [each.recording for each in enrolment.later if day(each.seen) == day(seen)]
    return [*(enrolment.original if enrolled else ()), *later]
