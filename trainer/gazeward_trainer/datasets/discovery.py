"""Find the recordings under some paths."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets.entry import Entry, opened_zip
from gazeward_trainer.datasets.layouts import entries_in
from gazeward_trainer.datasets.manifest import read_manifest
from gazeward_trainer.datasets.names import UNKNOWN_TASK, origin_of

log = logging.getLogger(__name__)


class Survey(NamedTuple):
    entries: list[Entry]
    unlabelled: dict[Path, str]  # recordings that their folder's layout gives to nobody, and why


def discover(paths: Iterable[Path | str] | Path | str) -> list[Entry]:
    """The entries of each folder, zip or manifest, sorted, and each recording once."""
    return survey(paths).entries


def survey(paths: Iterable[Path | str] | Path | str) -> Survey:
    unlabelled: dict[Path, str] = {}
    entries: dict[object, Entry] = {}
    for path in map(Path, [paths] if isinstance(paths, Path | str) else paths):
        skipped: dict[Path, str] = {}
        found = _entries_at(path.absolute(), skipped)
        for file, reason in skipped.items():
            log.warning("Skipped %s: %s.", file, reason)
        unlabelled |= skipped
        if not found:
            raise GazewardError(
                f"Found no recordings of known people in {path}: give a BIDS data set, a folder of"
                " PERSON_SESSION files, a folder with a subfolder for each person, a manifest CSV,"
                " or GazeBase or BioEye files."
            )
        for entry in found:
            first = entries.setdefault(_key(entry), entry)
            if first.person != entry.person:
                raise GazewardError(
                    f"{entry.name} is given as both {first.person} and {entry.person}:"
                    " list each recording once."
                )
    for entry in entries.values():  # another of the paths may say whose it is
        unlabelled.pop(entry.path, None)
    return Survey(sorted(entries.values()), unlabelled)


def _key(entry: Entry) -> object:
    """The same for a published recording whether it is zipped or not."""
    if entry.origin and entry.origin.task != UNKNOWN_TASK:
        return entry.origin
    return entry.path.resolve(), entry.members


def _entries_at(path: Path, unlabelled: dict[Path, str]) -> list[Entry]:
    if path.is_file():
        is_manifest = path.suffix.lower() == ".csv" and not origin_of(path)
        return read_manifest(path) if is_manifest else list(_published(path))
    if (path / "manifest.csv").is_file():
        return read_manifest(path / "manifest.csv")
    files = sorted(file for file in path.rglob("*") if file.is_file() or not file.exists())
    published = [entry for file in files for entry in _published_or_skipped(file)]
    if not published and (
        manifests := sorted(path.glob("*/manifest.csv"))
    ):  # a folder of data sets
        folders = [
            each for each in path.iterdir() if each.is_dir() and not each.name.startswith(".")
        ]
        if passed := sorted(set(folders) - {each.parent for each in manifests}):
            log.warning("Passed over %s: no manifest.csv.", ", ".join(map(str, passed)))
        return [entry for each in manifests for entry in read_manifest(each)]
    if not published:
        return entries_in(path, unlabelled) if files else []
    # Folders that lie beside a published data set are not people.
    others = sum(not origin_of(file) and file.suffix != ".zip" for file in files)
    if others > 1:  # one is a read-me or a licence
        log.info("Passed over %d files in %s that are neither GazeBase nor BioEye.", others, path)
    return published


def _published_or_skipped(file: Path) -> list[Entry]:
    try:
        return list(_published(file))
    except (GazewardError, OSError) as error:
        log.warning("Skipped: %s", error)
        return []


def _published(path: Path, members: tuple[str, ...] = ()) -> Iterator[Entry]:
    """GazeBase comes as a zip of zips, so look two deep."""
    place = PurePath(path, *members)
    if origin := origin_of(place):
        yield Entry(**origin._asdict(), path=path, members=members)
    elif place.suffix == ".zip" and len(members) < 2 and not place.name.startswith("."):
        try:
            with opened_zip(path, members) as archive:
                names = archive.namelist()
        except GazewardError as error:
            if not members:
                raise
            log.warning("Skipped: %s", error)
            return
        for name in names:
            yield from _published(path, (*members, name))
