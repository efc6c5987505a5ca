"""Listing, erasing and moving enrolments. None of it needs a model."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import msgspec

from gazeward_agent.store import (
    DamagedEnrolmentError,
    Enrolment,
    NotEnrolledError,
    Store,
    archive,
    checked_name,
)
from gazeward_cli.services import manager
from gazeward_cli.watching.lock.snooze import forget_snooze
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home
from gazeward_protocol.samples import SampleBlock


class Summary(msgspec.Struct, frozen=True):
    user: str
    enrolled: str | None = None
    recordings: int = 0
    gaze_s: float = 0.0
    streams: list[str] = []
    keep_fresh: bool = False
    later_days: list[str] = []  # of each recording that the agent has added to those
    later_s: float = 0.0
    error: str | None = None

    def line(self, name_width: int) -> str:
        count = f"{self.recordings} recording{'s' * (self.recordings != 1)}"
        facts = f"{self.enrolled}  {self.gaze_s:4.0f} s in {count}  {'; '.join(self.streams)}"
        if self.keep_fresh:
            facts += f"  kept fresh: {self.later_s:.0f} s added"
            facts += f", last on {self.later_days[-1]}" if self.later_days else ""
        return f"{self.user:{name_width}}  {self.error or facts}"


def summaries(store: Store) -> Iterator[Summary]:
    """One for each person, read in full so that damage shows. One bad file hides no other."""
    for name in store.names():
        try:
            yield _summary(name, store.load(name))
        except (DamagedEnrolmentError, OSError) as error:
            yield Summary(name, error=str(error))
        except NotEnrolledError:
            continue  # removed meanwhile


def remove(home: Home, name: str) -> list[str]:
    """Erase a person's gaze and all that was computed from it. Returns the traces that are left."""
    store = Store(home)
    store.remove(name)
    # Its files are named by hashes, so this person's cannot be told from the rest.
    with suppress(FileNotFoundError):
        shutil.rmtree(home.cache / "features")
    name = checked_name(name)
    forget_snooze(home, name)
    quoted = [f'"{name}"'.encode(), f"'{name}'".encode()]
    files = *sorted(home.logs.iterdir()), *home.tries.iterdir(), *home.seat.iterdir()
    holders = [
        path
        for path in (*files, home.config_file)
        if path.is_file() and any(each in path.read_bytes() for each in quoted)
    ]
    traces = []
    for _, (path, *older) in groupby(holders, lambda path: str(path).rstrip(".0123456789")):
        more = f" So do {len(older)} older file(s) of that log." if older else ""
        traces.append(f"{path} holds the name, and no gaze.{more}")
    traces += manager.traces_of(name)
    if store.has_colleagues():
        traces.append(
            f"{home.site} holds colleagues' gaze, without names. If {name} was one of them, "
            "run `gazeward calibrate --clear`."
        )
    return [*traces, "Any exports, backups and original recordings are yours to delete."]


def export(store: Store, name: str, path: Path, *, overwrite: bool) -> None:
    if path.exists() and not (overwrite and path.is_file()):
        raise GazewardError(
            f"{path} exists: choose another name, or pass --force to replace a file."
        )
    if not path.parent.is_dir():
        raise GazewardError(f"There is no folder {path.parent}: make it, or choose another.")
    store.export(name, path)


def read_export(path: Path, name: str | None) -> tuple[str, Enrolment]:
    """An exported enrolment, and the name that it is to have here."""
    enrolment = archive.read(path, "give a file made by `gazeward users export`.")
    if enrolment.name is None:
        raise GazewardError(f"{path} is a site calibration: give one person's exported enrolment.")
    return checked_name(enrolment.name if name is None else name), enrolment


def _summary(name: str, enrolment: Enrolment) -> Summary:
    streams = [each.stream for each in enrolment.original]
    return Summary(
        name,
        enrolled=enrolment.created.astimezone().date().isoformat(),
        recordings=len(streams),
        gaze_s=_gaze_s(enrolment.original),
        streams=sorted(
            {f"{each.rate_hz:g} Hz, eye {each.eyes}, {each.source}" for each in streams}
        ),
        keep_fresh=enrolment.consented is not None,
        later_days=[each.seen.astimezone().date().isoformat() for each in enrolment.later],
        later_s=_gaze_s(each.recording for each in enrolment.later),
    )


def _gaze_s(recordings: Iterable[SampleBlock]) -> float:
    return round(sum(len(each) / each.stream.rate_hz for each in recordings), 1)
