"""Reports on recordings, as text, JSON or a picture."""

from collections.abc import Sequence
from pathlib import Path

import click
import msgspec
import numpy as np

from gazeward_agent.signal import columns
from gazeward_bridge.files import recordings_in, sessions_in
from gazeward_bridge.native import import_extra
from gazeward_bridge.settings import BridgeSettings
from gazeward_cli.console import printable, printable_lines
from gazeward_cli.inspection import survey
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import naming

_EYES = {"L": "left eye", "R": "right eye", "LR": "both eyes"}


def show(
    paths: Sequence[Path], settings: BridgeSettings, *, as_json: bool, image: Path | None
) -> bool:
    """Print a report on each recording. False if one of them could not be read."""
    if image and image.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise GazewardError(f"--plot takes an image's name, such as gaze.png, and not {image}")
    files, all_read = recordings_in(paths, settings), True
    for path in files:
        for session in sessions_in(path, settings) or (None,):
            if image and (session or len(files) > 1):
                raise GazewardError("--plot draws one recording; name a file that holds only one")
            try:
                report, eye = survey.survey(path, settings, session)
            except GazewardError as error:
                click.echo(f"Error: {printable_lines(error)}", err=True)
                all_read = False
                continue
            click.echo(msgspec.json.encode(report) if as_json else _as_text(report))
            if image:
                _draw(report, eye, image)
    return all_read


def _as_text(report: survey.Inspection) -> str:
    level = "" if report.filter_level is None else f", filter level {report.filter_level}"
    absent = f", and {report.absent} row(s) are absent" if report.absent else ""
    lines = {
        "format": f"{report.format}, {report.rate_hz:g} Hz, {_EYES[report.eyes]}{level}",
        "samples": f"{report.samples} ({report.samples / report.rate_hz:.1f} s)",
        "blocks": f"{report.blocks}",
        "missing": f"{report.missing} ({report.missing / report.samples:.1%}){absent}",
        "time": f"{report.first_ms:.15g} to {report.last_ms:.15g} ms",
    }
    if report.fixation_ms is not None:
        lines["fixations"] = f"{report.fixations}, median {report.fixation_ms:.0f} ms"
    if report.saccade_deg is not None:
        lines["saccades"] = f"{report.saccades}, median {report.saccade_deg:.1f} deg"
    if report.eye and report.precision_deg is not None:
        lines["precision"] = f"{report.precision_deg:.3f} deg RMS, {_EYES[report.eye]}"
    if report.within_limits is not None:
        lines["quality"] = (
            f"{'within' if report.within_limits else 'OUTSIDE'} the limits: {survey.MIN_RATE_HZ:g} "
            f"Hz or more, precision {survey.MAX_PRECISION_DEG:g} deg or better"
        )
    rows = [*lines.items(), *(("note", note) for note in report.notes)]
    title = report.file + (f", session {report.session}" if report.session else "")
    return "\n".join(map(printable, [title, *(f"  {name:<10} {text}" for name, text in rows)]))


def _draw(report: survey.Inspection, eye: survey.EyeSurvey | None, image: Path) -> None:
    figure = import_extra("matplotlib.figure", "ui").Figure(figsize=(12, 7), layout="constrained")
    if not (eye and (trace := eye.excerpt)):
        raise GazewardError(f"Cannot plot {report.file}. {report.notes[0]}")
    fixations, saccades = eye.events(columns.FIXATION), eye.events(columns.SACCADE)
    figure.suptitle(Path(report.file).name, parse_math=False)
    gaze, places, speeds, durations = figure.subplot_mosaic("ggg;psd").values()

    for name, degrees in (("x", trace.x_deg), ("y", trace.y_deg)):
        gaze.plot(trace.time_ms / 1000, np.where(trace.breaks, np.nan, degrees), lw=0.8, label=name)
    for start_ms, duration_ms in saccades[:, [columns.START_MS, columns.DURATION_MS]]:
        if trace.time_ms[0] <= start_ms <= trace.time_ms[-1]:
            gaze.axvspan(start_ms / 1000, (start_ms + duration_ms) / 1000, color="0.85", lw=0)
    gaze.set(title="An excerpt, saccades shaded", xlabel="Time (s)", ylabel="Gaze (°)")
    gaze.legend(loc="upper right")

    places.plot(*fixations[:, [columns.CENTROID_X, columns.CENTROID_Y]].T, ".", alpha=0.5)
    places.set(title="Fixations", xlabel="x (°)", ylabel="y (°)")
    places.set_aspect("equal", "datalim")
    speeds.plot(survey.amplitudes_deg(saccades), saccades[:, columns.PEAK_SPEED], ".", alpha=0.5)
    speeds.set(title="Main sequence", xlabel="Amplitude (°)", ylabel="Peak speed (°/s)")
    durations.hist(np.minimum(fixations[:, columns.DURATION_MS], 1000), bins=40, range=(0, 1000))
    durations.set(title="Fixation durations", xlabel="ms (the last bar: 975 or more)")
    with naming(image):
        figure.savefig(image)
