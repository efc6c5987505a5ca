from pathlib import Path

import click

from gazeward_cli.enrolment.consent import (
    duplicate_option,
    one_person_option,
    require_overruling,
    require_replacing,
    require_vouching,
    yes_option,
)
from gazeward_cli.enrolment.options import passive_option, replay_option, text_option
from gazeward_cli.options import FILE, model_options, with_overrides


@click.command()
@click.argument("name")
@click.argument("files", metavar="[FILE]...", type=FILE, nargs=-1)
@click.option("--add", is_flag=True, help="Add to the enrolment: another day, or glasses.")
@click.option("--replace", is_flag=True, help="Replace the enrolment, once the new one has passed.")
@yes_option
@one_person_option
@duplicate_option
@passive_option
@text_option
@replay_option
@model_options
def command(
    name: str,
    files: tuple[Path, ...],
    add: bool,
    replace: bool,
    yes: bool,
    one_person: bool,
    allow_duplicate: bool,
    passive: bool,
    text: Path | None,
    allow_replay: bool,
    **overrides: object,
) -> None:
    """Enrol a person, from recordings or from the live stream.

    Without files it guides the person through reading and dots in this terminal. Calibrate the
    tracker first, then run `gazeward bridge eyelink --own`.

    \b
    Examples:
      gazeward enroll ada reading.asc
      gazeward enroll ada
      gazeward enroll ada --passive
      gazeward enroll ada with-glasses.asc --add
    """
    if add and replace:
        raise click.UsageError("Give --add or --replace, not both.")
    if files and (passive or text):
        raise click.UsageError("--passive and --text are for the live stream: give no files.")

    from gazeward_agent.enrolment.drafts import Draft
    from gazeward_agent.enrolment.requests import Request
    from gazeward_cli.config import current_config
    from gazeward_cli.enrolment.drafts import read_openings
    from gazeward_cli.enrolment.passages import pages_from
    from gazeward_cli.enrolment.sitting import Recorded
    from gazeward_cli.enrolment.terminal import sit
    from gazeward_cli.rig import Rig

    config = current_config()
    rig = Rig.open(with_overrides(config.core, **overrides))
    request = Request.checked(rig.store, name, "add" if add else "replace" if replace else "new")
    require_vouching(request.doubts, allow_duplicate=allow_duplicate)
    if request.replace:
        require_replacing(name, yes=yes)
    if files:
        recorded = Recorded(read_openings(files, config.bridge), notes=[], doubts=[])
    else:
        pages = pages_from(text)
        recorded = sit(rig, config, pages, passive=passive, check=True, allow_replay=allow_replay)
    enrolled = rig.profiles_of_all()
    draft = Draft.of(rig.scorer, request, recorded.parts, enrolled, one_sitting=not files)
    require_overruling(recorded.doubts, yes=yes)
    require_vouching(draft.doubts, one_person=one_person, allow_duplicate=allow_duplicate)
    click.echo("\n".join([draft.save(rig.store), *recorded.notes]))
