"""Find the recordings under some paths."""

import logging
import os
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, NamedTuple, TypeAlias

from gazeward_bridge.files import recordings_in, sessions_in
from gazeward_bridge.settings import DEFAULTS, BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets.entry import UNKNOWN_TASK, Entry, opened_zip, origin_of
from gazeward_trainer.datasets.layouts import labelled
from gazeward_trainer.datasets.manifest import read_manifest
from gazeward_trainer.datasets.patterns import Labels, PathWords, stem_of

log = logging.getLogger(__name__)

Paths: TypeAlias = Iterable[Path | str] | Path | str


class Discovered(NamedTuple):
    entries: list[Entry]
    unlabelled: dict[Path, str]  # recordings that their folder's layout gives to nobody, and why
    new: Sequence[Entry] = ()  # those of the entries that were named as new


def discover(
    paths: Paths, labels: str | None = None, settings: BridgeSettings = DEFAULTS
) -> list[Entry]:
    """The entries of each folder, zip or manifest, sorted, and each recording once.

    `labels` is a pattern such as "visit{session}/{person}.csv", for the paths below each folder.
    Each of several data sets is a site. If two sites share a label, all become SITE/LABEL.
    """
    return survey(paths, labels, settings).entries


def survey(
    paths: Paths,
    labels: str | None = None,
    settings: BridgeSettings = DEFAULTS,
    new: Sequence[Path] = (),
) -> Discovered:
    """What `discover` finds, and the recordings that it leaves out.

    A `new` file may lie outside a data set's only folder, and is then labelled as if it lay inside.
    """
    given = [Path(p).absolute() for p in ([paths] if isinstance(paths, Path | str) else paths)]
    names = Counter(path.resolve().name for path in set(given))
    unlabelled: dict[Path, str] = {}
    entries: dict[object, Entry] = {}
    for path in given:
        dataset = path.resolve().name
        if names[dataset] > 1:  # as with SITES/*/gaze
            dataset = os.path.relpath(path, os.path.commonpath(given)).replace(os.sep, "/")
        outside = [f for f in new if f.exists() and not _place(f).is_relative_to(path.resolve())]
        found, skipped, _ = _survey(path, dataset, labels, settings, [] if given[1:] else outside)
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
    found = sorted(at_sites(list(entries.values())))
    return Discovered(
        found, unlabelled, [_entry_of(file, found) for file in dict.fromkeys(map(_place, new))]
    )


def _place(file: Path) -> Path:
    """Its real folder, but its own name: a data set may consist of links."""
    return file.parent.resolve() / file.name


def _entry_of(file: Path, entries: Sequence[Entry]) -> Entry:
    for entry in entries:
        if entry.name.endswith(file.name) and _place(Path(entry.name)) == file:
            return entry
    raise GazewardError(
        f"{file} is no labelled recording of this study. Name and place it like the others, or add"
        " it to the manifest. `audit --dry-run` lists them."
    )


def at_sites(entries: Sequence[Entry]) -> list[Entry]:
    """Make each site a data set and each data set a site, so that no two sites' p01 are one."""
    places = [(entry.dataset, entry.site) for entry in entries if not entry.origin]
    if len(set(places)) < 2:
        return list(entries)
    is_one_dataset = len({dataset for dataset, _ in places}) == 1
    placed = []
    for entry in entries:
        site = entry.site if is_one_dataset else f"{entry.dataset}/{entry.site}".removesuffix("/")
        placed.append(entry if entry.origin else replace(entry, dataset=site, site=site))
    if len({e.person for e in placed if e.site}) == len(
        {(e.site, e.person) for e in placed if e.site}
    ):
        return placed
    return [replace(e, person=f"{e.site}/{e.person}") if e.site else e for e in placed]


def _key(entry: Entry) -> object:
    """What tells recordings apart. A published one has the same key, zipped or not."""
    if entry.origin and entry.origin.task != UNKNOWN_TASK:
        return entry.origin
    return entry.path.resolve(), entry.members, entry.part


