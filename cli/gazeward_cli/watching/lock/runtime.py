"""Where the lock keeps the small files through which it talks to other commands."""

import os
from pathlib import Path

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home


def runtime_file(home: Home, name: str) -> Path:
    """If the folder is unusable, a path at which every access fails, so that the lock goes on."""
    try:
        return home.sockets / name
    except (GazewardError, OSError):
        return Path(os.devnull, name)
