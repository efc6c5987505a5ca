from pathlib import Path

import click

from gazeward_cli.enrolment.consent import (
    require,
    require_discarding,
    require_overruling,
    yes_option,
)
from gazeward_cli.enrolment.options import passive_option, replay_option, text_option
from gazeward_cli.options import FILE_OR_FOLDER, model_options
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home


@click.command()
@click.argument("files", metavar="[FOLDER or FILE]...", type=FILE_OR_FOLDER, nargs=-1)
@click.option("--live", is_flag=True, help="Record one colleague from the live stream.")
@click.option(
    "--same",
    metavar="NAME",
    multiple=True,
    help="The colleagues who score like this enrolled person are that person.",
)
@click.option(
    "--without", metavar="TEXT", multiple=True, help="Leave out the files with this in their path."
)
@click.option("--undo", is_flag=True, help="Swap back to the colleagues before, or to none.")
@click.option("--clear", is_flag=True, help="Erase every colleague's gaze.")
@yes_option
@passive_option
@text_option
@replay_option
@model_options
def command(
    files: tuple[Path, ...],
    live: bool,
    same: tuple[str, ...],
    without: tuple[str, ...],
    undo: bool,
    clear: bool,
    yes: bool,
    passive: bool,
    text: Path | None,
    allow_replay: bool,
    **overrides: object,
) -> None:
    """Adapt to this site from other people's gaze.

    Scores are judged against everyone known here: the enrolled, and colleagues. Give a folder of
    old recordings from this tracker, in any layout, or record colleagues one by one. Files take
    the place of earlier files. This is not the tracker's own calibration.

    A colleague who scores like an enrolled person makes it harder to verify that person. If it is
    their own recording, say so with --same, or leave their files out with --without.

    \b
    Examples:
      gazeward calibrate old-studies/
      gazeward calibrate --same ada
      gazeward calibrate old-studies/ --without sub-07
      gazeward calibrate --live
      gazeward calibrate --undo
    """
    if bool(files or same) + live + undo + clear != 1:
        raise click.UsageError("Give recordings, --same, or one of --live, --undo and --clear.")
    if without and not files:
        raise click.UsageError("--without goes with a folder.")

    from gazeward_agent.store import Store

    store = Store(Home.locate())
    if clear:
        if not store.has_colleagues():
            click.echo("There is no colleague's gaze to erase.")
            return
        require("Erase every colleague's gaze? It cannot be brought back.", yes=yes)
        store.clear_calibration()
        click.echo("Erased the calibration, and every colleague's gaze.")
        return
    if undo:
        try:
            store.site()
            way_back = "--undo again swaps back"
        except (GazewardError, OSError):
            way_back = "the calibration that could not be read is set aside"
        store.undo_calibration()
        now = (
            f"is calibrated on {len(site)} colleagues"
            if (site := store.site())
            else "has no calibration"
        )
        click.echo(f"Undone: the site {now}. Nothing was erased: {way_back}.")
        return

    from gazeward_agent.enrolment.newcomer import NewcomerCheck
    from gazeward_cli.config import current_config
    from gazeward_cli.enrolment.cohort import Change, on_terminal
    from gazeward_cli.enrolment.passages import pages_from
    from gazeward_cli.enrolment.terminal import sit
    from gazeward_cli.rig import recogniser_of
    from gazeward_protocol.samples import concatenate

    config = current_config()
    recogniser = recogniser_of(config, **overrides)
    for name in same:
        store.describe(name)  # before a folder has been read in vain
    change, notes = Change(recogniser), []
    if files:
        change.read(files, config.bridge, without, on_terminal)
    for name in same:
        change.settle(name, must_match=not files)
    if live:
        change.draft.require_room()
        recorded = sit(
            recogniser.scorer,
            config,
            pages_from(text),
            passive=passive,
            check=False,
            allow_replay=allow_replay,
            newcomer=NewcomerCheck(recogniser),
        )
        change.record(concatenate(recorded.parts.values()))
        require_overruling(recorded.doubts, yes=yes)
        notes = recorded.notes
    if discard := change.draft.discards():
        require_discarding(yes=yes)
    said = [*change.save(discard=discard), *notes, "`gazeward calibrate --undo` takes this back."]
    click.echo("\n".join(said))
