"""The folder that `export` writes."""

import csv
import logging
import os
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple, TextIO

import numpy as np

from gazeward_agent.model import load_model
from gazeward_agent.settings import CoreSettings
from gazeward_bridge.files import read_blocks, recordings_in
from gazeward_bridge.settings import DEFAULTS, BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import replacing, require_writable
from gazeward_trainer.export.tables import TABLES, Table, Tabulator
from gazeward_trainer.output import inert

log = logging.getLogger(__name__)

_ROWS_AT_ONCE = 500
_USUAL = CoreSettings()


class Exported(NamedTuple):
    written: list[Path]
    skipped: dict[Path, str]  # with the cause


def export(
    paths: Iterable[Path | str] | Path | str,
    folder: Path | str,
    core: CoreSettings = _USUAL,
    files: BridgeSettings = DEFAULTS,
) -> Exported:
    """Write each table as a private CSV file. A recording with a fault gets no row at all."""
    _refuse_replacing(folder := Path(folder))
    given = [paths] if isinstance(paths, Path | str) else paths
    recordings = recordings_in(map(Path, given), files)
    tabulator, skipped = Tabulator(load_model(core.model)), {}
    written = [folder / f"{name}.csv" for name in tabulator.names]
    folder.mkdir(0o700, parents=True, exist_ok=True)
    require_writable(folder)
    with ExitStack() as stack:
        # These have no names, so the system erases them however this process ends.
        outs = {each.stem: stack.enter_context(_unnamed(folder)) for each in written}
        for path in recordings:
            if cause := _append(tabulator, path, files, outs):
                log.warning("Skipped %s", cause)
                skipped[path] = cause
        if len(skipped) == len(recordings):
            raise GazewardError("No recording could be read, so nothing was written.")
        _refuse_replacing(folder)
        for each in written:  # all take their places at the end, or none
            outs[each.stem].seek(0)
            shutil.copyfileobj(outs[each.stem].buffer, stack.enter_context(replacing(each)))
    return Exported(written, skipped)


def _refuse_replacing(folder: Path) -> None:
    for name in TABLES:
        if os.path.lexists(path := folder / f"{name}.csv"):
            raise GazewardError(f"{path} exists: move it, or pick another --out.")


def _unnamed(folder: Path) -> TextIO:
    return TemporaryFile("w+", encoding="utf-8", errors="backslashreplace", newline="", dir=folder)


def _append(
    tabulator: Tabulator, path: Path, files: BridgeSettings, outs: dict[str, TextIO]
) -> str | None:
    """Add one recording's rows, or return why it cannot be read. A failure to write is raised."""
    before = {out: out.tell() for out in outs.values()}
    pieces = tabulator.pieces(read_blocks(path, files))
    while True:
        try:
            piece = next(pieces, None)
        except (GazewardError, OSError) as error:
            for out, place in before.items():
                out.truncate(out.seek(place))
            return str(error)
        if piece is None:
            return None
        _write(outs[piece[0]], inert(str(path), "./"), piece[1])


def _write(out: TextIO, file: str, table: Table) -> None:
    writer = csv.writer(out, lineterminator="\n")
    if not out.tell():
        writer.writerow(("file", *table))
    for start in range(0, len(table["eye"]), _ROWS_AT_ONCE):
        # numpy gives the fewest digits that read back as the same number.
        cells = np.stack([c[start : start + _ROWS_AT_ONCE].astype(str) for c in table.values()], 1)
        writer.writerows((file, *row) for row in np.where(cells == "nan", "", cells).tolist())
