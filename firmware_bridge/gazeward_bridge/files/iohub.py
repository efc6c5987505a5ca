"""The HDF5 file in which PsychoPy's ioHub saves a tracker's samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np

from gazeward_bridge import geometry
from gazeward_bridge.files import repairs
from gazeward_bridge.files.source import MAX_BYTES, InputFile, on_disk
from gazeward_bridge.native import CHUNK_ROWS, Chunk, FileSession, NativeFile, import_extra, rate_of
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eyes

_TABLES = [f"data_collection/events/eyetracker/{n}ocularEyeSampleEvent" for n in ("Bin", "Mon")]
_FIELDS = {"session_id", "event_id", "filter_id", "device_time", "time", "eye", "status"}
_LEFT_EYE, _RIGHT_EYE = 21, 22
_ONLY_PIXELS = 60.0  # no other unit of PsychoPy's reaches so far on a screen
_NO_UNIT = geometry.Unknown(
    "its gaze is in the units of the experiment's window, which ioHub does not save; set units = "
    '"height" (Builder\'s default), "norm", "deg" or "px" under [bridge.files]'
)


def holds_gaze(file: InputFile) -> bool:
    with _opened(file) as (_, tables):
        return bool(tables)


def sessions_of(file: InputFile) -> list[FileSession]:
    """ioHub can add each run of an experiment to the same file."""
    with _opened(file) as (store, tables):
        numbered = [table["session_id"] for table in tables if "session_id" in table.dtype.names]
        listed = store.get("data_collection/session_meta_data", [])
        codes = {int(row["session_id"]): row["code"].decode(errors="replace") for row in listed}
    numbers = sorted({number for each in numbered for number in np.unique(each).tolist()})
    labels = [codes.get(number) or str(number) for number in numbers]
    return [  # one label for two sessions would hide one of them from an audit
        FileSession(label if labels.count(label) == 1 else f"{label}_{number}", number)
        for label, number in zip(labels, numbers, strict=True)
    ]


def open_iohub(file: InputFile) -> NativeFile:
    with _opened(file) as (_, tables):
        found = sorted((_samples(table, file.session) for table in tables), key=len)
        if not (found and len(rows := found.pop())):
            raise GazewardError(
                "it holds no ioHub eye samples; turn on save_events for the tracker"
            )
        file.remarks.count(sum(map(len, found)), "of another number of eyes")
        if len({n for each in (rows, *found) for n in np.unique(_field(each, "session_id"))}) > 1:
            raise GazewardError(
                "it holds several sessions, which only `audit` and `inspect` take apart; "
                "save each in its own file"
            )
        eyes, gaze = _gaze(rows, "R" if file.settings.files.eyes == "R" else "L")
        # `time` is ioHub's estimate of when the tracker took the sample, and jitters.
        own_s = _field(rows, "device_time")
        time_s = own_s if own_s.dtype == np.float64 and np.ptp(own_s) > 0 else rows["time"]
    time_ms = np.round(1000 * time_s.astype(np.float64), 3)
    whole = Chunk(time_ms, gaze, geometry.DEGREES, np.zeros(len(gaze), np.bool_))
    if not np.isfinite(time_ms).all():
        raise GazewardError("some of its samples have no time; copy it again")
    in_px = np.count_nonzero(np.abs(gaze) > _ONLY_PIXELS) > 0.2 * np.isfinite(gaze).sum()
    unit = "px" if in_px else file.settings.files.units
    chunks = repairs.with_unit(
        (whole[start : start + CHUNK_ROWS] for start in range(0, len(whole), CHUNK_ROWS)),
        file,
        "flat deg" if unit == "deg" else _NO_UNIT if unit in (None, "normalized") else str(unit),
        stated=in_px,
        corner=geometry.CORNERS["center"],
    )
    return NativeFile("ioHub", rate_of(time_ms[:CHUNK_ROWS]), eyes, chunks)


@contextmanager
def _opened(file: InputFile) -> Iterator[tuple[Any, list[Any]]]:
    """The file, and those of its tables of samples that have rows."""
    h5py = import_extra("h5py", "iohub")
    with on_disk(file.path) as path:
        try:
            with h5py.File(path, "r", locking=False) as store:
                tables = [store[name] for name in _TABLES if len(store.get(name, []))]
                if any(table.nbytes > MAX_BYTES for table in tables):
                    raise GazewardError(f"it holds over {MAX_BYTES >> 30} GiB; split it")
                yield store, tables
        except (OSError, RuntimeError, LookupError, ValueError, TypeError, AttributeError) as error:
            raise GazewardError(f"it is not a readable ioHub file ({error})") from None


def _samples(table: Any, session: FileSession | None) -> Any:
    """The tracker's own samples, without those of ioHub's filters, in the order of their making."""
    rows = table.fields([name for name in table.dtype.names if name in _FIELDS or "gaze_" in name])[
        :
    ]
    kept = _field(rows, "filter_id") == 0
    rows = rows[kept & (rows["session_id"] == session.bookmark) if session else kept]
    return rows[np.argsort(_field(rows, "event_id"), kind="stable")]


def _field(rows: Any, name: str) -> Any:
    return rows[name] if name in rows.dtype.names else np.zeros(len(rows), np.uint8)


def _gaze(rows: Any, unnamed: str) -> tuple[Eyes, geometry.Gaze]:
    """The status is 0 for valid gaze. With two eyes it adds 20 for the left and 2 for the right."""
    status = _field(rows, "status")
    if "gaze_x" in rows.dtype.names:
        eye = _field(rows, "eye")
        right = (eye == _RIGHT_EYE) | ((eye != _LEFT_EYE) & (unnamed == "R"))
        own = {"L": ~right, "R": right}
        columns = {side: ("", own[side] & (status == 0)) for side in own if own[side].any()}
    else:
        columns = {"L": ("left_", status < 20), "R": ("right_", status % 20 == 0)}
    gaze = np.empty((len(rows), len(columns), 2))
    for place, (prefix, valid) in enumerate(columns.values()):
        for axis, letter in enumerate("xy"):
            gaze[:, place, axis] = np.where(valid, rows[f"{prefix}gaze_{letter}"], np.nan)
    return cast(Eyes, "".join(columns)), gaze
