from pathlib import Path
from typing import Any, get_args

import click

from gazeward_agent.settings import FusionName
from gazeward_cli.console import printable_lines
from gazeward_cli.options import (
    FILE,
    FILE_OR_FOLDER,
    NEW_FOLDER,
    json_option,
    labels_option,
    model_option,
    spreading_options,
)
from gazeward_protocol.errors import MissingExtraError
from gazeward_trainer.evaluation.settings import STUDIES, EvaluationSettings

_USUAL = EvaluationSettings()


@click.command("evaluate")
@click.argument("paths", metavar="DATA...", nargs=-1, type=FILE_OR_FOLDER)
@labels_option
@click.option(
    "--scores",
    "score_files",
    multiple=True,
    type=FILE,
    help="Measure this CSV of scores instead, as `gazeward score` writes it; repeatable.",
)
@click.option(
    "--out",
    type=NEW_FOLDER,
    help="Write report.html, results.json, figures, tables and pyeer's score files here.",
)
@click.option(
    "--study",
    "studies",
    multiple=True,
    type=click.Choice([*STUDIES, "all"]),
    help="Run only this; repeatable. By default, the first four.",
)
@click.option("--round", "--day", "days", multiple=True, help="Use only this day; repeatable.")
@click.option("--task", "tasks", multiple=True, help="Use only this task; repeatable.")
@model_option
@click.option(
    "--matcher",
    "matchers",
    multiple=True,
    metavar="NAME",
    help="fused, one paper's method alone (cemb, cemp), or a plug-in; repeatable.",
)
@click.option("--fusion", type=click.Choice(get_args(FusionName)), help="CEM-B's fusion.")
@click.option(
    "--distance",
    type=click.Choice(["ks", "cvm"]),
    default=_USUAL.distance,
    help="Kolmogorov-Smirnov (the default) or Cramér-von Mises, where CEM-B is fitted anew.",
)
@click.option(
    "--calibrate",
    "site_people",
    metavar="N",
    default=0,
    help="Adapt the model to N people of each data set, and test it on the others.",
)
@click.option(
    "--seconds",
    "windows_s",
    multiple=True,
    type=float,
    default=_USUAL.windows_s,
    show_default=True,
    help="A window's length; repeatable.",
)
@click.option("--splits", default=_USUAL.splits, show_default=True, help="Random halves.")
@click.option("--seed", default=_USUAL.seed, show_default=True)
@spreading_options
@click.option("--no-cache", is_flag=True, help="Neither use nor keep the recordings' features.")
@json_option
def command(
    paths: tuple[Path, ...],
    labels: str | None,
    score_files: tuple[Path, ...],
    out: Path | None,
    studies: tuple[Any, ...],
    model: Path | None,
    fusion: str | None,
    jobs: int | None,
    scheduler: str | None,
    no_cache: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Measure the two papers' methods, and a model, on recordings.

    DATA is GazeBase (files, folders or its zip), BioEye, a BIDS data set, a folder of
    PERSON_SESSION files, a folder with a subfolder for each person, or a manifest CSV. The papers'
    protocols fit anew on random halves of everybody. The model is tested only on people that it
    was not fitted on. Two matchers, or two files of scores, also get a paired test.

    \b
    Examples:
      gazeward evaluate $GAZEWARD_DATA/gazebase --out report
      gazeward evaluate gazebase.zip --round 1 --task TEX --study rigas
      gazeward evaluate $GAZEWARD_DATA/labs --study labs
      gazeward evaluate lab --matcher fused --matcher my-plug-in --out report
      gazeward evaluate lab/manifest.csv --model my-model --calibrate 8
      gazeward evaluate lab --scores ours.csv --scores theirs.csv
    """
    if not (paths or score_files):
        raise click.UsageError("Give DATA, or --scores.")
    from gazeward_cli.config import current_config

    try:
        from gazeward_trainer import api
    except ModuleNotFoundError as error:
        raise MissingExtraError("train") from error

    config = current_config(model=model and model.absolute(), fusion=fusion)
    settings = EvaluationSettings(
        studies=STUDIES if "all" in studies else studies,
        core=config.core,
        **chosen,
    )
    if out:
        api.check_destination(out)
    workers = api.Workers(config.bridge, jobs or -1, None if no_cache else api.feature_cache())
    entries = api.discover(paths, labels, config.bridge) if paths else []
    if score_files:
        if model or settings != EvaluationSettings(core=settings.core, seed=settings.seed):
            raise click.UsageError("With --scores, DATA only says who is who, and no study runs.")
        evaluation = api.evaluate_scores(score_files, entries, settings.seed)
    else:
        with api.on_cluster(scheduler):
            evaluation = api.evaluate(entries, settings, workers)
    figures = evaluation.figures
    click.echo(figures.to_json() if as_json else printable_lines(api.as_text(figures)))
    if out:
        click.echo(f"Wrote {api.write_report(evaluation, out)}", err=True)
