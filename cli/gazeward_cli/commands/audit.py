"""gazeward audit"""

import sys
from pathlib import Path

import click

from gazeward_cli.options import FILE_OR_FOLDER, FOLDER, json_option, spreading_options
from gazeward_protocol.errors import GazewardError


@click.command("audit")
@click.argument("paths", metavar="DATA...", nargs=-1, required=True, type=FILE_OR_FOLDER)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write report.html and findings.csv in this folder.",
)
@click.option("--model", type=FOLDER, help="A model other than the shipped one.")
@spreading_options
@json_option
def command(
    paths: tuple[Path, ...],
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
    person, a manifest CSV, GazeBase or BioEye, with four people or more.

    \b
    Examples:
      gazeward audit study --out report
      gazeward audit lab/manifest.csv --json

    Exit codes: 0 no finding but inconclusive files, 1 a finding, 2 an error or too few people with
    usable gaze to compare.
    """
    from gazeward_cli.audit_text import as_json_lines, as_lines, tally
    from gazeward_cli.config import current_config
    from gazeward_trainer.audit import Workers, audit, check_destination, write_report
    from gazeward_trainer.audit.study import MIN_PEOPLE
    from gazeward_trainer.datasets.discovery import survey
    from gazeward_trainer.datasets.workers import on_cluster

    config = current_config()
    if out:
        check_destination(out)
    entries, unlabelled = survey(paths)
    workers = Workers(config.bridge, jobs or -1)
    with on_cluster(scheduler):
        found = audit(entries, model or config.core.model, workers, unlabelled)
    for line in as_json_lines(found) if as_json else as_lines(found):
        click.echo(line)
    click.echo(tally(found), err=as_json)
    if out:
        click.echo(f"Wrote {write_report(found, out)}", err=True)
    if found.is_clean and not found.has_compared:
        raise GazewardError(
            f"Nobody was checked: fewer than {MIN_PEOPLE} labels have usable gaze."
            " See that the files can be read, and that each label is one person's."
        )
    sys.exit(0 if found.is_clean else 1)
