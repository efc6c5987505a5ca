"""The words in a column's name, and what they say of its role, eye and unit."""

import functools
import re
from collections.abc import Mapping
from typing import TypeVar

from gazeward_bridge.settings import GazeUnit
from gazeward_protocol.samples import Eye

_Value = TypeVar("_Value")

MS_PER_UNIT = {"s": 1000.0, "ms": 1.0, "us": 1e-3, "ns": 1e-6}

# "norm" is no unit here: PsychoPy, Pupil Core and Tobii each mean something else by it.
GAZE_UNITS: dict[str, GazeUnit] = {
    **dict.fromkeys(["deg", "degree", "degrees", "dva"], "deg"),
    **dict.fromkeys(["px", "pix", "pixel", "pixels"], "px"),
    **dict.fromkeys(["fraction", "frac"], "normalized"),
}
_EYES: dict[str, Eye] = {"l": "L", "left": "L", "r": "R", "right": "R"}
_TIME_UNITS = {
    **dict.fromkeys(["s", "sec", "seconds"], "s"),
    **dict.fromkeys(["ms", "msec", "milliseconds"], "ms"),
    **dict.fromkeys(["us", "μs", "usec", "microseconds"], "us"),
    **dict.fromkeys(["ns", "nsec", "nanoseconds"], "ns"),
}
_ROLES = {
    word: (role, value)
    for role, words in (
        ("axis", {"x": "x", "y": "y"}),
        ("eye", _EYES),
        ("gaze_unit", GAZE_UNITS),
        ("time", dict.fromkeys(["t", "time", "timestamp"], "time")),
        ("time_unit", _TIME_UNITS),
        ("clock", dict.fromkeys(["recording", "eyetracker", "tracker", "device"], "clock")),
        ("validity", {word: word for word in ("valid", "validity", "val")}),
    )
    for word, value in words.items()
}
_PHRASES = {"gaze_point": "gaze", "time_stamp": "time", "on_display_area": "fraction"}
_FILLERS = {"gaze", "eye", "pos", "position", "in", "por", "dacs"}  # the last two: SMI, Tobii

_PERSON = re.compile(
    r"(participant|subject|subj|sbj|sub|person|user|observer|respondent|patient)"
    r"(_?(id|name|nr|no|num|number|code|label))?|pid"
)
_EYE = re.compile(r"((recorded|tracked|which)_?)?eye(_?(tracked|used|recorded))?")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")  # as in GazePointRightX


@functools.lru_cache(4096)
def key(name: str) -> str:
    """A column's name, regardless of case, spacing and punctuation."""
    return "_".join(re.findall(r"[^\W_]+", name.replace("°", " deg").casefold()))


@functools.lru_cache(4096)
def meaning(name: str) -> dict[str, str]:
    """The role of each word in a name; nothing if a word is foreign, as in `target_x`."""
    roles: dict[str, str] = {}
    for word in _words(name) - _FILLERS:
        if word not in _ROLES or _ROLES[word][0] in roles:
            return {}
        roles.update([_ROLES[word]])
    return roles


def is_gaze(name: str) -> bool:
    return set(meaning(name)) - {"eye", "gaze_unit"} == {"axis"}


def names_person(name: str) -> bool:
    return _PERSON.fullmatch(key(name)) is not None


def names_eye(name: str) -> bool:
    return _EYE.fullmatch(key(name)) is not None


def eye_in(name: str) -> Eye | None:
    """The one eye that a cell or a chosen column mentions, whatever its other words."""
    return _only(_EYES, name)


def gaze_unit_in(name: str) -> GazeUnit | None:
    return _only(GAZE_UNITS, name)


def time_unit_in(name: str) -> str | None:
    return _only(_TIME_UNITS, name)


def _words(name: str) -> set[str]:
    words = key(name)
    for phrase, word in _PHRASES.items():
        words = words.replace(phrase, word)
    return set(words.split("_"))


def _only(table: Mapping[str, _Value], name: str) -> _Value | None:
    words = _words(name)
    if not words & table.keys():
        words = _words(_HUMP.sub(" ", name))
    values = {table[word] for word in words & table.keys()}
    return values.pop() if len(values) == 1 else None
