"""Keeping an enrolment fresh: collects verified gaze, and decides which of it may be added.

The gaze must match the original enrolment. Earlier additions have no say in that, so a chain of
look-alikes cannot lead away from the owner.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from gazeward_agent.matchers.extraction import Encoded, Prepared
from gazeward_agent.recordings.eyes import one_eye, tracked_eyes
from gazeward_agent.recordings.sitters import second_person
from gazeward_agent.recordings.tasks import Activity
from gazeward_agent.scoring.identification import evidence_of
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import STEP_MS
from gazeward_agent.signal.trace import trace_of
from gazeward_agent.store.archive import MAX_LATER, MAX_LATER_S, Enrolment, Later
from gazeward_agent.verdict import Verdict
from gazeward_protocol.events import Reason, State
from gazeward_protocol.samples import Eye, SampleBlock, concatenate

MIN_GAZE_S = 20.0
SEQUEL_S = 30.0  # most swaps without a gap are noticed sooner

_MAX_UNJUDGED_S = 2.0  # a step or two; more means that the tracker's clock is stuck
# Nats above the threshold. An addition lasts, so it needs more evidence than `verified` does.
WIDE_MARGIN = 2.0


class FreshGaze(NamedTuple):
    user: str
    gaze: SampleBlock
    sequel: SampleBlock  # what came next: it shows that the person stayed, and is never stored
    has_password: bool = False  # its stretch is of whoever unlocked the screen


class Collector:
    """Follows a verifier's verdicts. An excerpt comes from one stretch, and holds no doubt."""

    def __init__(self, users: Collection[str]) -> None:
        self._users = users
        self._unjudged: list[SampleBlock] = []
        self._unjudged_s = 0.0
        self._steps: list[SampleBlock] = []
        self._user, self._stretch, self._has_password = "", "", False

    def push(self, block: SampleBlock, verdicts: Sequence[Verdict]) -> list[FreshGaze]:
        """Takes a block and the verdicts that it led to. Returns any excerpts that are complete."""
        found = []
        if self._unjudged and block.stream != self._unjudged[0].stream:
            found += self.finish()
        self._unjudged.append(block)
        self._unjudged_s += len(block) / block.stream.rate_hz
        if not verdicts and self._unjudged_s <= _MAX_UNJUDGED_S:
            return found
        rest = concatenate(self._unjudged)
        # Verdicts are matched to samples by the tracker's clock, so it has to run forwards.
        if not verdicts or (np.diff(rest.time_ms) < 0).any():
            self._steps, verdicts, rest = [], [], rest[:0]
        for verdict in verdicts:
            end_ms = verdict.tracker_ms - 500.0 / block.stream.rate_hz
            start, stop = rest.time_ms.searchsorted([end_ms - STEP_MS, end_ms])
            found += self._follow(verdict, rest[start:stop])
            rest = rest[stop:]
        self._unjudged, self._unjudged_s = [rest], len(rest) / block.stream.rate_hz
        return found

    def finish(self) -> list[FreshGaze]:
        """Returns the last excerpt, if any, when the stream has ended or the person has gone."""
        self._unjudged, self._unjudged_s = [], 0.0
        return self._close()

    def _follow(self, verdict: Verdict, step: SampleBlock) -> list[FreshGaze]:
        if verdict.state is State.REJECTED or verdict.reason is Reason.GAZE_CHANGED:
            self._steps = []  # nobody knows just when the change was
        ended = self._close() if verdict.stretch != self._stretch else []
        if verdict.user not in (None, self._user):
            self._steps = []
        user, stretch = verdict.user, verdict.stretch
        if not (user and user in self._users and stretch and len(step)):
            return ended
        self._user, self._stretch, self._has_password = user, stretch, verdict.has_password
        self._steps.append(step)
        return self._close() if len(self._steps) >= _in_steps(MAX_LATER_S + SEQUEL_S) else ended

    def _close(self) -> list[FreshGaze]:
        steps, self._steps = self._steps, []
        if (count := len(steps) - _in_steps(SEQUEL_S)) < _in_steps(MIN_GAZE_S):
            return []
        gaze = concatenate(steps[:count])[: int(MAX_LATER_S * steps[0].stream.rate_hz)]
        return [FreshGaze(self._user, gaze, concatenate(steps[count:]), self._has_password)]


def _in_steps(seconds: float) -> int:
    return round(seconds * 1000 / STEP_MS)


class ExtractedExcerpt(NamedTuple):
    """An excerpt and the gaze that followed it, extracted in one piece."""

    samples: SampleBlock
    whole: Prepared
    sequel_ms: float
    has_password: bool

    @classmethod
    def of(cls, scorer: Scorer, excerpt: FreshGaze) -> "ExtractedExcerpt":
        whole = scorer.prepare(concatenate([excerpt.gaze, excerpt.sequel]))
        sequel_ms = float(trace_of(whole.samples).time_ms[len(excerpt.gaze)])
        return cls(excerpt.gaze, whole, sequel_ms, excerpt.has_password)

    @property
    def gaze(self) -> Encoded:
        return self.whole.during(0.0, self.sequel_ms)


def refreshed(
    scorer: Scorer,
    enrolment: Enrolment,
    people: Mapping[str, Profile],
    excerpt: FreshGaze,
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
