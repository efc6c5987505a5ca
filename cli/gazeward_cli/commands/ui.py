import importlib.util
from pathlib import Path

import click

from gazeward_cli.options import live_options, model_options
from gazeward_protocol.errors import MissingExtraError


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any free one.")
@live_options
@model_options
def command(port: int, text: Path | None, **overrides: object) -> None:
    """Serve a local page that sets up, enrols and shows the state.

    It prints an address that works only on this computer, and only until the command ends.
    Whoever has the address can enrol and remove people, so keep it to yourself.

    \b
    Examples:
      gazeward ui
      gazeward ui --port 8765 --text our-language.txt
    """
    if importlib.util.find_spec("aiohttp") is None:
        raise MissingExtraError("ui")
    from gazeward_cli.ui.server import serve

    serve(port, text, overrides)
