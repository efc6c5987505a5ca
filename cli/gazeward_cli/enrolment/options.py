"""Options of the commands that can take gaze from the live stream."""

import click

from gazeward_cli.options import FILE

passive_option = click.option(
    "--passive", is_flag=True, help="Show nothing, and add up an experiment's trials."
)
text_option = click.option("--text", type=FILE, help="A text to read instead of our passages.")
replay_option = click.option(
    "--allow-replay", is_flag=True, help="Accept a replayed or simulated stream as live."
)
