"""The `gazeward` command: finds the subcommand, and turns errors into messages."""

import atexit
import gc
import importlib
import io
import logging
import os
import pkgutil
import sys
from pathlib import Path

import click

from gazeward_cli import commands
from gazeward_cli.console import PrintableFormatter, printable_lines
from gazeward_protocol.errors import GazewardError

EXIT_ERROR = 2


class _Commands(click.Group):
    """Each module of `commands` is a subcommand of its name, imported when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except (GazewardError, OSError) as error:
            click.echo(f"Error: {printable_lines(error)}", err=True)
        except EOFError as error:  # which click would take for the user's "no", and exit 1
            raise RuntimeError("a file ended early") from error
        except (click.Abort, KeyboardInterrupt):
            click.echo("Stopped.", err=True)
        # Not click's exit code 1, which here means "not verified".
        sys.exit(EXIT_ERROR)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="GAZEWARD_CONFIG",
    help="Read this file instead of config.toml in gazeward's home.",
)
@click.version_option(package_name="gazeward")
@click.pass_context
def cli(ctx: click.Context, config: Path | None) -> None:
    """Tell apps whether the enrolled person is still the one at the eye tracker.

    \b
    Examples:
      gazeward demo
      gazeward enroll ada reading.asc
      gazeward verify ada later.asc

    Exit codes: 0 success, 1 not verified, 2 error.
    """
    ctx.obj = config


def main() -> None:
    # Before numpy loads: its pools would compete with the experiment on this computer.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own hoards 25 MB
    gc.set_threshold(20_000)  # the default spends a tenth of importing and compiling on collections
    atexit.register(gc.freeze)  # or leaving would take a quarter of a second, to walk all of numba
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may lie outside the console's code page
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(PrintableFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.getLogger("matplotlib").setLevel(logging.WARNING)  # it announces its font cache
    try:
        cli(prog_name="gazeward")
    except Exception:
        # Python's own exit code for a crash is 1, which a script would read as "not verified".
        logging.exception("Error: a fault in gazeward itself. Please report what follows.")
        sys.exit(EXIT_ERROR)
