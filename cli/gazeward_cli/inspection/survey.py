"""One pass over a recording: its counts and, where degrees are known, its events and noise."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers.cemb import CembExtractor
from gazeward_agent.scoring.flaws import padding_flaw
from gazeward_agent.signal import columns
from gazeward_agent.signal.meter import QualityMeter, Step
from gazeward_agent.signal.quality import are_padded
from gazeward_agent.signal.steps import Stepper
from gazeward_agent.signal.trace import Trace, Tracer
from gazeward_bridge.files import blocks_of, opened
from gazeward_bridge.files.remarks import Remarks
from gazeward_bridge.geometry import UnknownGeometryError
from gazeward_bridge.native import Chunk, NativeFile
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.samples import Eye, SampleBlock

# The least with which eye-movement biometrics work (Rigas et al. 2016, section 5.3).
MIN_RATE_HZ = 250.0
MAX_PRECISION_DEG = 0.5

_OFTEN_LOST = 0.3
_NOISE_WINDOW_S = 0.1
_EXCERPT_S = 15.0


class Report(msgspec.Struct, kw_only=True):
    """docs/reference.md explains each field."""

    file: str
    format: str
    samples: int = 0
    rate_hz: float
    eyes: str
    blocks: int = 0
    missing: int = 0
    first_ms: float = 0.0
    last_ms: float = 0.0
    filter_level: int | None
    eye: Eye | None = None
    fixations: int | None = None
    saccades: int | None = None
    fixation_ms: float | None = None
    saccade_deg: float | None = None
    precision_deg: float | None = None
    within_limits: bool | None = None
    notes: list[str] = []


@dataclass(frozen=True)
class Findings:
    report: Report
    fixations: NDArray[np.float64] | None = None  # rows of `columns`; None without degrees
    saccades: NDArray[np.float64] | None = None
    excerpt: Trace | None = None


def survey(path: Path, settings: BridgeSettings) -> Findings:
    remarks = Remarks()
    with opened(path, settings, remarks) as file:
        report = Report(
            file=str(path),
            format=file.format,
            rate_hz=file.rate_hz,
            eyes=file.eyes,
            filter_level=file.filter_level,
        )
        chunks = _counted(file, report, settings.files.missing)
        eyes: list[_EyeSurvey] = []
        try:
            for block in blocks_of(replace(file, chunks=chunks), settings):
                eyes = eyes or [_EyeSurvey(block, eye) for eye in get_args(Eye) if eye in file.eyes]
                for eye in eyes:
                    eye.push(block)
        except UnknownGeometryError as error:
            report.notes.append(f"No degrees: {error}.")
            eyes = []
            for _ in chunks:  # count the rest
                pass
    best = max(eyes, key=lambda eye: eye.valid, default=None)
    findings = best.conclude(report) if best else Findings(report)
    _judge(report, padded=best is not None and best.is_padded())
    report.notes += [f"{remark[0].upper()}{remark[1:]}." for remark in remarks]
    return findings


def _counted(file: NativeFile, report: Report, missing: float | None) -> Iterator[Chunk]:
    report.blocks = 1 if file.blocks is None else file.blocks
    steps_back = 0
    for chunk in file.chunks:
        if not report.samples:
            report.first_ms = report.last_ms = float(chunk.time_ms[0])
        steps_ms = np.diff(chunk.time_ms, prepend=report.last_ms)
        steps_back += int((steps_ms < 0).sum())
        if file.blocks is None:
            pauses = (steps_ms < 0) | (steps_ms > max(50.0, 3000 / file.rate_hz))
            report.blocks += int(pauses.sum())
        report.samples += len(chunk)
        report.missing += int(chunk.lost(missing).all(axis=1).sum())
        report.last_ms = float(chunk.time_ms[-1])
        yield chunk
    if steps_back:
        report.notes.append(
            f"The clock steps back {steps_back} time(s), so the first and last times do not give"
            " the length."
        )


class _EyeSurvey:
    def __init__(self, first: SampleBlock, eye: Eye) -> None:
        self.valid = 0
        self._eye = eye
        self._rate_hz = first.stream.rate_hz
        self._stepper, self._meter = Stepper(self._rate_hz), QualityMeter(self._rate_hz)
        self._steps: list[Step] = []
        self._tracer = Tracer(first.stream, eye)
        self._extractor = CembExtractor(first.stream.rate_hz)
        self._events: list[NDArray[np.float64]] = []
        self._noise_deg: list[NDArray[np.float64]] = []
        self._excerpt: Trace | None = None

    def push(self, block: SampleBlock) -> None:
        trace = self._tracer.push(block)
        self.valid += int(np.isfinite(trace.x_deg).sum())
        self._steps += map(self._meter.measure, self._stepper.push(trace, block.time_ms))
        self._events.append(self._extractor.push(trace))
        self._noise_deg.append(_noise_deg(trace))
        excerpt = trace[: round(_EXCERPT_S * trace.rate_hz)]
        if len(excerpt) > len(self._excerpt or ()):
            self._excerpt = excerpt

    def is_padded(self) -> bool:
        return bool(self._steps) and are_padded(self._rate_hz, np.array(self._steps, np.float64))

    def conclude(self, report: Report) -> Findings:
        events = np.concatenate(self._events)
        fixations = events[events[:, columns.KIND] == columns.FIXATION]
        saccades = events[events[:, columns.KIND] == columns.SACCADE]
        report.eye, report.fixations, report.saccades = self._eye, len(fixations), len(saccades)
        report.fixation_ms = _median(fixations[:, columns.DURATION_MS])
        report.saccade_deg = _median(amplitudes_deg(saccades))
        report.precision_deg = _median(np.concatenate(self._noise_deg))
        return Findings(report, fixations, saccades, self._excerpt)


def amplitudes_deg(saccades: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.hypot(saccades[:, columns.AMPLITUDE_X], saccades[:, columns.AMPLITUDE_Y])


def _noise_deg(trace: Trace) -> NDArray[np.float64]:
    """RMS sample-to-sample distance in short windows, most of which lie inside fixations."""
    squares = np.diff(trace.x_deg) ** 2 + np.diff(trace.y_deg) ** 2
    squares[trace.breaks[1:]] = np.nan
    size = round(_NOISE_WINDOW_S * trace.rate_hz)
    rms: NDArray[np.float64] = np.sqrt(
        squares[: len(squares) // size * size].reshape(-1, size).mean(axis=1)
    )
    return rms[np.isfinite(rms)]


def _median(values: NDArray[np.float64]) -> float | None:
    return round(float(np.median(values)), 4) if len(values) else None


def _judge(report: Report, *, padded: bool) -> None:
    slow = report.rate_hz < MIN_RATE_HZ
    noisy = (report.precision_deg or 0.0) > MAX_PRECISION_DEG
    if slow or padded or report.precision_deg is not None:
        report.within_limits = not (slow or padded or noisy)
    if slow:
        report.notes.append(
            f"Too slow to show a saccade's shape: record at {MIN_RATE_HZ:g} Hz or more."
        )
    elif padded:
        report.notes.append(str(padding_flaw(report.rate_hz)))
    if noisy:
        report.notes.append("Too noisy: refocus the camera, reset its thresholds and recalibrate.")
    if report.missing > _OFTEN_LOST * report.samples:
        report.notes.append("The eye is often lost: check the seating, lighting and glasses.")
    if report.saccades == 0:
        report.notes.append(
            "No saccades: if the eye moved, check the file's units. Those within 100 ms of a blink"
            " or a pause do not count."
        )
