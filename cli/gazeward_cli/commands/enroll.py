from dataclasses import replace as replaced
from pathlib import Path

import click

from gazeward_cli import options
from gazeward_protocol.home import Home


@click.command()
@click.argument("name")
@click.argument("files", metavar="[FILE]...", type=options.FILE, nargs=-1)
@click.option("--add", is_flag=True, help="Add to the enrolment: another day, or glasses.")
@click.option("--replace", is_flag=True, help="Replace the enrolment, once the new one has passed.")
@click.option(
    "--keep-fresh/--no-keep-fresh", default=None, help="Let the agent add later gaze; or erase it."
)
@options.consent_option
@options.yes_option
@options.one_person_option
@options.duplicate_option
@options.passive_option
@options.live_options
@options.model_options
def command(
    name: str,
    files: tuple[Path, ...],
    add: bool,
    replace: bool,
    keep_fresh: bool | None,
    passive: bool,
    text: Path | None,
    **overrides: object,
) -> None:
    """Enrol a person, from recordings or from the live stream.

    Without files it guides the person through reading and dots in this terminal. Calibrate the
    tracker first, and start its bridge.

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
    if click.get_current_context().meta["--consent"] and not keep_fresh:
        raise click.UsageError("--consent goes with --keep-fresh.")

    from gazeward_agent.store import Store
    from gazeward_cli.enrolment import consent

    store = Store(Home.locate())
    if keep_fresh is False or (keep_fresh and not records and name in store):
        click.echo((consent.switch_on if keep_fresh else consent.switch_off)(store, name))
        return

    from gazeward_agent.enrolment.drafts import Request
    from gazeward_agent.enrolment.guided import Recorded
    from gazeward_cli.config import current_config
    from gazeward_cli.enrolment import sitting, terminal
    from gazeward_cli.rig import recogniser_of

    recogniser = recogniser_of(config := current_config(**overrides))
    request = Request.checked(store, name, "add" if add else "replace" if replace else "new")
    consent.settle(request.doubts)
    if request.replace:
        consent.require_replacing(name)
    if keep_fresh and not (request.onto and request.onto.consented):
        consent.require_consent(name)
        request = replaced(request, keep_fresh=True)
    if files:
        recorded = Recorded(recogniser.openings(files), notes=[], doubts=[])
    else:
        recorded = terminal.sit(recogniser.scorer, config, text, None, passive=passive)
    doubts, save = sitting.enrolment_of(recogniser, request, recorded, one_sitting=not files)
    consent.settle(doubts)
    click.echo("\n".join(save()))
    if keep_fresh:
        click.echo(consent.kept_fresh(name))
