"""The errors that a user can act on."""

from __future__ import annotations

import sys


class GazewardError(Exception):
    """A fault in input or set-up. The message names the cause and the remedy."""


class WireError(GazewardError):
    """A peer sent a message that breaks the protocol."""


class MissingExtraError(GazewardError):
    """An optional dependency is not installed."""

    def __init__(self, extra: str) -> None:
        super().__init__(
            f"This needs the '{extra}' extra: in the gazeward folder, run "
            f"{sys.executable} -m pip install '.[{extra}]'"
        )
