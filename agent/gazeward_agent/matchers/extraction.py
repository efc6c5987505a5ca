"""Turns samples into tables of features. It depends on no model, and on nobody's enrolment."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from gazeward_agent.matchers.base import Extractor, Matcher
from gazeward_agent.signal.ivt import RIGAS, EventDetector
from gazeward_agent.signal.meter import USABLE_MS, QualityMeter, Step
from gazeward_agent.signal.steps import Stepper
from gazeward_agent.signal.tables import EVENTS, STEPS, Rows, Tables, during, stacked
from gazeward_agent.signal.trace import Trace, Tracer, trace_of
from gazeward_protocol.samples import Eye, SampleBlock, StreamInfo

Extractors: TypeAlias = Mapping[str, Callable[[float], Extractor]]
Encoder: TypeAlias = Callable[[Tables], Tables]
EYES: tuple[Eye, Eye] = ("L", "R")


class ExtractedStep(NamedTuple):
    """One step of a stream."""

    step: Step
    trace: Trace
    tables: Tables


@dataclass(frozen=True, eq=False)
class Extracted:
    """A whole recording's tables, for each eye."""

    rate_hz: float
    duration_ms: float
    eyes: dict[Eye, Tables]

    @property
    def is_one_eye_twice(self) -> bool:
        steps = [each[STEPS] for each in self.eyes.values()]
        return len(steps) == 2 and np.array_equal(steps[0], steps[1], equal_nan=True)


@dataclass(frozen=True, eq=False)
class Encoded(Extracted):
    """A recording after a matcher's `encoded`, so that any part of it is cheap to score."""

    def of_eye(self, eye: Eye) -> "Encoded":
        own = {eye: self.eyes[eye]} if eye in self.eyes else {}
        return Encoded(self.rate_hz, self.duration_ms, own)

    def during(self, start_ms: float, end_ms: float = np.inf) -> "Encoded":
        eyes = {eye: during(own, start_ms, end_ms) for eye, own in self.eyes.items()}
        return Encoded(self.rate_hz, self.duration_ms, eyes)

    @classmethod
    def pooled(cls, parts: Sequence["Encoded"]) -> "Encoded":
        """These parts as one recording. They must have the same eyes."""
        eyes = {eye: joined([each.eyes[eye] for each in parts]) for eye in parts[0].eyes}
        return Encoded(parts[0].rate_hz, parts[-1].duration_ms, eyes)


@dataclass(frozen=True, eq=False)
class Prepared(Encoded):
    """A recording that may be enrolled: encoded, and also as samples and as extracted."""

    samples: SampleBlock
    extracted: Extracted


class StreamExtractor:
    """Follows one eye of one stream."""

    def __init__(self, extractors: Extractors, stream: StreamInfo, eye: Eye) -> None:
        self._eye = eye
        self._tracer = Tracer(stream, eye)
        self._stepper = Stepper(stream.rate_hz)
        self._meter = QualityMeter(stream.rate_hz)
        self._extractors = {name: make(stream.rate_hz) for name, make in extractors.items()}

    @property
    def due_ms(self) -> float:
        return self._stepper.due_ms

    def push(self, block: SampleBlock) -> list[ExtractedStep]:
        """The steps that this block completes. It is quicker to run them stage by stage."""
        cuts = list(self._stepper.push(self._tracer.push(block), block.time_ms))
        moments = [ExtractedStep(self._meter.measure(cut), cut.trace, {}) for cut in cuts]
        lefts = [as_left(cut.trace, self._eye) for cut in cuts]
        for name, extractor in self._extractors.items():
            for moment, rows in zip(moments, map(extractor.push, lefts), strict=True):
                moment.tables[name] = rows
        return moments

    def whole(self, block: SampleBlock) -> tuple[Tables, float]:
        """The block's rows, not cut into steps, and the time of its end. Use this or `push`."""
        trace = self._tracer.push(block)
        steps = table_of(map(self._meter.measure, self._stepper.push(trace, block.time_ms)))
        left = as_left(trace, self._eye)
        tables = {name: each.push(left) for name, each in self._extractors.items()}
        end_ms = float(trace.time_ms[-1]) + 1000.0 / trace.rate_hz if len(trace) else 0.0
        return tables | {STEPS: steps}, end_ms


def extractors_of(matchers: Iterable[type[Matcher]]) -> Extractors:
    own = {each.table(): each.extractor for each in matchers if each.extractor}
    return {EVENTS: partial(EventDetector, detection=RIGAS), **own}


def eyes_of(stream: StreamInfo) -> list[Eye]:
    return [eye for eye in EYES if eye in stream.eyes]


def traces_of(recordings: Iterable[SampleBlock]) -> list[Trace]:
    """A trace for each tracked eye of each recording."""
    return [trace_of(each, eye) for each in recordings for eye in eyes_of(each.stream)]


def extract(
    extractors: Extractors, recording: SampleBlock | Iterable[SampleBlock], encode: Encoder = dict
) -> Extracted:
    """The tables of each tracked eye. Of each block, only what `encode` returns is kept."""
    parts: dict[Eye, list[Tables]] = {}
    duration_ms = 0.0
    for block in [recording] if isinstance(recording, SampleBlock) else recording:
        if not parts:
            stream = block.stream
            followers = {eye: StreamExtractor(extractors, stream, eye) for eye in eyes_of(stream)}
        for eye, follower in followers.items():
            tables, end_ms = follower.whole(block)
            parts.setdefault(eye, []).append(encode(tables))
            duration_ms = max(duration_ms, end_ms)
    return Extracted(stream.rate_hz, duration_ms, {eye: joined(own) for eye, own in parts.items()})


def joined(parts: Sequence[Tables]) -> Tables:
    return {name: stacked([each[name] for each in parts]) for name in parts[0]}


def table_of(steps: Iterable[Step]) -> Rows:
    return np.array(list(steps), np.float64).reshape(-1, len(Step._fields))


def as_left(trace: Trace, eye: Eye) -> Trace:
    """A right eye is mirrored, since the models know left eyes, and saccades are not symmetric."""
    return (
        trace
        if eye == "L"
        else Trace(trace.rate_hz, trace.time_ms, -trace.x_deg, trace.y_deg, trace.breaks)
    )


def usable_s(tables: Tables) -> float:
    return float(tables[STEPS][:, USABLE_MS].sum()) / 1000


def best_tables(extracted: Extracted) -> Tables:
    """The tables of the eye that was tracked better."""
    return max(extracted.eyes.values(), key=usable_s)
