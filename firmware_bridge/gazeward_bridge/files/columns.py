"""Which of a table's columns hold what, told from their names and from the settings."""

import difflib
import itertools
import re
from dataclasses import dataclass, field, replace

from gazeward_bridge.files import names as words
from gazeward_bridge.files.names import MS_PER_UNIT, key, meaning
from gazeward_bridge.settings import Columns, FileSettings, GazeUnit
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eye, Eyes

GazeColumns = dict[Eye, tuple[str, str]]  # x and y, the left eye's first

_VIEWERS_OWN = re.compile(
    r"recording_session_label|trial_(index|label)|sample_(index|message)|eye_tracked"
    r"|resolution_x|(left|right)_(in_blink|in_saccade|pupil_size|fix_index)"
)
_GLASSES_OWN = ("worn", "section_id")  # in Pupil Labs' exports
_ANGLE = re.compile("azimuth|elevation")
_EYES: tuple[Eye, Eye] = ("L", "R")


@dataclass(frozen=True)
class ColumnLayout:
    """Columns by their names in the file."""

    format: str
    time: str | None  # None if each row is one unit of time
    ms_per_unit: float
    gaze: GazeColumns
    unit: GazeUnit | None  # None if the file leaves it open
    # For an eye, a column and its value where gaze is valid; None if only words can say that.
    valid: dict[Eye, tuple[str, str | None]] = field(default_factory=dict)
    people: tuple[str, ...] = ()  # each must hold one value throughout
    eye: str | None = None  # names the eye of unnamed gaze columns; must hold one value throughout
    kind: str | None = None  # may tell samples from other rows
    breaks: str | None = None
    extras: dict[str, str] = field(default_factory=dict)  # optional numeric columns, by key

    @property
    def recorded_here(self) -> bool:
        """Whether `bridge record` wrote it."""
        return bool(self.breaks) and "rate_hz" in self.extras and self.unit == "deg"

    def columns(self) -> tuple[list[str], list[str]]:
        """Those to read as numbers, and those to read as words."""
        numeric = [self.time, *itertools.chain(*self.gaze.values()), *self.extras.values()]
        wordy = [*dict(self.valid.values()), *self.people, self.eye, self.breaks]
        return [*filter(None, numeric)], [*filter(None, wordy)]


def is_header(names: list[str], settings: FileSettings) -> bool:
    axes = {meaning(name)["axis"] for name in _with_angles(names) if words.is_gaze(name)}
    return axes == {"x", "y"} or bool(_present(names, settings.x_column, settings.y_column))


def is_of_gaze(names: list[str], settings: FileSettings) -> bool:
    """Whether a table with x and y is a recording. Electrodes have them too, but no time."""
    bare = all(key(name) in ("x", "y") for name in names if words.is_gaze(name))
    timed = _times(names, settings) or _published(names)
    return bool(timed or not bare or _present(names, settings.x_column, settings.y_column))


def layout_of(names: list[str], settings: FileSettings) -> ColumnLayout:
    layout = _published(names) or _report(names, settings) or _plain(names, settings)
    people = _present(names, settings.person_column)
    if settings.person_column is None or (settings.person_column and not people):
        first = _present(names, "recording_session_label", "recording_id" * _is_of_glasses(names))
        people = [*first, *filter(words.names_person, names)]
    kinds = _present(names, settings.sample_column) or _present(names, "sensor", "type")
    return replace(layout, people=tuple(people), kind=next(iter(kinds), None))


def _published(names: list[str]) -> ColumnLayout | None:
    if len(found := _present(names, "n", "x", "y", "val")) == 4:
        time, x, y, valid = found
        return ColumnLayout("GazeBase", time, 1.0, {"L": (x, y)}, "deg", {"L": (valid, "0")})
    if len(found := _present(names, "sample", "x_degree", "y_degree", "validity")) == 4:
        time, x, y, valid = found
        return ColumnLayout("BioEye", time, 4.0, {"L": (x, y)}, "deg", {"L": (valid, "1")})
    return None


def _report(names: list[str], settings: FileSettings) -> ColumnLayout | None:
    """Data Viewer's sample report. Other programs write `left_gaze_x` too, but in other units."""
    own = any(_VIEWERS_OWN.fullmatch(key(name)) for name in names)
    if not (own and _present(names, "left_gaze_x", "right_gaze_x")):
        return None
    if not (time := _present(names, "timestamp")):
        if _times(names, settings):
            return None
        raise GazewardError("it is a Data Viewer report without times; export TIMESTAMP too")
    usual = [name for name in names if "_gaze_" in key(name)]
    gaze = _chosen_gaze(names, settings) or usual_gaze(usual, settings.eyes)
    scales = {key(name): name for name in _present(names, "resolution_x", "resolution_y")}
    valid = _validity(_present(names, settings.valid_column), gaze, settings)
    return ColumnLayout("Data Viewer", time[0], 1.0, gaze, "px", valid, extras=scales)


