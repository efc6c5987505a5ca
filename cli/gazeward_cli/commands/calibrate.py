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
@click.argument("files", metavar="[FILE]...", type=FILE_OR_FOLDER, nargs=-1)
@click.option("--live", is_flag=True, help="Record one colleague from the live stream.")
@click.option("--undo", is_flag=True, help="Swap back to the calibration before, or to none.")
@click.option("--clear", is_flag=True, help="Erase every colleague's gaze.")
@click.option("--allow-enrolled", is_flag=True, help="Keep gaze that matches an enrolled person.")
@yes_option
@passive_option
@text_option
@replay_option
@model_options
def command(
    files: tuple[Path, ...],
    live: bool,
    undo: bool,
    clear: bool,
    allow_enrolled: bool,
    yes: bool,
    passive: bool,
    text: Path | None,
    allow_replay: bool,
    **overrides: object,
) -> None:
    """Adapt to this site from a few other people's gaze.

    Until five people are known here, gazeward keeps a margin, and is slower to verify. Enrolled
    people count, and so does one recording each of some colleagues. This is not the tracker's own
    calibration.

    \b
    Examples:
      gazeward calibrate colleagues/*.asc
      gazeward calibrate --live
      gazeward calibrate --undo
    """
    if bool(files) + live + undo + clear != 1:
        raise click.UsageError("Give recordings, or one of --live, --undo and --clear.")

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

    from gazeward_agent.enrolment.colleagues import MAX_COLLEAGUE_S, SiteDraft
    from gazeward_agent.enrolment.newcomer import NewcomerCheck
    from gazeward_bridge.files import recordings_in
    from gazeward_cli.config import current_config
    from gazeward_cli.enrolment.passages import pages_from
    from gazeward_cli.enrolment.terminal import sit
    from gazeward_cli.rig import recogniser_of
    from gazeward_protocol.samples import concatenate

    config = current_config()
    recogniser = recogniser_of(config, **overrides)
    notes: list[str] = []
    if files:
        labelled = recogniser.openings(recordings_in(files, config.bridge), MAX_COLLEAGUE_S)
        draft = SiteDraft.of_all(recogniser, labelled, allow_enrolled=allow_enrolled)
    else:
        pages, scorer = pages_from(text), recogniser.scorer
        recorded = sit(
            scorer,
            config,
            pages,
            passive=passive,
            check=False,
            allow_replay=allow_replay,
            newcomer=NewcomerCheck(recogniser, allow_enrolled=allow_enrolled),
        )
        gaze, notes = concatenate(recorded.parts.values()), recorded.notes
        draft = SiteDraft.of_one(recogniser, gaze, allow_enrolled=allow_enrolled)
        require_overruling(recorded.doubts, yes=yes)
    if discard := draft.discards(store):
        require_discarding(yes=yes)
    click.echo("\n".join([draft.save(store, discard=discard), *notes]))
