"""Every probe against every gallery recording, as CSV."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

import click

from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.spreadsheet import inert
from gazeward_bridge.files import read_blocks, recordings_in
from gazeward_bridge.settings import BridgeSettings
from gazeward_cli.printable import printable


def write_scores(
    scorer: Scorer,
    gallery: Sequence[Path],
    probes: Sequence[Path],
    seconds: float | None,
    settings: BridgeSettings,
    out: TextIO,
) -> None:
    """Each gallery file is one profile, however short or poor. No samples are held."""
    gallery, probes = recordings_in(gallery, settings), recordings_in(probes, settings)
    profiles = [scorer.profile([scorer.extract(read_blocks(path, settings))]) for path in gallery]
    shown = printable if out.isatty() else str  # in a file, a path must stay as it is
    names = [shown(as_text(path)) for path in gallery]
    table = csv.writer(out, lineterminator="\n")
    table.writerow(("gallery", "probe", "start_s", "score"))
    for path in probes:
        gaze, probe = scorer.encoded(read_blocks(path, settings)), shown(as_text(path))
        for start_s, scores in zip(*scorer.window_scores(gaze, profiles, seconds), strict=True):
            table.writerows(
                (name, probe, f"{start_s:.10g}", "" if math.isnan(score) else f"{score:.8g}")
                for name, score in zip(names, scores.tolist(), strict=True)
            )


def as_text(path: Path) -> str:
    """A path to the same file that no spreadsheet takes for a formula."""
    return inert(click.format_filename(path), "./")