def _plain(names: list[str], settings: FileSettings) -> ColumnLayout:
    gaze = _chosen_gaze(names, settings)
    if not gaze:
        originals = dict(zip(_with_angles(names), names, strict=True))
        usual = usual_gaze([*originals], settings.eyes)
        gaze = {eye: (originals[x], originals[y]) for eye, (x, y) in usual.items()}
        if _is_of_glasses(names) and any(words.gaze_unit_in(x) == "px" for x, _ in gaze.values()):
            raise GazewardError(
                "its gaze is in a scene camera's pixels, and not the screen's; export it again "
                "with the columns 'azimuth [deg]' and 'elevation [deg]'"
            )
    units = {words.gaze_unit_in(name) for pair in gaze.values() for name in pair} - {None}
    if len(units) > 1:
        raise _not_a_pair([*itertools.chain(*gaze.values())])
    unnamed = len(gaze) == 1 and not any(words.eye_in(x) for x, _ in gaze.values())
    layout = ColumnLayout(
        "table",
        *_time(names, settings),
        gaze,
        next(iter(units), None),
        _validity(names, gaze, settings),
        eye=next(filter(words.names_eye, names), None) if unnamed else None,
        breaks=next(iter(_present(names, "break")), None),
        extras={key(name): name for name in _present(names, "rate_hz", "filter_level")},
    )
    if not layout.recorded_here:
        _refuse_misspelt(names, layout, settings)
    return layout


def _is_of_glasses(names: list[str]) -> bool:
    return bool(_present(names, *_GLASSES_OWN)) and bool(_present(names, "gaze_x_px"))


def _with_angles(names: list[str]) -> list[str]:
    """The names, with x for a gaze's azimuth and y for its elevation.

    A bare azimuth may be a stimulus's. It is gaze in glasses' exports, and where nothing else is.
    """
    gaze = [name for name in names if words.is_gaze(name)]
    if any(words.gaze_unit_in(name) == "deg" for name in gaze):
        return names
    bare = (
        not gaze or _is_of_glasses(names) or len(_present(names, "timestamp_ns", "gaze_x_px")) == 2
    )
    return [
        _ANGLE.sub(lambda word: "x" if word[0] == "azimuth" else "y", key(name))
        if _ANGLE.search(key(name)) and (bare or re.search("gaze|eye", key(name)))
        else name
        for name in names
    ]


def _each(setting: Columns | None) -> tuple[str, ...]:
    return () if not setting else (setting,) if isinstance(setting, str) else setting


def _present(names: list[str], *settings: Columns | None) -> list[str]:
    """Those of these columns that the file has, as it spells them."""
    spelt = {key(name): name for name in names}
    return [spelt[key(name)] for each in settings for name in _each(each) if key(name) in spelt]


def _refuse_misspelt(names: list[str], layout: ColumnLayout, settings: FileSettings) -> None:
    """Refuse a configured column that the file lacks, if it is a filter or looks like a slip.

    Other names for time and gaze may be meant for other files.
    """
    unread = {key(name): name for name in names if name not in itertools.chain(*layout.columns())}
    for role in ("time", "x", "y", "valid", "sample", "person"):
        for name in _each(getattr(settings, f"{role}_column")):
            if _present(names, name):
                continue
            close = difflib.get_close_matches(key(name), unread, 1, 0.8)
            if close or role in ("valid", "sample", "person"):
                hint = f"; is '{unread[close[0]]}' meant?" if close else "."
                raise GazewardError(
                    f"it has no column '{name}'{hint} Correct or remove {role}_column under "
                    "[bridge.files]"
                )


def _times(names: list[str], settings: FileSettings) -> list[str]:
    """The chosen column; else a plain `time`, before `recording timestamp`, before a device's."""
    times = [name for name in names if set(meaning(name)) - {"time_unit", "clock"} == {"time"}]
    plain = [name for name in times if "clock" not in meaning(name)]
    times = plain or [name for name in times if "recording" in key(name)] or times
    with_unit = [name for name in times if "time_unit" in meaning(name)]
    return _present(names, settings.time_column) or with_unit or times


