from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from gazeward_cli import options
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home


@click.command()
@click.argument("files", metavar="[FOLDER or FILE]...", type=options.FILE_OR_FOLDER, nargs=-1)
@click.option("--live", is_flag=True, help="Record one colleague from the live stream.")
@click.option(
    "--same", metavar="NAME", multiple=True, help="The colleagues who score like NAME are NAME."
)
@click.option(
    "--without", metavar="TEXT", multiple=True, help="Leave out the files with this in their path."
)
@click.option("--undo", is_flag=True, help="Swap back to the colleagues before, or to none.")
@click.option("--clear", is_flag=True, help="Erase every colleague's gaze.")
@options.yes_option
@options.passive_option
@options.live_options
@options.model_options
def command(
    files: tuple[Path, ...],
    live: bool,
    same: tuple[str, ...],
    without: tuple[str, ...],
    undo: bool,
    clear: bool,
    passive: bool,
    text: Path | None,
    **overrides: object,
) -> None:
    """Adapt to this site from other people's gaze.

    Scores are judged against everyone known here: the enrolled, and colleagues. Give a folder of
    old recordings from this tracker, in any layout, or record colleagues one by one. Files take
    the place of earlier files. This is not the tracker's own calibration.

    A colleague who scores like an enrolled person makes it harder to verify that person. If it is
    their own recording, leave their files out with --without, or say so with --same. Files in
    later folders that clearly match them are then left out too, until --undo or --clear.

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
    from gazeward_cli.enrolment.consent import require, settle

    store = Store(Home.locate())
    if clear and not store.has_colleagues():
        click.echo("There is no colleague's gaze to erase.")
    elif clear:
        require("Erase every colleague's gaze? It cannot be brought back.")
        store.clear_calibration()
        click.echo("Erased the calibration, and every colleague's gaze.")
    elif undo:
        way_back = "the calibration that could not be read is set aside"
        with suppress(GazewardError, OSError):
            store.site()
            way_back = "--undo again swaps back"
        store.undo_calibration()
        now = store.colleague_count() or "no"
        click.echo(f"Undone: the site has {now} colleagues. Nothing was erased: {way_back}.")
    else:
        from gazeward_cli.config import current_config
        from gazeward_cli.enrolment import cohort, terminal
        from gazeward_cli.rig import recogniser_of

        recogniser = recogniser_of(config := current_config(**overrides))
        for name in same:
            store.describe(name)  # before a folder has been read in vain
        edit = cohort.CohortEdit(recogniser)
        if files:
            edit.read(files, config.bridge, without)
        for name in same:
            edit.settle(name, must_match=not files)
        if live:
            edit.record(partial(terminal.sit, recogniser.scorer, config, text, passive=passive))
        doubts, save = edit.unsaved()
        settle(doubts)
        click.echo("\n".join([*save(), "`gazeward calibrate --undo` takes this back."]))
