"""What a table's columns mean, told from their names."""

import re
from dataclasses import dataclass, field

from gazeward_bridge.settings import FileSettings, GazeUnit
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eye

MS_PER_UNIT = {"s": 1000.0, "ms": 1.0, "us": 0.001}

_WORDS = {
    "axis": {"x": "x", "y": "y"},
    "eye": {"l": "L", "left": "L", "r": "R", "right": "R"},
    "gaze_unit": dict.fromkeys(["deg", "degree", "degrees", "dva"], "deg")
    | dict.fromkeys(["px", "pix", "pixel", "pixels"], "px"),
    "time": dict.fromkeys(["t", "time", "timestamp"], "time"),
    "time_unit": dict.fromkeys(["s", "sec", "seconds"], "s")
    | dict.fromkeys(["ms", "msec", "milliseconds"], "ms")
    | dict.fromkeys(["us", "μs", "microseconds"], "us"),
}
_FILLERS = {"gaze", "eye", "pos", "position", "in"}
_PERSON_COLUMNS = ("recording_session_label", "participant", "participant_id", "subject")


@dataclass(frozen=True)
class Layout:
    """Columns by their `key`."""

    format: str
    time: str
    ms_per_unit: float
    gaze: dict[Eye, tuple[str, str]]  # left eye first
    unit: GazeUnit | None
    # For an eye, a column and its value where gaze is valid.
    valid: dict[Eye, tuple[str, str]] = field(default_factory=dict)
    person: str | None = None  # must hold one value throughout
    extras: tuple[str, ...] = ()  # optional numeric columns that are present
    eye: str | None = None  # names the eye of unnamed gaze columns; must hold one value throughout


def key(name: str) -> str:
    """A column's name, regardless of case, spacing and punctuation."""
    return "_".join(re.findall(r"[^\W_]+", name.replace("°", " deg").casefold()))


def is_header(keys: list[str], settings: FileSettings) -> bool:
    named = {key(name) for name in (settings.x_column, settings.y_column) if name}
    axes = {_meaning(name).get("axis") for name in keys}
    return {"x", "y"} <= axes or bool(named and named <= set(keys))


def layout_of(keys: list[str], settings: FileSettings) -> Layout:
    present = set(keys)
    if {"n", "x", "y", "val"} <= present:
        return Layout("GazeBase", "n", 1.0, {"L": ("x", "y")}, "deg", {"L": ("val", "0")})
    if {"sample", "x_degree", "y_degree", "validity"} <= present:
        gaze: dict[Eye, tuple[str, str]] = {"L": ("x_degree", "y_degree")}
        return Layout("BioEye", "sample", 4.0, gaze, "deg", {"L": ("validity", "1")})
    extras: tuple[str, ...]
    person = next((name for name in _PERSON_COLUMNS if name in present), None)
    if "timestamp" in present and present & {"left_gaze_x", "right_gaze_x"} and _from_viewer(keys):
        gaze = _gaze_columns([name for name in keys if "_gaze_" in name], FileSettings())[0]
        extras = tuple(name for name in ("resolution_x", "resolution_y") if name in present)
        return Layout("Data Viewer", "timestamp", 1.0, gaze, "px", {}, person, extras)
    extras = tuple(name for name in ("break", "rate_hz", "filter_level") if name in present)
    time, ms_per_unit = _time_column(keys, settings)
    gaze, unit = _gaze_columns(keys, settings)
    valid = {eye: found for eye in gaze if (found := _validity(keys, eye, settings))}
    unnamed = all("eye" not in _meaning(x) for x, _ in gaze.values())
    eye = "eye" if unnamed and "eye" in present else None
    return Layout("table", time, ms_per_unit, gaze, unit, valid, person, extras, eye)


def eye_named(name: str) -> Eye | None:
    """The eye in a cell or in a column's name, such as `R` or `left_gaze_x`."""
    eyes: dict[str | None, Eye] = {"L": "L", "R": "R"}
    return eyes.get(_meaning(key(name)).get("eye"))


