"""Which later gaze joins an enrolment that is kept fresh.

Only the original enrolment vouches for it. Gaze that was added may have helped to verify a sitting,
but has no say here, so no chain of look-alikes can lead away from the owner.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from gazeward_agent.enrolment.collecting import Excerpt
from gazeward_agent.matchers.extraction import (
    EYES,
    Encoded,
    Extracted,
    Take,
    best_tables,
)
from gazeward_agent.recordings.eyes import one_eye, tracked_eyes
from gazeward_agent.recordings.stretches import Stretch, windows
from gazeward_agent.scoring.identification import LEAD, llr_of, margins
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.columns import AMPLITUDE_X, AMPLITUDE_Y, KIND, SACCADE
from gazeward_agent.signal.tables import EVENTS
from gazeward_agent.signal.trace import trace_of
from gazeward_agent.store.archive import MAX_LATER, Enrolment, Later
from gazeward_protocol.samples import Eye, SampleBlock, concatenate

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


class Offer(NamedTuple):
    """An excerpt, extracted in one piece with its sequel."""

    samples: SampleBlock
    whole: Take
    sequel_ms: float

    @classmethod
    def of(cls, scorer: Scorer, excerpt: Excerpt) -> "Offer":
        whole = scorer.take(concatenate([excerpt.gaze, excerpt.sequel]))
        return cls(excerpt.gaze, whole, float(trace_of(whole.samples).time_ms[len(excerpt.gaze)]))

    @property
    def gaze(self) -> Encoded:
        return self.whole.during(0.0, self.sequel_ms)


def refreshed(
    scorer: Scorer, enrolment: Enrolment, anchor: Anchor, excerpt: Excerpt, seen: datetime
) -> Enrolment:
    """With the excerpt's gaze if it may join, and otherwise the very same enrolment."""
    offer = Offer.of(scorer, excerpt)
    task, task_of = Task.of(offer.gaze), cache(lambda each: Task.of(scorer.extract(each)))
    if any(task.is_like(task_of(each)) for each in _of_day(enrolment, seen)):
        return enrolment
    if not enrolment.consented or (gaze := vouched(scorer, anchor, offer)) is None:
        return enrolment
    later = [*enrolment.later, Later(seen, gaze)]
    if len(later) > MAX_LATER:
        # The oldest of the commonest task goes, so that a rare task is not forgotten.
        tasks = [*(task_of(each.recording) for each in enrolment.later), task]
        del later[int(np.argmax([sum(map(each.is_like, tasks)) for each in tasks[:-1]]))]
    return replace(enrolment, later=later)


def vouched(scorer: Scorer, anchor: Anchor, offer: Offer) -> SampleBlock | None:
    """The eyes of the excerpt that are surely the owner's. One eye cannot speak for the other."""
    whole, tracked = scorer.profile([offer.whole]), tracked_eyes([offer.gaze])
    eyes = [eye for eye in tracked if _is_owners(scorer, anchor, offer, whole, eye)]
    if len(eyes) == 1:
        return one_eye(offer.samples, eyes[0])
    return offer.samples if eyes else None


def _is_owners(scorer: Scorer, anchor: Anchor, offer: Offer, whole: Profile, eye: Eye) -> bool:
    """A score that cannot be had is NaN, and fails its test."""
    own = offer.whole.of_eye(eye)
    llrs, above = margins(scorer, offer.gaze.of_eye(eye), [anchor.original, *anchor.others])
    return bool(
        not np.isnan(above[0])  # as it is for a poor signal
        and llrs[0] >= anchor.threshold + WIDE_MARGIN
        and not (llrs[1:] > llrs[0] - LEAD).any()
        # If someone took over within the gaze, the sequel is all theirs.
        and llr_of(scorer, own.during(offer.sequel_ms), anchor.original) >= anchor.threshold
        and all(_belongs(scorer, anchor, part, whole) for part in windows(own))
    )


def _belongs(scorer: Scorer, anchor: Anchor, part: Stretch, whole: Profile) -> bool:
    """A look-alike's short visit hardly lowers the whole, but is unlike the gaze around it."""
    to_original = llr_of(scorer, part.gaze, anchor.original)
    if not to_original >= anchor.threshold - _PART_SLACK:
        return False
    (eye,) = part.whole.eyes
    around = [part.whole.during(0.0, part.start_ms), part.whole.during(part.end_ms)]
    summary = scorer.matcher.summary([each.eyes[eye] for each in around])
    own = whole.eyes[eye]  # whose twins serve for any part of it
    rest = Profile({eye: own._replace(template=own.template | summary)})
    return (to_original + llr_of(scorer, part.gaze, rest)) / 2 >= anchor.threshold


def _of_day(enrolment: Enrolment, seen: datetime) -> list[SampleBlock]:
    def day(time: datetime) -> date:
        return time.astimezone(seen.tzinfo).date()

    # The original's recordings have no dates of their own.
    enrolled = day(enrolment.extended or enrolment.created) == day(seen)
    later = [each.recording for each in enrolment.later if day(each.seen) == day(seen)]
    return [*(enrolment.original if enrolled else ()), *later]
