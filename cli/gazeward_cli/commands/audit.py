import sys
from collections.abc import Iterable
from pathlib import Path

import click

from gazeward_cli.console import printable
from gazeward_cli.options import (
    FILE_OR_FOLDER,
    NEW_FILE,
    NEW_FOLDER,
    PathLists,
    json_option,
    labels_option,
    model_option,
    spreading_options,
)
from gazeward_protocol.errors import GazewardError


@click.command("audit", cls=PathLists)
@click.argument("paths", metavar="DATA...", nargs=-1, required=True, type=FILE_OR_FOLDER)
@labels_option
@click.option("--dry-run", is_flag=True, help="Show who is taken for whom, and read no gaze.")
@click.option(
    "--new",
    metavar="FILE...",
    multiple=True,
    type=NEW_FILE,
    help="Judge only these files: same, different or undecided. Give it after DATA.",
)
@click.option(
    "--out",
    type=NEW_FOLDER,
    help="Write report.html and findings.csv in this folder.",
)
@model_option
@spreading_options
@json_option
def command(
    paths: tuple[Path, ...],
    labels: str | None,
    dry_run: bool,
    new: tuple[Path, ...],
    out: Path | None,
    model: Path | None,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Check that a study's recordings are from the people whom their labels name.

    It finds sessions that are not their label's person (mismatch), one person under two labels
    (duplicate), and a change of person within a file (changed_hands). It needs no enrolments, and
    stores no gaze. A finding is a reason to look, not proof, and participants' consent must cover
    this use.

    DATA is a BIDS data set, a folder of PERSON_SESSION files, a folder with a subfolder for each
    person, a manifest CSV, a Data Viewer report of a whole study, GazeBase or BioEye, with four
    people or more. Each of several DATA is a site. For any other layout, give --labels.

    To set aside a finding that you have checked, copy its row from findings.csv to
    audit-checked.csv in the study's folder, under the same header.

    \b
    Examples:
      gazeward audit study --out report
      gazeward audit study --labels '{site}/visit{day}/{person}.edf' --dry-run
      gazeward audit study --new study/p07_3.asc

    Exit codes: 0 no finding but inconclusive files, 1 a finding, or a new file that is different or
    a copy, 2 an error, a doubtful layout, or too few people with usable gaze to compare.
    """
    from gazeward_cli import audit_text as text
    from gazeward_cli.config import current_config
    from gazeward_trainer.audit import Workers, audit, audit_new, check_destination, write_report
    from gazeward_trainer.audit.checked import read_checked, set_aside
    from gazeward_trainer.audit.cohort import MIN_PEOPLE
    from gazeward_trainer.datasets.discovery import survey
    from gazeward_trainer.datasets.workers import on_cluster

    if out and new:
        raise click.UsageError("--new writes no report: leave out --out, or audit the whole study.")
    config = current_config(model=model)
    if out:
        check_destination(out)
    entries, unlabelled, arrived = survey(paths, labels, config.bridge, new)
    workers, model = Workers(config.bridge, jobs or -1), config.core.model
    if dry_run:
        show = text.labels_as_json_lines if as_json else text.labels_as_lines
        _echo(show(entries, unlabelled))
        return
    if new:
        with on_cluster(scheduler):
            answers = audit_new(entries, arrived, model, workers)
        lines = (printable(f"{each.answer}: {each.file}: {each.summary}") for each in answers)
        _echo(text.as_json_lines(answers) if as_json else lines)
        sys.exit(int(any(each.answer == "different" or each.identical for each in answers)))
    checked = read_checked(paths)
    with on_cluster(scheduler):
        found = set_aside(audit(entries, model, workers, unlabelled), checked)
    _echo(text.as_json_lines(found.findings) if as_json else text.as_lines(found))
    click.echo(text.tally(found), err=as_json)
    if out:
        click.echo(f"Wrote {write_report(found, out)}", err=True)
    if found.is_clean and not found.has_compared:
        raise GazewardError(
            f"Nobody was checked: fewer than {MIN_PEOPLE} labels have usable gaze. See that the"
            " files can be read, and with --dry-run that each label is one person's."
        )
    sys.exit(0 if found.is_clean else 1)


def _echo(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line)
