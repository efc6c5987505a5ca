"""Adds verified gaze to enrolments that are kept fresh, once nobody is at the tracker."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from gazeward_agent.enrolment.people import profile_in
from gazeward_agent.enrolment.refresh import Collector, FreshGaze, refreshed
from gazeward_agent.logbook.audit import AuditLog
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.store import Store
from gazeward_agent.verdict import NOBODY_THERE, Verdict
from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.home import BusyError
from gazeward_protocol.samples import SampleBlock
from gazeward_protocol.transport import clock

# A changed enrolment drops all evidence, so it waits until the sitting is over.
QUIET_S = 30.0
MAX_WAITING = 12  # at 1 to 4 MB each


class _Verifiable(NamedTuple):
    scorer: Scorer
    profiles: Mapping[str, Profile]
    consents: Mapping[str, datetime]


class _Waiting(NamedTuple):
    excerpt: FreshGaze
    seen: datetime
    verifiable: _Verifiable  # as it was then


class Refresher:
    """Holds gaze that was verified, and adds it to the enrolment when the seat is empty."""

    def __init__(self, store: Store, audit: AuditLog, faults: Tally) -> None:
        self._store, self._audit, self._faults = store, audit, faults
        self._verifiable: _Verifiable | None = None  # while nobody who is expected has consented
        self._collector = Collector(())
        self._waiting: list[_Waiting] = []
        self._occupied_s = -math.inf

    def follow(self, scorer: Scorer, profiles: Mapping[str, Profile]) -> None:
        """Collect gaze for these people from now on. Any enrolment may have changed."""
        self._hold(self._collector.finish())
        self._waiting = [
            each
            for each in self._waiting
            if self._consent(each.excerpt.user) == each.verifiable.consents[each.excerpt.user]
        ]
        consents = {user: when for user in profiles if (when := self._consent(user))}
        self._verifiable = _Verifiable(scorer, profiles, consents) if consents else None
        self._collector = Collector(consents)

    def push(self, block: SampleBlock, verdicts: Sequence[Verdict]) -> None:
        if any(each.state not in NOBODY_THERE for each in verdicts):
            self._occupied_s = clock.steady_s()
        if self._verifiable:
            self._hold(self._collector.push(block, verdicts))

    def add_if_quiet(self, now_s: float) -> None:
        """Add one excerpt if nobody is there. More at once would keep the agent from answering."""
        if now_s - self._occupied_s >= QUIET_S:
            self._hold(self._collector.finish())
            if self._waiting:
                self._try(self._waiting.pop(0))

    def add_all(self) -> None:
        """Add all that is waiting, since the agent is stopping."""
        self._hold(self._collector.finish())
        waiting, self._waiting = self._waiting, []
        for each in waiting:
            self._try(each)

    def _hold(self, excerpts: Sequence[FreshGaze]) -> None:
        if self._verifiable and excerpts:
            now = datetime.now(UTC).astimezone()  # a day is the person's own
            self._waiting += [_Waiting(each, now, self._verifiable) for each in excerpts]
        while len(self._waiting) > MAX_WAITING:
            # From the middle of whoever has most, since the ends are likelier to differ in task.
            users = [each.excerpt.user for each in self._waiting]
            most = max(users, key=users.count)
            places = [place for place, user in enumerate(users) if user == most]
            del self._waiting[places[len(places) // 2]]

    def _consent(self, user: str) -> datetime | None:
        with suppress(GazewardError, OSError):  # reported when the enrolment itself is read
            return self._store.describe(user).consented
        return None

    def _try(self, waiting: _Waiting) -> None:
        try:
            self._add(waiting)
        except BusyError:
            self._waiting.append(waiting)
        except Exception as error:  # whatever went wrong, verifying goes on
            self._faults.add("failed refreshes", repr(error))

    def _add(self, waiting: _Waiting) -> None:
        user, (scorer, profiles, consents) = waiting.excerpt.user, waiting.verifiable
        if self._consent(user) != consents[user]:
            return
        before = self._store.load(user)
        people = {**profiles, user: profile_in(self._store, scorer, user, original=True)}
        after = refreshed(scorer, before, people, waiting.excerpt, waiting.seen)
        if after is not before and self._store.refresh(user, after.later, consents[user]):
            self._audit.note("refresh", user=user, password=waiting.excerpt.has_password)
