"""A recording at a glance."""

from pathlib import Path

import numpy as np

from gazeward_agent.signal import columns
from gazeward_cli.inspection.survey import Findings, amplitudes_deg
from gazeward_protocol.errors import GazewardError, MissingExtraError
from gazeward_protocol.home import naming


def draw(findings: Findings, image: Path) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise MissingExtraError("ui") from None
    fixations, saccades, trace = findings.fixations, findings.saccades, findings.excerpt
    if fixations is None or saccades is None or trace is None:
        raise GazewardError(f"Cannot plot {findings.report.file}. {findings.report.notes[0]}")
    figure = Figure(figsize=(12, 7), layout="constrained")
    figure.suptitle(Path(findings.report.file).name, parse_math=False)
    axes = figure.subplot_mosaic([["gaze"] * 3, ["places", "sequence", "durations"]])

    for name, degrees in (("x", trace.x_deg), ("y", trace.y_deg)):
        unjoined = np.where(trace.breaks, np.nan, degrees)
        axes["gaze"].plot(trace.time_ms / 1000, unjoined, linewidth=0.8, label=name)
    for start_ms, duration_ms in saccades[:, [columns.START_MS, columns.DURATION_MS]]:
        if trace.time_ms[0] <= start_ms <= trace.time_ms[-1]:
            span_s = start_ms / 1000, (start_ms + duration_ms) / 1000
            axes["gaze"].axvspan(*span_s, color="0.85", linewidth=0)
    axes["gaze"].set(title="An excerpt, saccades shaded", xlabel="Time (s)", ylabel="Gaze (°)")
    axes["gaze"].legend(loc="upper right")

    axes["places"].plot(*fixations[:, [columns.CENTROID_X, columns.CENTROID_Y]].T, ".", alpha=0.5)
    axes["places"].set(title="Fixations", xlabel="x (°)", ylabel="y (°)")
    axes["places"].set_aspect("equal", "datalim")

    axes["sequence"].plot(amplitudes_deg(saccades), saccades[:, columns.PEAK_SPEED], ".", alpha=0.5)
    axes["sequence"].set(title="Main sequence", xlabel="Amplitude (°)", ylabel="Peak speed (°/s)")

    durations_ms = np.minimum(fixations[:, columns.DURATION_MS], 1000)
    axes["durations"].hist(durations_ms, bins=40, range=(0, 1000))
    axes["durations"].set(title="Fixation durations", xlabel="ms (the last bar: 975 or more)")
    with naming(image):
        figure.savefig(image)
