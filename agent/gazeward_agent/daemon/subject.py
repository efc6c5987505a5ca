"""Whom the agent expects, and a verifier that follows their enrolments as they change."""

import ctypes
from collections.abc import Mapping
from contextlib import suppress

from gazeward_agent.daemon.compiling import load_kernels
from gazeward_agent.daemon.history import SavedHistory
from gazeward_agent.daemon.ledger import Ledger
from gazeward_agent.enrolment import roster
from gazeward_agent.enrolment.people import at_site
from gazeward_agent.model import load_model
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.store import NotEnrolledError, Store, checked_name
from gazeward_agent.verdict import Verdict
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.choice import NOBODY, Choice
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Reason
from gazeward_protocol.samples import SampleBlock, StreamInfo
from gazeward_protocol.tally import Tally


class Subject:
    def __init__(
        self,
        store: Store,
        ledger: Ledger,
        history: SavedHistory,
        settings: CoreSettings,
        faults: Tally,
        *,
        allow_replay: bool,
    ) -> None:
        self.choice = NOBODY
        self._store = store
        self._ledger = ledger
        self._history = history
        self._faults = faults
        self._allow_replay = allow_replay
        self._scorer = Scorer(load_model(settings.model), settings)
        load_kernels(self._scorer)  # before the site's recordings can set the compiler going
        self._site_stamps: list[str] = []  # read with the enrolments, and fails as they do
        self._stream: StreamInfo | None = None
        self._stamps: dict[str | None, str] | None = None  # of the site, and of each one expected
        self._expected = Expected(barred=Reason.NO_USER)
        # It sees every block, whoever is expected: so a sitting lasts, and no stream ends unseen.
        self._verifier = Verifier(self._scorer, self._expected)

    @property
    def barred(self) -> Reason | None:
        """Why no gaze of this stream can be verified, if so."""
        return self._expected.barred_on(self._stream)

    @property
    def profiles(self) -> Mapping[str, Profile]:
        return self._expected.profiles

    @property
    def scorer(self) -> Scorer:
        return self._scorer

    def checked(self, choice: Choice, *, must_be_enrolled: bool) -> Choice:
        """With the name in its one spelling. Anyone may be chosen before the first enrolment."""
        if must_be_enrolled and choice.anyone:
            roster.names_for_anyone(self._store)
        if choice.user is None:
            return choice
        if must_be_enrolled:
            self._store.describe(choice.user)
        return Choice(checked_name(choice.user))

    def choose(self, choice: Choice) -> None:
        """Whom to verify from the next `start_over` on. Until then, nobody."""
        self.choice = choice
        self._expect(Expected(barred=Reason.NO_USER if choice == NOBODY else Reason.GATHERING))

    def is_outdated(self) -> bool:
        """Whether an enrolment, or who is known at the site, changed since it was read."""
        return self._stamps is None or any(
            self._store.stamp(name) != stamp for name, stamp in self._stamps.items()
        )

    def start_over(self) -> None:
        """Drop all evidence of identity, and read the enrolments again. The sitting goes on."""
        self._expect(Expected(barred=Reason.BAD_ENROLMENT))  # unless reading shows otherwise
        try:
            self._expect(self._read())
        except NotEnrolledError as error:
            self._expect(Expected(barred=Reason.NOT_ENROLLED))
            self._faults.add("missing enrolments", error)
        except GazewardError as error:
            self._faults.add("unusable enrolments", error)
        except OSError as error:
            self._stamps = None  # outdated, so read again
            self._faults.add("failed reads", f"{error}; trying again")
        _give_back_memory()

    def recover(self) -> None:
        """After `push` has failed, nothing that the verifier held is trusted, nor the sitting."""
        self._verifier = Verifier(self._scorer, self._expected)

    def forgive(self) -> None:
        self._ledger.forgive(self.choice.user)

    def rest(self, seconds: float) -> None:
        """Nobody tried for this long."""
        self._ledger.rest(seconds)

    def push(self, block: SampleBlock, unseen_s: float) -> list[Verdict]:
        self._stream = block.stream
        if unseen_s:
            self._verifier.interrupt(unseen_s)
        return self._verifier.push(block)

    def _expect(self, expected: Expected) -> None:
        self._expected = expected
        self._verifier.expect(self._scorer, expected)

    def _read(self) -> Expected:
        """Stamps come before what they stand for, so that no change in between goes unnoticed."""
        store, user = self._store, self.choice.user
        self._stamps = {name: store.stamp(name) for name in (None, user)}
        if self.choice == NOBODY:
            return Expected(barred=Reason.NO_USER)
        everyones = {name: store.stamp(name) for name in store.names()}
        if self.choice.anyone:
            self._stamps.update(everyones.items())
        if (site_stamps := [self._stamps[None], *everyones.values()]) != self._site_stamps:
            self._scorer = at_site(store, self._scorer)
            self._site_stamps = site_stamps
        if user is None:
            people, tries = roster.everyone(store, self._scorer), self._ledger.of_seat()
        else:
            people = roster.one_user(store, self._scorer, user)
            tries = self._ledger.of_user(user, store.describe(user).created.isoformat())
        for error in people.left_out:
            self._faults.add("unusable enrolments", error)
        if not people.profiles:
            return Expected(barred=Reason.BAD_ENROLMENT if people.left_out else Reason.NOT_ENROLLED)
        history = None if self._allow_replay else self._history.open()  # a test may repeat a file
        return Expected(
            people.profiles, people.enrolled, tries, history, live_only=not self._allow_replay
        )


def _give_back_memory() -> None:
    """glibc would keep the 100 MB and more that it takes to read a long enrolment."""
    with suppress(AttributeError, TypeError):  # no glibc
        ctypes.CDLL(None).malloc_trim(0)
