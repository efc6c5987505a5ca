"""Where the page saves a file. The server writes it, as a browser's download is not private."""

from itertools import count
from pathlib import Path

import platformdirs


def free_download(stem: str, suffix: str) -> Path:
    downloads = platformdirs.user_downloads_path()
    folder = downloads if downloads.is_dir() else Path.home()
    paths = (folder / f"{stem}{f' ({n})' if n > 1 else ''}{suffix}" for n in count(1))
    return next(each for each in paths if not each.exists())
