import csv
import math
import sys
from functools import partial
from pathlib import Path

import click

from gazeward_cli.console import printable
from gazeward_cli.options import FILE_OR_FOLDER, Number, PathLists, model_options
from gazeward_trainer.output import inert

_paths = partial(click.option, type=FILE_OR_FOLDER, multiple=True, required=True, metavar="PATH...")


@click.command(cls=PathLists)
@_paths("--gallery", help="Files or folders; each recording is one template.")
@_paths("--probes", help="Files or folders to score against every template.")
@click.option(
    "--seconds", type=Number(0.5, 86_400), metavar="S", help="Cut probes into such windows."
)
@model_options
def command(
    gallery: tuple[Path, ...], probes: tuple[Path, ...], seconds: float | None, **overrides: object
) -> None:
    """Score recordings against each other, as CSV.

    The columns are gallery, probe, start_s and score. Higher is more alike, and the score is empty
    where a window holds too little. Nobody needs to be enrolled.

    \b
    Examples:
      gazeward score --gallery monday/ --probes friday/ --seconds 5 > scores.csv
      gazeward score --gallery *_S1_*.xz --probes *_S2_*.xz --matcher cemb --fusion sm
    """
    from gazeward_agent.model import load_model
    from gazeward_agent.scoring.scorer import Scorer
    from gazeward_bridge.files import read_blocks, recordings_in
    from gazeward_cli.config import current_config

    config = current_config(**overrides)
    scorer = Scorer(load_model(config.core.model), config.core)
    templates, files = (recordings_in(each, config.bridge) for each in (gallery, probes))
    read = partial(read_blocks, settings=config.bridge)  # so that no samples are held
    profiles = [scorer.profile([scorer.extract(read(path))]) for path in templates]
    names, table = list(map(_as_cell, templates)), csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(("gallery", "probe", "start_s", "score"))
    for path in files:
        gaze, probe = scorer.encoded(read(path)), _as_cell(path)
        for start_s, scores in zip(*scorer.window_scores(gaze, profiles, seconds), strict=True):
            table.writerows(
                (name, probe, f"{start_s:.10g}", "" if math.isnan(score) else f"{score:.8g}")
                for name, score in zip(names, scores.tolist(), strict=True)
            )


def _as_cell(path: Path) -> str:
    """A path to the same file that is plain text to a spreadsheet, and to a terminal."""
    text = inert(click.format_filename(path), "./")
    return printable(text) if sys.stdout.isatty() else text