def _survey(
    path: Path, dataset: str, labels: str | None, settings: BridgeSettings, outside: Sequence[Path]
) -> Discovered:
    if path.is_file():
        if whole := _sessions(path, labels, settings):
            return whole
        if labels:
            raise GazewardError(f"--labels reads the paths in a folder, and {path} is a file.")
        is_manifest = path.suffix.lower() == ".csv" and not origin_of(path)
        return Discovered(read_manifest(path) if is_manifest else list(_published(path)), {})
    if not labels and (path / "manifest.csv").is_file():
        return Discovered(read_manifest(path / "manifest.csv"), {})
    files = sorted(file for file in path.rglob("*") if file.is_file() or not file.exists())
    if (listed := [] if labels else _listed(path, files)) or not files:
        return Discovered(listed, {})
    names = [file.relative_to(path).as_posix() for file in recordings_in([path], settings)]
    if len(names) == 1 and (whole := _sessions(path / names[0], labels, settings)):
        return whole
    names += _damaged({file.relative_to(path).as_posix() for file in files} - set(names), names)
    depth = statistics.mode(name.count("/") for name in names) + 1
    places = {"/".join(_place(file).parts[-depth:]): file.absolute() for file in outside}
    places |= {name: path / name for name in names}
    unknown = {name: Entry(dataset=dataset, person="", path=file) for name, file in places.items()}
    return _with_labels(unknown, labelled(list(places), labels))


def _sessions(file: Path, labels: str | None, settings: BridgeSettings) -> Discovered | None:
    """The sessions in a file that holds a whole study. Their labels are read like file names."""
    unknown = {
        f"{part.label}.txt": Entry(dataset=stem_of(file.name), person="", path=file, part=part)
        for part in sessions_in(file, settings)
    }
    if not unknown:
        return None
    if not labels and not any("_" in name for name in unknown):
        plain = (each.pattern for each in PathWords(unknown).readings() if each.is_plain)
        labels = next((each for each in plain if each.count("{") > 1), "{person}")
    return _with_labels(unknown, labelled(list(unknown), labels))


def _with_labels(unknown: dict[str, Entry], found: dict[str, Labels | str]) -> Discovered:
    known: dict[str, Any] = {n: each for n, each in found.items() if not isinstance(each, str)}
    return Discovered(
        [replace(unknown[name], **labels) for name, labels in known.items()],
        {Path(unknown[name].name): why for name, why in found.items() if isinstance(why, str)},
    )


def _damaged(others: Iterable[str], recordings: Sequence[str]) -> list[str]:
    """The files without a header of gaze that are named like the recordings.

    One word may be new, as a person's name is, unless more files have it, as with p01_events.csv.
    """

    def form(name: str) -> str:
        return re.sub(r"[^/_ -]+", "x", stem_of(name)) + name.removeprefix(stem_of(name))

    def words(name: str) -> frozenset[str]:
        return frozenset(re.findall(r"[^\W\d_]+", name))

    forms, known = set(map(form, recordings)), frozenset().union(*map(words, recordings))
    new = {n: words(n) - known for n in sorted(others) if form(n) in forms and "/." not in f"/{n}"}
    counts = Counter(new.values())
    # A word alone, such as notes.txt, is no sign of a recording.
    return [
        n
        for n, own in new.items()
        if not own or (len(own) == 1 and counts[own] < 3 and words(stem_of(n)) != own)
    ]


def _listed(path: Path, files: Sequence[Path]) -> list[Entry]:
    """The GazeBase and BioEye files in a folder, or else what its subfolders' manifests list."""
    if published := [entry for file in files for entry in _published_or_skipped(file)]:
        # Folders that lie beside a published data set are not people.
        others = sum(not origin_of(file) and file.suffix != ".zip" for file in files)
        if others > 1:  # one is a read-me or a licence
            log.info(
                "Passed over %d files in %s that are neither GazeBase nor BioEye.", others, path
            )
        return published
    manifests = sorted(path.glob("*/manifest.csv"))
    folders = {each for each in path.iterdir() if each.is_dir() and not each.name.startswith(".")}
    if manifests and (passed := sorted(folders - {each.parent for each in manifests})):
        log.warning("Passed over %s: no manifest.csv.", ", ".join(map(str, passed)))
    return [entry for each in manifests for entry in read_manifest(each)]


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
