"""User names, and the file names that stand for them."""

import re
import unicodedata
from urllib.parse import unquote

from gazeward_protocol.errors import GazewardError

MAX_NAME_BYTES = 64  # each may take three characters of the file's name
# Phones and word processors put these for ', and some languages spell with the last two.
_APOSTROPHES = "\u2018\u2019\u02bb\u02bc"
_PUNCTUATION = f" ._-'@+{_APOSTROPHES}"
# Only these marks are ornaments: in many scripts the others are vowels.
_ACCENTS = frozenset(map(chr, range(0x300, 0x370)))


def checked_name(name: str) -> str:
    """The name in its standard Unicode spelling. Raises if it cannot be a user's name."""
    name = unicodedata.normalize("NFC", name)
    if fault := _fault(name):
        raise GazewardError(f"{name[:80]!r} cannot be a user's name: {fault}.")
    return name


def folded(name: str) -> str:
    """The name without case, accents, width, spaces and punctuation, for comparing."""
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", name).casefold())
    return "".join(c for c in letters if c not in _PUNCTUATION and c not in _ACCENTS)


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
    return name if not _fault(name) and file_name(name) == file else None


def _fault(name: str) -> str | None:
    """What to change in a bad name."""
    if not name[:1].isalnum():
        return "start with a letter or digit"
    if name.endswith(" "):
        return "leave out the space at the end"
    for each in name:
        if unicodedata.category(each)[0] not in "LMN" and each not in _PUNCTUATION:
            return f"leave out {each!r}, and use letters, digits, spaces and . _ - ' @ +"
    fitting = len(name.encode()[:MAX_NAME_BYTES].decode(errors="ignore"))
    return f"shorten it to {fitting} letters, counting spaces" if fitting < len(name) else None


def as_argument(name: str) -> str:
    """The name as it is typed in a command. Double quotes suit a user's name in every shell."""
    return name if name.isalnum() else f'"{name}"'


def adding_command(name: str) -> str:
    """The command that adds gaze to this enrolment, for a piece of advice."""
    return f"`gazeward enroll {as_argument(name)} --add`"
