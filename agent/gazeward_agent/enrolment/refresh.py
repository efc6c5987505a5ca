"""Decides which later gaze joins an enrolment that is kept fresh.

The gaze must match the original enrolment. Earlier additions have no say in that, so a chain of
look-alikes cannot lead away from the owner.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from gazeward_agent.enrolment.collecting import Excerpt
from gazeward_agent.matchers.extraction import Encoded, Extracted, Take, best_tables
from gazeward_agent.recordings.eyes import one_eye, tracked_eyes
from gazeward_agent.recordings.sitters import second_person
from gazeward_agent.scoring.identification import evidence_of
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.columns import AMPLITUDE_X, AMPLITUDE_Y, KIND, SACCADE
from gazeward_agent.signal.tables import EVENTS
from gazeward_agent.signal.trace import trace_of
from gazeward_agent.store.archive import MAX_LATER, Enrolment, Later
from gazeward_protocol.samples import Eye, SampleBlock, concatenate

# Nats above the threshold. An addition lasts, so it needs more evidence than `verified` does.
WIDE_MARGIN = 2.0

_SMALL_DEG = 2.0  # smaller saccades are mostly corrections, which say little of the task
_SAME_UPRIGHT, _SAME_SIZE_RATIO = 0.15, 2.0


class Activity(NamedTuple):
    """What a person is doing, as far as their saccades show it."""

    upright: float  # the share of movement that is vertical: 0.03 in reading, a third for dots
    size_deg: float

    @classmethod
    def of(cls, extracted: Extracted) -> "Activity":
        events = best_tables(extracted)[EVENTS]
        x_deg, y_deg = events[events[:, KIND] == SACCADE][:, [AMPLITUDE_X, AMPLITUDE_Y]].T
        if not len(sizes_deg := np.hypot(x_deg, y_deg)):
            return cls(math.nan, math.nan)
        weights = 1 / (sizes_deg**2 + _SMALL_DEG**2)
        upright = (weights @ y_deg**2) / (weights @ sizes_deg**2)
        return cls(float(upright), float(np.median(sizes_deg)))

    def is_like(self, other: "Activity") -> bool:
        small_deg, large_deg = sorted([self.size_deg, other.size_deg])
        alike = abs(self.upright - other.upright) < _SAME_UPRIGHT
        return alike and large_deg < _SAME_SIZE_RATIO * small_deg


class ExtractedExcerpt(NamedTuple):
    """An excerpt and the gaze that followed it, extracted in one piece."""

    samples: SampleBlock
    whole: Take
    sequel_ms: float
    has_password: bool

    @classmethod
    def of(cls, scorer: Scorer, excerpt: Excerpt) -> "ExtractedExcerpt":
        whole = scorer.take(concatenate([excerpt.gaze, excerpt.sequel]))
        sequel_ms = float(trace_of(whole.samples).time_ms[len(excerpt.gaze)])
        return cls(excerpt.gaze, whole, sequel_ms, excerpt.has_password)

    @property
    def gaze(self) -> Encoded:
        return self.whole.during(0.0, self.sequel_ms)


def refreshed(
    scorer: Scorer,
    enrolment: Enrolment,
    people: Mapping[str, Profile],
    excerpt: Excerpt,
    seen: datetime,
) -> Enrolment:
    """The enrolment with the excerpt's gaze added if it may join, or else the same object.

    `people` are those whom the seat may verify, with only the original enrolment of this user.
    """
    extracted = ExtractedExcerpt.of(scorer, excerpt)
    task, task_of = (
        Activity.of(extracted.gaze),
        cache(lambda each: Activity.of(scorer.extract(each))),
    )
    if any(task.is_like(task_of(each)) for each in _of_day(enrolment, seen)):
        return enrolment
    if (
        not enrolment.consented
        or (gaze := vouched(scorer, excerpt.user, people, extracted)) is None
    ):
        return enrolment
    later = [*enrolment.later, Later(seen, gaze)]
    if len(later) > MAX_LATER:
        # The oldest of the commonest task goes, so that a rare task is not forgotten.
        tasks = [*(task_of(each.recording) for each in enrolment.later), task]
        del later[int(np.argmax([sum(map(each.is_like, tasks)) for each in tasks[:-1]]))]
    return replace(enrolment, later=later)


def vouched(
    scorer: Scorer, user: str, people: Mapping[str, Profile], extracted: ExtractedExcerpt
) -> SampleBlock | None:
    """The excerpt's gaze in those eyes that are surely the user's. Each eye is judged alone."""
    eyes = [
        e for e in tracked_eyes([extracted.gaze]) if _is_owners(scorer, user, people, extracted, e)
    ]
    if len(eyes) == 1:
        return one_eye(extracted.samples, eyes[0])
    return extracted.samples if eyes else None


def _is_owners(
    scorer: Scorer, user: str, people: Mapping[str, Profile], extracted: ExtractedExcerpt, eye: Eye
) -> bool:
    def clears(gaze: Encoded, extra: float) -> bool:
        evidence = evidence_of(scorer, gaze, people)
        return evidence is not None and evidence.user == user and evidence.clears(extra)

    own = extracted.whole.of_eye(eye)
    extra = -scorer.levels.password_relief if extracted.has_password else WIDE_MARGIN
    extra += max(scorer.usual_threshold - scorer.threshold, 0.0)  # no lax `false_accept` counts
    return (
        clears(extracted.gaze.of_eye(eye), extra)
        # If someone took over within the gaze, the sequel is all theirs.
        and clears(own.during(extracted.sequel_ms), extra - WIDE_MARGIN)
        # A short visit hardly lowers the whole, but is unlike the gaze around it.
        and not second_person(scorer, {"": own}, wary=True)
    )


def _of_day(enrolment: Enrolment, seen: datetime) -> list[SampleBlock]:
    """The recordings that the enrolment already has from that day."""

    def day(time: datetime) -> date:
        return time.astimezone(seen.tzinfo).date()

    # The original's recordings have no dates of their own.
    enrolled = day(enrolment.extended or enrolment.created) == day(seen)
    later = [each.recording for each in enrolment.later if day(each.seen) == day(seen)]
    return [*(enrolment.original if enrolled else ()), *later]
