"""One pass over a recording: its counts and, where degrees are known, its events and noise."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import msgspec
import numpy as np

from gazeward_agent.matchers.extraction import eyes_of, table_of
from gazeward_agent.scoring.flaws import padding_flaw
from gazeward_agent.signal import columns
from gazeward_agent.signal.ivt import RIGAS, EventDetector
from gazeward_agent.signal.meter import QualityMeter, Step
from gazeward_agent.signal.quality import are_padded
from gazeward_agent.signal.steps import Stepper
from gazeward_agent.signal.tables import Floats
from gazeward_agent.signal.trace import Trace, Tracer
from gazeward_bridge.files import blocks_of, opened
from gazeward_bridge.geometry import UnknownGeometryError
from gazeward_bridge.native import Chunk, FileSession, NativeFile
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.samples import Eye, SampleBlock, StreamInfo

# The least with which eye-movement biometrics work (Rigas et al. 2016, section 5.3).
MIN_RATE_HZ = 250.0
MAX_PRECISION_DEG = 0.5


class Inspection(msgspec.Struct, kw_only=True):
    """docs/reference.md explains each field."""

    file: str
    session: str | None
    format: str
    samples: int = 0
    rate_hz: float
    eyes: str
    blocks: int = 0
    missing: int = 0
    absent: int = 0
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


class EyeSurvey:
    """Gathers one eye's events and noise, and its longest excerpt of up to 15 s."""

    def __init__(self, stream: StreamInfo, eye: Eye) -> None:
        self.eye, self.valid = eye, 0
        self.excerpt: Trace | None = None
        self.steps: list[Step] = []
        self.noise_deg: list[float] = []
        self._events: list[Floats] = []
        self._stepper, self._meter = Stepper(stream.rate_hz), QualityMeter(stream.rate_hz)
        self._tracer, self._extractor = Tracer(stream, eye), EventDetector(stream.rate_hz, RIGAS)

    def push(self, block: SampleBlock) -> None:
        trace = self._tracer.push(block)
        self.valid += int(np.isfinite(trace.x_deg).sum())
        self.steps += map(self._meter.measure, self._stepper.push(trace, block.time_ms))
        self._events.append(self._extractor.push(trace))
        self.excerpt = max(self.excerpt or trace[:0], trace[: round(15 * trace.rate_hz)], key=len)
        # The RMS distance between samples, in windows of 0.1 s. Most lie inside fixations.
        squares = np.diff(trace.x_deg) ** 2 + np.diff(trace.y_deg) ** 2
        squares[trace.breaks[1:]] = np.nan
        size = round(0.1 * trace.rate_hz)
        rms = np.sqrt(squares[: len(squares) // size * size].reshape(-1, size).mean(axis=1))
        self.noise_deg += rms[np.isfinite(rms)].tolist()

    def events(self, kind: float) -> Floats:
        events = np.concatenate(self._events)
        return events.compress(events[:, columns.KIND] == kind, axis=0)


def survey(
    path: Path, settings: BridgeSettings, session: FileSession | None
) -> tuple[Inspection, EyeSurvey | None]:
    """The report, and the better eye's survey if the gaze can be turned into degrees."""
    with opened(path, settings, session) as (file, remarks):
        report = Inspection(
            file=click.format_filename(path),
            session=session.label if session else None,
            format=file.format,
            rate_hz=file.rate_hz,
            eyes=file.eyes,
            filter_level=file.filter_level,
        )
        chunks = _counted(file, report, settings.files.missing)
        eyes: list[EyeSurvey] = []
        try:
            for block in blocks_of(replace(file, chunks=chunks), settings, remarks):
                eyes = eyes or [EyeSurvey(block.stream, eye) for eye in eyes_of(block.stream)]
                for eye in eyes:
                    eye.push(block)
        except UnknownGeometryError as error:
            report.notes.insert(0, f"No degrees: {error}.")
            eyes = []
            for _ in chunks:  # count the rest
                pass
    best = max(eyes, key=lambda eye: eye.valid, default=None)
    _judge(report, best)
    report.notes += [f"{remark[0].upper()}{remark[1:]}." for remark in remarks]
    return report, best


def amplitudes_deg(saccades: Floats) -> Floats:
    return np.hypot(saccades[:, columns.AMPLITUDE_X], saccades[:, columns.AMPLITUDE_Y])


def _counted(file: NativeFile, report: Inspection, missing: float | None) -> Iterator[Chunk]:
    """Pass the chunks on, and count them into the report."""
    pauses = steps_back = 0
    for chunk in file.chunks:
        if not report.samples:
            report.first_ms = report.last_ms = float(chunk.time_ms[0])
        steps_ms = np.diff(chunk.time_ms, prepend=report.last_ms)
        periods, paused = steps_ms * file.rate_hz / 1000, steps_ms > max(50, 3000 / file.rate_hz)
        gaps = (
            (periods >= 1.6) & ~paused & ~chunk.breaks & ((file.rate_hz <= 1000) | (steps_ms != 1))
        )
        report.absent += int(np.sum(np.round(periods[gaps]) - 1))
        pauses, steps_back = pauses + int(paused.sum()), steps_back + int(np.sum(steps_ms < 0))
        report.samples += len(chunk)
        report.missing += int(chunk.lost(missing).all(axis=1).sum())
        report.last_ms = float(chunk.time_ms[-1])
        yield chunk
    report.blocks = 1 + pauses + steps_back if file.blocks is None else file.blocks
    if steps_back:
        why = "so the first and last times do not give the length"
        report.notes.append(f"The clock steps back {steps_back} time(s), {why}.")


def _judge(report: Inspection, best: EyeSurvey | None) -> None:
    if best:
        fixations, saccades = best.events(columns.FIXATION), best.events(columns.SACCADE)
        report.eye, report.fixations, report.saccades = best.eye, len(fixations), len(saccades)
        report.fixation_ms, report.saccade_deg, report.precision_deg = (
            round(float(np.median(each)), 4) if len(each) else None
            for each in (
                fixations[:, columns.DURATION_MS],
                amplitudes_deg(saccades),
                best.noise_deg,
            )
        )
    slow, noisy = report.rate_hz < MIN_RATE_HZ, (report.precision_deg or 0) > MAX_PRECISION_DEG
    padded = bool(best and are_padded(report.rate_hz, table_of(best.steps)))
    if slow or padded or report.precision_deg is not None:
        report.within_limits = not (slow or padded or noisy)
    cause = "export every row" if report.absent > report.samples / 200 else "check the file's units"
    notes = {
        f"Too slow to show a saccade's shape: record at {MIN_RATE_HZ:g} Hz or more.": slow,
        str(padding_flaw(report.rate_hz)): padded and not slow,
        "Too noisy: refocus the camera, reset its thresholds and recalibrate.": noisy,
        "The eye is often lost: check the seating, lighting and glasses.": (
            report.missing > 0.3 * report.samples
        ),
        f"No saccades: if the eye moved, {cause}. Those within 100 ms of a blink, a pause or "
        "absent rows do not count.": report.saccades == 0,
    }
    report.notes += [note for note, applies in notes.items() if applies]