def _time(names: list[str], settings: FileSettings) -> tuple[str, float]:
    if len(found := _times(names, settings)) != 1:
        likely = [name for name in names if "time" in key(name)]
        raise GazewardError(
            f"it has {' and '.join(found) or 'no column'} for time"
            + (f", unless that is '{likely[0]}'" if likely and not found else "")
            + "; name one column time_ms, or set time_column under [bridge.files]"
        )
    unit = words.time_unit_in(found[0]) or settings.time_unit
    if unit is None:
        raise GazewardError(
            f"the column '{found[0]}' does not give its unit; rename it time_s, time_ms, time_us "
            "or time_ns, or set time_unit under [bridge.files]"
        )
    return found[0], MS_PER_UNIT[unit]


def _chosen_gaze(names: list[str], settings: FileSettings) -> GazeColumns:
    xs, ys = _present(names, settings.x_column), _present(names, settings.y_column)
    if not (xs or ys):
        return {}
    chosen = (*_each(settings.x_column), *_each(settings.y_column))
    if absent := [name for name in chosen if not _present(names, name)]:
        raise GazewardError(
            f"it has '{(xs + ys)[0]}' but no column '{absent[0]}'; correct x_column and y_column "
            "under [bridge.files]"
        )
    if len(xs) != len(ys):
        raise _not_a_pair(xs + ys)
    pairs = list(zip(xs, ys, strict=True))
    said = [{words.eye_in(name) for name in pair} - {None} for pair in pairs]
    if max(map(len, said)) > 1 or (len(said) == 2 and said[0] & said[1]):
        raise GazewardError(
            f"x_column and y_column under [bridge.files] mix up the eyes ({', '.join(xs + ys)})"
        )
    if len(pairs) == 2:
        swapped = "R" in said[0] or "L" in said[1]
        return dict(zip(_EYES, pairs[::-1] if swapped else pairs, strict=True))
    right = settings.eyes == "R" or (settings.eyes != "L" and "R" in said[0])
    return {"R" if right else "L": pairs[0]}


def usual_gaze(names: list[str], configured: Eyes | None) -> GazeColumns:
    meanings = {name: meaning(name) for name in names if words.is_gaze(name)}
    # Of several sets of columns, take degrees before pixels, and named eyes before their mean.
    units = {roles.get("gaze_unit") for roles in meanings.values()}
    unit = next((unit for unit in ("deg", "px", "normalized") if unit in units), None)
    meanings = {name: roles for name, roles in meanings.items() if roles.get("gaze_unit") == unit}
    only_eye = "R" if configured == "R" else "L"
    unnamed = None if any("eye" in roles for roles in meanings.values()) else only_eye
    gaze: GazeColumns = {}
    for eye in _EYES:
        own = [name for name, roles in meanings.items() if roles.get("eye", unnamed) == eye]
        own = [*{key(name): name for name in own[::-1]}.values()]  # twins are refused later
        own.sort(key=lambda name: meanings[name]["axis"])
        if [meanings[name]["axis"] for name in own] == ["x", "y"]:
            gaze[eye] = own[0], own[1]
        elif own:
            raise _not_a_pair(own)
    return gaze


def _not_a_pair(columns: list[str]) -> GazewardError:
    return GazewardError(
        f"its gaze columns ({', '.join(columns)}) are not one x and one y in the same unit; "
        "set x_column and y_column under [bridge.files]"
    )


def _validity(
    names: list[str], gaze: GazeColumns, settings: FileSettings
) -> dict[Eye, tuple[str, str | None]]:
    chosen = _present(names, settings.valid_column)
    usual = [name for name in names if set(meaning(name)) - {"eye"} == {"validity"}]
    usual.sort(key=lambda name: meaning(name)["validity"] != "valid")
    usual += _present(names, "worn" * _is_of_glasses(names))
    valid: dict[Eye, tuple[str, str | None]] = {}
    for eye in gaze:
        if len(chosen) == 2 and not any(map(words.eye_in, chosen)):
            own = [chosen[_EYES.index(eye)]]
        else:
            # One eye's flag says nothing of the other eye.
            own = _of(chosen, eye) or (chosen if len(gaze) == 1 else []) or _of(usual, eye)
        if own:
            plain = {"valid", "worn"} & set(key(own[0]).split("_"))
            valid[eye] = own[0], settings.valid_value or ("1" if plain else None)
    return valid


def _of(names: list[str], eye: Eye) -> list[str]:
    """The columns that name this eye, then those that name neither."""
    return [name for side in (eye, None) for name in names if words.eye_in(name) == side]
