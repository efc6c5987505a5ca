"""Feature extraction: samples to tables, whoever is enrolled. Nothing here is fitted."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from gazeward_agent.matchers.base import Extractor, Matcher
from gazeward_agent.signal.ivt import RIGAS, EventDetector
from gazeward_agent.signal.meter import USABLE_MS, QualityMeter, Step
from gazeward_agent.signal.steps import Stepper
from gazeward_agent.signal.tables import EVENTS, STEPS, Tables
from gazeward_agent.signal.trace import Trace, Tracer, trace_of
from gazeward_protocol.samples import Eye, SampleBlock, StreamInfo

Extractors: TypeAlias = Mapping[str, Callable[[float], Extractor]]
EYES: tuple[Eye, Eye] = ("L", "R")


class Moment(NamedTuple):
    """One step of a stream."""

    step: Step
    trace: Trace
    tables: Tables


@dataclass(frozen=True, eq=False)
class Extracted:
    """A whole recording."""

    rate_hz: float
    duration_ms: float
    eyes: dict[Eye, Tables]

    @property
    def is_one_eye_twice(self) -> bool:
        steps = [each[STEPS] for each in self.eyes.values()]
        return len(steps) == 2 and np.array_equal(steps[0], steps[1], equal_nan=True)


class StreamExtractor:
    """Follows one eye of one stream."""

    def __init__(self, extractors: Extractors, stream: StreamInfo, eye: Eye) -> None:
        self._eye = eye
        self._tracer = Tracer(stream, eye)
        self._stepper = Stepper(stream.rate_hz)
        self._meter = QualityMeter(stream.rate_hz)
        self._extractors = {name: make(stream.rate_hz) for name, make in extractors.items()}

    def push(self, block: SampleBlock) -> Iterator[Moment]:
        for cut in self._stepper.push(self._tracer.push(block), block.time_ms):
            step = self._meter.measure(cut)
            left = as_left(cut.trace, self._eye)
            tables = {name: each.push(left) for name, each in self._extractors.items()}
            yield Moment(step, cut.trace, tables)


def extractors_of(matchers: Iterable[type[Matcher]]) -> Extractors:
    own = {each.table(): each.extractor for each in matchers if each.extractor}
    return {EVENTS: partial(EventDetector, detection=RIGAS), **own}


def eyes_of(stream: StreamInfo) -> list[Eye]:
    return [eye for eye in EYES if eye in stream.eyes]


def traces_of(recordings: Iterable[SampleBlock]) -> list[Trace]:
    """Every tracked eye of each."""
    return [trace_of(each, eye) for each in recordings for eye in eyes_of(each.stream)]


def extract(extractors: Extractors, recording: SampleBlock) -> Extracted:
    """Every tracked eye of a recording. No extractor depends on cuts, so each takes it whole."""
    rate_hz, duration_ms, eyes = recording.stream.rate_hz, 0.0, {}
    for eye in eyes_of(recording.stream):
        trace = Tracer(recording.stream, eye).push(recording)
        cuts = Stepper(rate_hz).push(trace, recording.time_ms)
        steps = list(map(QualityMeter(rate_hz).measure, cuts))
        left = as_left(trace, eye)
        eyes[eye] = {name: make(rate_hz).push(left) for name, make in extractors.items()}
        eyes[eye][STEPS] = np.array(steps, np.float64).reshape(-1, len(Step._fields))
        duration_ms = float(trace.time_ms[-1]) + 1000.0 / rate_hz if len(trace) else 0.0
    return Extracted(rate_hz, duration_ms, eyes)


def as_left(trace: Trace, eye: Eye) -> Trace:
    """Saccades differ towards the nose and away from it, and the models know left eyes."""
    return trace if eye == "L" else replace(trace, x_deg=-trace.x_deg)


def usable_s(tables: Tables) -> float:
    return float(tables[STEPS][:, USABLE_MS].sum()) / 1000


def best_tables(extracted: Extracted) -> Tables:
    """The tables of the eye that was tracked better."""
    return max(extracted.eyes.values(), key=usable_s)
