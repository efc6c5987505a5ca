from pathlib import Path

import click
import msgspec

from gazeward_cli.console import printable, printable_lines
from gazeward_cli.options import (
    FILE_OR_FOLDER,
    NEW_FOLDER,
    jobs_option,
    json_option,
    labels_option,
    model_option,
)
from gazeward_protocol.errors import MissingExtraError


@click.command()
@click.argument("paths", metavar="DATA...", nargs=-1, required=True, type=FILE_OR_FOLDER)
@click.option(
    "--out",
    metavar="DIR",
    type=NEW_FOLDER,
    help="Write risk.html and risk.json here.",
)
@labels_option
@model_option
@jobs_option
@json_option
def command(
    paths: tuple[Path, ...],
    out: Path | None,
    labels: str | None,
    model: Path | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Before you publish a data set: how often can its people be told from their gaze?

    It picks people out from 5 s, 20 s and a whole recording. It tries again after downsampling,
    adding noise and keeping only fixations, and writes a paragraph for an ethics board. The
    figures are a lower bound, and never show that data is anonymous. DATA is laid out as for
    `gazeward audit`, and one recording of each person is enough.

    \b
    Example:
      gazeward risk my-study --out report
    """
    from gazeward_cli.config import current_config

    try:
        from gazeward_trainer.datasets import discover
        from gazeward_trainer.datasets.workers import Workers
        from gazeward_trainer.risk import attack, report
    except ModuleNotFoundError as error:
        raise MissingExtraError("train") from error

    config = current_config(model=model)
    if out:
        report.check_destination(out)
    entries, workers = discover(paths, labels, config.bridge), Workers(config.bridge, jobs or -1)
    risk = attack.assess_risk(entries, config.core, workers)
    click.echo(msgspec.json.encode(risk) if as_json else printable_lines(report.as_text(risk)))
    if out:
        click.echo(f"Wrote {printable(report.write_report(risk, out))}", err=True)
