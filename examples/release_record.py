"""Release a record only once Ada has followed some dots. Make the terminal fill the screen."""

import shutil
import sys

from gazeward_protocol import Subscriber


def draw(x: float, y: float) -> None:
    """In PsychoPy: move a stimulus to (2 * x - 1, 1 - 2 * y) in "norm" units, draw, and flip."""
    columns, rows = shutil.get_terminal_size()
    row, column = round(y * (rows - 1)) + 1, round(x * (columns - 1)) + 1
    print(f"\x1b[2J\x1b[{row};{column}H●", end="", flush=True)


with Subscriber(live_only=True) as identity:
    result = identity.check("ada", timeout_s=15, draw=draw)
print("\x1b[2J\x1b[H", "released" if result.passed else f"withheld: {result}")
sys.exit(0 if result.passed else 1)