def _from_viewer(keys: list[str]) -> bool:
    """Other programs write `timestamp` and `left_gaze_x` too, in other units."""
    own = re.compile(
        r"recording_session_label|trial_(index|label)|sample_(index|message)|eye_tracked"
        r"|resolution_x|(left|right)_(in_blink|in_saccade|pupil_size|fix_index)"
    )
    return any(own.fullmatch(name) for name in keys)


def _meaning(name: str) -> dict[str, str]:
    """The role of each word in a name; nothing if a word is foreign, as in `target_x`."""
    roles = {}
    for word in set(name.split("_")) - _FILLERS:
        role = next((role for role, words in _WORDS.items() if word in words), None)
        if role is None or role in roles:
            return {}
        roles[role] = _WORDS[role][word]
    return roles


def _time_column(keys: list[str], settings: FileSettings) -> tuple[str, float]:
    if settings.time_column and key(settings.time_column) in keys:
        found = [key(settings.time_column)]
    else:
        found = [name for name in keys if set(_meaning(name)) - {"time_unit"} == {"time"}]
        found = [name for name in found if "time_unit" in _meaning(name)] or found
    if len(found) != 1:
        raise GazewardError(
            f"it has {' and '.join(found) or 'no column'} for time; name one column time_ms, "
            "or set time_column under [bridge.files]"
        )
    unit = _meaning(found[0]).get("time_unit", settings.time_unit)
    if unit is None:
        raise GazewardError(
            f"the column '{found[0]}' does not give its unit; rename it time_ms, time_s or "
            "time_us, or set time_unit under [bridge.files]"
        )
    return found[0], MS_PER_UNIT[unit]


def _gaze_columns(
    keys: list[str], settings: FileSettings
) -> tuple[dict[Eye, tuple[str, str]], GazeUnit | None]:
    only_eye: Eye = "R" if settings.eyes == "R" else "L"
    named = key(settings.x_column or ""), key(settings.y_column or "")
    if all(named) and set(named) <= set(keys):
        own_eye = only_eye if settings.eyes == only_eye else eye_named(named[0]) or only_eye
        return {own_eye: named}, _unit(_meaning(named[0]).get("gaze_unit", settings.units))
    meanings = {name: _meaning(name) for name in keys if "axis" in _meaning(name)}
    # Of several sets of columns, take degrees before pixels, and named eyes before their mean.
    unit = next(
        unit
        for unit in ("deg", "px", None)
        if any(roles.get("gaze_unit") == unit for roles in meanings.values())
    )
    meanings = {name: roles for name, roles in meanings.items() if roles.get("gaze_unit") == unit}
    unnamed = None if any("eye" in roles for roles in meanings.values()) else only_eye
    gaze: dict[Eye, tuple[str, str]] = {}
    eye: Eye
    for eye in ("L", "R"):
        own = [name for name, roles in meanings.items() if roles.get("eye", unnamed) == eye]
        own.sort(key=lambda name: meanings[name]["axis"])
        if [meanings[name]["axis"] for name in own] == ["x", "y"]:
            gaze[eye] = own[0], own[1]
        elif own:
            raise GazewardError(
                f"its gaze columns ({', '.join(own)}) are not one x and one y in the same unit; "
                "set x_column and y_column under [bridge.files]"
            )
    return gaze, _unit(unit or settings.units)


def _unit(word: str | None) -> GazeUnit | None:
    return "deg" if word == "deg" else "px" if word == "px" else None


def _validity(keys: list[str], eye: Eye, settings: FileSettings) -> tuple[str, str] | None:
    words = ("valid", "validity", "val")
    own = [
        name
        for name in keys
        if (rest := re.sub(rf"(?<![^_])({'|'.join(words)})(?![^_])", "", name)) != name
        and _meaning(key(rest)) == {"eye": eye}
    ]
    candidates = (*filter(None, [key(settings.valid_column or "")]), *own, *words)
    column = next((name for name in candidates if name in keys), None)
    if column is None:
        return None
    if "valid" not in column.split("_") and settings.valid_value is None:
        raise GazewardError(
            f"trackers disagree on whether 0 or 1 means valid in a column like '{column}'; "
            "set valid_value under [bridge.files]"
        )
    return column, settings.valid_value or "1"
