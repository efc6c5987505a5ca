from pathlib import Path

import click

from gazeward_cli.enrolment.options import replay_option, text_option
from gazeward_cli.options import model_options, with_overrides
from gazeward_protocol.errors import MissingExtraError


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any free one.")
@text_option
@replay_option
@model_options
def command(port: int, text: Path | None, allow_replay: bool, **overrides: object) -> None:
    """Serve a local page that sets up, enrols and shows the state.

    It prints an address that works only on this computer, and only until the command ends.
    Whoever has the address can enrol and remove people, so keep it to yourself.

    \b
    Examples:
      gazeward ui
      gazeward ui --port 8765 --text our-language.txt
    """
    import msgspec

    from gazeward_cli.config import Config, load_config
    from gazeward_cli.enrolment.passages import pages_from

    try:
        from gazeward_cli.ui.server import serve
    except ModuleNotFoundError as error:
        if error.name != "aiohttp":
            raise
        raise MissingExtraError("ui") from error

    config_file = click.get_current_context().find_root().obj

    def read_config() -> Config:
        config = load_config(config_file)
        return msgspec.structs.replace(
            config,
            core=with_overrides(config.core, **overrides),
            agent=msgspec.structs.replace(
                config.agent, allow_replay=allow_replay or config.agent.allow_replay
            ),
        )

    serve(read_config, config_file, pages_from(text), port)
