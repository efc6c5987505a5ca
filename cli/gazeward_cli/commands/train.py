import re
from pathlib import Path

import click

from gazeward_cli.options import FILE_OR_FOLDER, NEW_FOLDER, jobs_option
from gazeward_protocol.errors import MissingExtraError


def _fold(
    _ctx: click.Context, _option: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,4})/(\d{1,4})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]) or int(found[2]) < 2:
        raise click.BadParameter("give a fold from 1 and the number of folds, such as 1/4.")
    return int(found[1]), int(found[2])


@click.command("train")
@click.argument("paths", metavar="DATA...", nargs=-1, required=True, type=FILE_OR_FOLDER)
@click.option("--out", required=True, type=NEW_FOLDER, help="The model's folder.")
@click.option(
    "--labs",
    multiple=True,
    type=FILE_OR_FOLDER,
    help="Other labs' recordings, which fit only the calibration and thresholds; repeatable.",
)
@click.option("--hold-out", metavar="FOLD/FOLDS", callback=_fold, help="Keep these people back.")
@click.option(
    "--steps",
    type=click.IntRange(0),
    default=3500,
    show_default=True,
    help="The largest network takes twice as many; 0 fits the papers' matchers alone.",
)
@click.option(
    "--matcher",
    "matchers",
    multiple=True,
    metavar="NAME",
    help="Also fit this plug-in; repeatable.",
)
@click.option("--skip-papers", is_flag=True, help="Fit no thresholds for the papers' matchers.")
@click.option("--checkpoints", type=NEW_FOLDER, help="Keep finished networks here, to resume from.")
@click.option("--seed", type=click.IntRange(0, 2**30), default=0, show_default=True)
@jobs_option
def command(
    paths: tuple[Path, ...],
    out: Path,
    labs: tuple[Path, ...],
    hold_out: tuple[int, int] | None,
    steps: int,
    matchers: tuple[str, ...],
    skip_papers: bool,
    checkpoints: Path | None,
    seed: int,
    jobs: int | None,
) -> None:
    """Fit a model on recordings, and export it to JSON and ONNX.

    DATA is as for `evaluate`. Some of the people set the thresholds, and some are kept back to
    test the model. The learned matcher needs the 'neural' extra; without it, the papers' matchers
    are fitted alone.

    \b
    Examples:
      gazeward train $GAZEWARD_DATA/gazebase $GAZEWARD_DATA/bioeye --out model
      gazeward train lab/manifest.csv --hold-out 1/4 --out model
    """
    from gazeward_cli.config import current_config

    try:
        from gazeward_trainer import training
        from gazeward_trainer.datasets import discover
        from gazeward_trainer.datasets.splitting import Fold, split
        from gazeward_trainer.datasets.workers import Workers
        from gazeward_trainer.evaluation.model.streams import try_out
        from gazeward_trainer.fitting import saving
    except ModuleNotFoundError as error:
        raise MissingExtraError("train") from error

    workers = Workers(current_config().bridge, jobs or -1)
    settings = training.TrainingSettings(
        steps, seed, hold_out and Fold(*hold_out), checkpoints, matchers, skip_papers
    )
    saving.check_model_folder(out)
    entries, other_labs = (discover(each, settings=workers.settings) for each in (paths, labs))
    saving.save_model(training.train(entries, settings, workers, other_labs), out)
    click.echo(f"Wrote {out}")
    tried = try_out(out, split(entries, settings.hold_out).testers, workers)
    click.echo(tried.summary)
    if tried.fault:
        click.echo(f"This model is unfit for use. {tried.fault}")
    elif not labs:
        click.echo("Its thresholds have seen no other lab: use it in this one, or give --labs.")
