from dataclasses import replace as replaced
from pathlib import Path

import click

from gazeward_cli.enrolment.consent import (
    consent_option,
    duplicate_option,
    one_person_option,
    require_overruling,
    require_replacing,
    require_vouching,
    yes_option,
)
from gazeward_cli.enrolment.options import passive_option, replay_option, text_option
from gazeward_cli.options import FILE, model_options
from gazeward_protocol.home import Home


@click.command()
@click.argument("name")
@click.argument("files", metavar="[FILE]...", type=FILE, nargs=-1)
@click.option("--add", is_flag=True, help="Add to the enrolment: another day, or glasses.")
@click.option("--replace", is_flag=True, help="Replace the enrolment, once the new one has passed.")
@click.option(
    "--keep-fresh/--no-keep-fresh",
    default=None,
    help="Let the agent add some of the person's later gaze; or erase that, and stop.",
)
@consent_option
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
    keep_fresh: bool | None,
    consent: bool,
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
      gazeward enroll ada --keep-fresh
    """
    if add and replace:
        raise click.UsageError("Give --add or --replace, not both.")
    if files and (passive or text):
        raise click.UsageError("--passive and --text are for the live stream: give no files.")
    records = bool(files or add or replace or passive or text)
    if keep_fresh is False and records:
        raise click.UsageError("--no-keep-fresh takes no new gaze: give it with the name alone.")
    if consent and not keep_fresh:
        raise click.UsageError("--consent goes with --keep-fresh.")

    from gazeward_agent.store import Store
    from gazeward_cli.enrolment import freshness

    store = Store(Home.locate())
    if keep_fresh is False:
        click.echo(freshness.switch_off(store, name, yes=yes))
        return
    if keep_fresh and not records and name in store:
        click.echo(freshness.switch_on(store, name, consent=consent))
        return

    from gazeward_agent.enrolment.guided import Recorded
    from gazeward_agent.enrolment.requests import Request
    from gazeward_cli.config import current_config
    from gazeward_cli.enrolment.outlook import outlook
    from gazeward_cli.enrolment.passages import pages_from
    from gazeward_cli.enrolment.terminal import sit
    from gazeward_cli.rig import recogniser_of

    config = current_config()
    recogniser = recogniser_of(config, **overrides)
    request = Request.checked(
        recogniser.store, name, "add" if add else "replace" if replace else "new"
    )
    require_vouching(request.doubts, allow_duplicate=allow_duplicate)
    if request.replace:
        require_replacing(name, yes=yes)
    if keep_fresh and not (request.onto and request.onto.consented):
        freshness.require_consent(name, consent=consent)
        request = replaced(request, keep_fresh=True)
    if files:
        recorded = Recorded(recogniser.openings(files), notes=[], doubts=[])
    else:
        pages = pages_from(text)
        recorded = sit(
            recogniser.scorer, config, pages, passive=passive, check=True, allow_replay=allow_replay
        )
    draft = recogniser.draft(request, recorded.parts, one_sitting=not files)
    require_overruling(recorded.doubts, yes=yes)
    require_vouching(draft.doubts, one_person=one_person, allow_duplicate=allow_duplicate)
    click.echo("\n".join([draft.save(recogniser.store), *recorded.notes]))
    for line in outlook(recogniser, request.name):
        click.echo(line)
    if keep_fresh:
        click.echo(freshness.kept_fresh(name))
