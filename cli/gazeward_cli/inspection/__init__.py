"""Reports on recordings, as text or JSON."""

from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from gazeward_bridge.files import recordings_in
from gazeward_bridge.settings import BridgeSettings
from gazeward_cli.inspection.plot import draw
from gazeward_cli.inspection.survey import MAX_PRECISION_DEG, MIN_RATE_HZ, Report, survey
from gazeward_cli.printable import printable, printable_lines
from gazeward_protocol.errors import GazewardError

_EYES = {"L": "left eye", "R": "right eye", "LR": "both eyes"}
_IMAGES = (".png", ".svg", ".pdf")


def show(
    paths: Sequence[Path], settings: BridgeSettings, *, as_json: bool, image: Path | None
) -> bool:
    """Print a report on each recording. False if one of them could not be read."""
    if image and image.suffix.lower() not in _IMAGES:
        raise GazewardError(f"--plot takes an image's name, such as gaze.png, and not {image}")
    files = recordings_in(paths, settings)
    if image and len(files) > 1:
        raise GazewardError("--plot draws one recording; name only one")
    all_read = True
    for path in files:
        try:
            findings = survey(path, settings)
        except GazewardError as error:
            click.echo(f"Error: {printable_lines(error)}", err=True)
            all_read = False
            continue
        findings.report.file = click.format_filename(path)
        click.echo(msgspec.json.encode(findings.report) if as_json else as_text(findings.report))
        if image:
            draw(findings, image)
    return all_read


def as_text(report: Report) -> str:
    level = "" if report.filter_level is None else f", filter level {report.filter_level}"
    lines = {
        "format": f"{report.format}, {report.rate_hz:g} Hz, {_EYES[report.eyes]}{level}",
        "samples": f"{report.samples} ({report.samples / report.rate_hz:.1f} s)",
        "blocks": f"{report.blocks}",
        "missing": f"{report.missing} ({report.missing / report.samples:.1%})",
        "time": f"{report.first_ms:.15g} to {report.last_ms:.15g} ms",
    }
    if report.fixation_ms is not None:
        lines["fixations"] = f"{report.fixations}, median {report.fixation_ms:.0f} ms"
    if report.saccade_deg is not None:
        lines["saccades"] = f"{report.saccades}, median {report.saccade_deg:.1f} deg"
    if report.eye and report.precision_deg is not None:
        lines["precision"] = f"{report.precision_deg:.3f} deg RMS, {_EYES[report.eye]}"
    if report.within_limits is not None:
        limits = f"{MIN_RATE_HZ:g} Hz or more, precision {MAX_PRECISION_DEG:g} deg or better"
        lines["quality"] = f"{'within' if report.within_limits else 'OUTSIDE'} the limits: {limits}"
    rows = [*lines.items(), *(("note", note) for note in report.notes)]
    shown = [report.file, *(f"  {name:<10} {text}" for name, text in rows)]
    return "\n".join(map(printable, shown))
