"""User names, and the file names that stand for them."""

import functools
import re
import unicodedata
from urllib.parse import unquote

from gazeward_protocol.errors import GazewardError

MAX_NAME_BYTES = 64
_PUNCTUATION = " ._-'@+"
# Only these marks are ornaments: in many scripts the others are vowels.
_ACCENTS = frozenset(map(chr, range(0x300, 0x370)))


def checked_name(name: str) -> str:
    """`name` in its one Unicode spelling, if it may be a user's."""
    name = unicodedata.normalize("NFC", name)
    if not _is_name(name):
        raise GazewardError(
            f"{name[:80]!r} cannot be a user's name: start with a letter or digit, and go on with "
            f"letters, digits, spaces and . _ - ' @ + for at most {MAX_NAME_BYTES} bytes."
        )
    return name


def folded(name: str) -> str:
    """Equal for names that differ only in case, accents, width, spaces or punctuation."""
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", name).casefold())
    return "".join(c for c in letters if c not in _PUNCTUATION and c not in _ACCENTS)


@functools.lru_cache(maxsize=16)  # the agent asks before every event
def file_name(name: str) -> str:
    """A plain file name of this user's own, on every file system.

    Capitals are escaped with the rest, as macOS and Windows would give Ada the file of ada. The
    prefix keeps clear of the names that Windows reserves, such as "con".
    """
    escaped = re.sub(
        "[^a-z0-9_-]", lambda match: "%" + match[0].encode().hex("%"), checked_name(name)
    )
    return f"user-{escaped}.gaze"


def name_in(file: str) -> str | None:
    """Whose file this is, or None for one that `file_name` would not give."""
    name = unquote(file.removeprefix("user-").removesuffix(".gaze"))
    return name if _is_name(name) and file_name(name) == file else None


def _is_name(name: str) -> bool:
    return (
        name[:1].isalnum()
        and not name.endswith(" ")
        and all(unicodedata.category(each)[0] in "LMN" or each in _PUNCTUATION for each in name)
        and len(name.encode()) <= MAX_NAME_BYTES
    )
