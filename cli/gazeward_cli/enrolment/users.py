"""Listing and erasing enrolments, and telling when one has aged. None of it needs a model."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby

import msgspec

from gazeward_agent.store import NotEnrolledError, Store, archive, checked_name
from gazeward_agent.store.names import adding_command
from gazeward_cli.services import manager
from gazeward_cli.watching.lock.files import forget_snooze
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home

AGED_DAYS = 180  # a year on, the equal error rate is about ten times that of the first day


class UserSummary(msgspec.Struct, frozen=True):
    user: str
    enrolled: str | None = None
    recordings: int = 0
    gaze_s: float = 0.0
    streams: list[str] = []
    keep_fresh: bool = False
    later_days: list[str] = []  # of each recording that the agent has added
    later_s: float = 0.0
    error: str | None = None

    def __str__(self) -> str:
        count = f"{self.recordings} recording{'s' * (self.recordings != 1)}"
        facts = f"{self.enrolled}  {self.gaze_s:4.0f} s in {count}  {'; '.join(self.streams)}"
        if self.keep_fresh:
            facts += f"  kept fresh: {self.later_s:.0f} s added"
            facts += f", last on {self.later_days[-1]}" if self.later_days else ""
        return self.error or facts


def summaries(store: Store) -> Iterator[UserSummary]:
    """One for each person. Each file is read in full, so that any damage shows."""
    for name in store.names():
        try:
            store.load(name)
            held = store.describe(name)
        except (archive.DamagedEnrolmentError, OSError) as error:
            yield UserSummary(name, error=str(error))
        except NotEnrolledError:
            continue  # removed meanwhile
        else:
            streams = [each.stream for each in held.recordings]
            yield UserSummary(
                name,
                held.created.astimezone().date().isoformat(),
                len(streams),
                round(held.gaze_s, 1),
                sorted({f"{one.rate_hz:g} Hz, eye {one.eyes}, {one.source}" for one in streams}),
                held.consented is not None,
                [each.seen.astimezone().date().isoformat() for each in held.later],
                round(sum((each.samples / each.stream.rate_hz for each in held.later), 0.0), 1),
            )


def remove(home: Home, name: str) -> list[str]:
    """Erases a person's gaze and all that was computed from it. Returns the traces that remain."""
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


def ageing(described: archive.Description, now: datetime) -> tuple[str, str] | None:
    """What to say of an enrolment whose newest gaze is old, and the remedy; otherwise None."""
    name, days = str(described.name), (now - described.newest).days
    if days < AGED_DAYS:
        return None
    fresh = "" if described.consented else ", and consider --keep-fresh"
    return (
        f"The enrolment of {name} has aged: its newest gaze is {days} days old, so verifying may "
        "be slow or fail.",
        f"Add today's gaze with {adding_command(name)}{fresh}.",
    )


def ageing_notices(user: str | None) -> Iterator[str]:
    """A line for this user's enrolment if it has aged, or with no user, for everyone's."""
    with suppress(GazewardError, OSError):  # a store that cannot be read is for `doctor` to report
        store = Store(Home.locate())
        for name in [user] if user else store.names():
            with suppress(GazewardError, OSError):
                if aged := ageing(store.describe(name), datetime.now(UTC)):
                    yield " ".join(aged)
