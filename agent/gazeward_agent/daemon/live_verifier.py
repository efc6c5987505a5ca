"""Whom the agent expects, and a verifier that follows their enrolments as they change."""

import ctypes
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from gazeward_agent.daemon.history import SavedHistory
from gazeward_agent.daemon.participants import Participants
from gazeward_agent.daemon.tries import SavedTries
from gazeward_agent.decision.tries import Tries
from gazeward_agent.enrolment.people import at_site, everyone, names_for_anyone, one_user
from gazeward_agent.model import load_model
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.store import NotEnrolledError, Store, checked_name
from gazeward_agent.verdict import Verdict
from gazeward_agent.verifier import Expected, Verifier
from gazeward_agent.warming import warm_up
from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.events import NOBODY, Choice, Reason, Source
from gazeward_protocol.samples import SampleBlock, StreamInfo


class LiveVerifier:
    """Verifies the live stream against whoever is chosen, and follows any participants."""

    def __init__(
        self,
        store: Store,
        saved_tries: SavedTries,
        history: SavedHistory,
        settings: CoreSettings,
        faults: Tally,
        *,
        allow_replay: bool,
    ) -> None:
        self.choice = NOBODY
        self._store = store
        self._saved_tries = saved_tries
        self._history = history
        self._faults = faults
        self._allow_replay = allow_replay
        self._scorer = Scorer(load_model(settings.model), settings)
        warm_up(self._scorer)
        self._site_stamp = ""  # read with the enrolments, and fails as they do
        self._stream: StreamInfo | None = None
        self._names: list[str] = []  # of those who are expected
        self._stamp: str | None = None  # of their enrolments and the site
        self._expected = Expected(barred=Reason.NO_USER)
        # It gets every block even if nobody is expected, so that it can follow the sitting.
        self._verifier = Verifier(self._scorer, self._expected)
        self.participants = Participants(self._scorer_with_cohort, faults)

    @property
    def barred(self) -> Reason | None:
        """Why no gaze of this stream can be verified, if so."""
        return self._expected.barred_on(self._stream)

    @property
    def is_alarmed(self) -> bool:
        return self._verifier.alarm is not None

    @property
    def profiles(self) -> Mapping[str, Profile]:
        return self._expected.profiles

    @property
    def scorer(self) -> Scorer:
        return self._scorer

    def checked(self, choice: Choice, *, must_be_enrolled: bool) -> Choice:
        """The choice with its name normalised. Raises if it must be enrolled, and is not."""
        if must_be_enrolled and choice.anyone:
            names_for_anyone(self._store)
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
        return self._stamp != self._store.stamp(*self._names)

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
            self._stamp = None  # outdated, so read again
            self._faults.add("failed reads", f"{error}; trying again")
        _give_back_memory()

    def recover(self) -> None:
        """Start a new verifier after `push` has failed, since the old one's state is in doubt."""
        self._verifier = Verifier(self._scorer, self._expected)

    def stamp(self, user: str) -> str:
        return self._store.stamp(user)

    def alone(self, user: str) -> Expected:
        """What a check of this person needs. Only the seat's guard knows earlier streams."""
        self._follow_site()
        people = one_user(self._store, self._scorer, user)
        _give_back_memory()
        if self._expected.history is None and not self._allow_replay:  # so no evidence is lost
            self._expect(replace(self._expected, history=self._history.open(), live_only=True))
        tries = self._expected.tries if user in self.profiles else self._tries_of(user)
        return replace(people.expected(tries), live_only=not self._allow_replay)

    def note_passed(self, tries: Tries) -> None:
        """A passed check resets the failed tries, unless the seat is counting them itself."""
        if tries is not self._expected.tries:
            tries.clear()

    def forgive(self) -> None:
        self._saved_tries.forgive(self.choice.user)

    def note_password(self) -> None:
        self._verifier.note_password()

    def rest(self, seconds: float) -> None:
        """Let failed tries wear off, since nobody has tried for this long."""
        self._saved_tries.rest(seconds)

    def push(self, block: SampleBlock, unseen_s: float, last_s: float) -> list[Verdict]:
        """`last_s` is when the block's last sample was taken, and `unseen_s` a gap before it."""
        self._stream = block.stream
        if self._allow_replay or block.stream.source is Source.LIVE:
            self.participants.take(block, last_s, unseen_s)
        if unseen_s:
            self._verifier.interrupt(unseen_s)
        return self._verifier.push(block)

    def _expect(self, expected: Expected) -> None:
        self._expected = expected
        self._verifier.expect(self._scorer, expected)

    def _follow_site(self) -> None:
        store = self._store
        if (stamp := store.stamp(*store.names())) != self._site_stamp:
            self._scorer, self._site_stamp = at_site(store, self._scorer), stamp

    def _scorer_with_cohort(self) -> Scorer:
        """An agent that expects nobody has not read the site yet. It can do without one."""
        try:
            self._follow_site()
        except (GazewardError, OSError) as error:
            self._faults.add("unusable enrolments", error)
        return self._scorer

    def _tries_of(self, user: str) -> Tries:
        return self._saved_tries.of_user(user, self._store.describe(user).created.isoformat())

    def _read(self) -> Expected:
        """Read the enrolments. Their stamps are taken first, so no change meanwhile is missed."""
        store, user = self._store, self.choice.user
        self._names = store.names() if self.choice.anyone else [user] if user else []
        self._stamp = store.stamp(*self._names)
        if self.choice == NOBODY:
            return Expected(barred=Reason.NO_USER)
        self._follow_site()
        if user is None:
            people, tries = everyone(store, self._scorer), self._saved_tries.of_seat()
        else:
            people = one_user(store, self._scorer, user)
            tries = self._tries_of(user)
        for error in people.left_out:
            self._faults.add("unusable enrolments", error)
        if not people.profiles:
            return Expected(barred=Reason.BAD_ENROLMENT if people.left_out else Reason.NOT_ENROLLED)
        history = None if self._allow_replay else self._history.open()  # a test may repeat a file
        return replace(people.expected(tries), history=history, live_only=not self._allow_replay)


def _give_back_memory() -> None:
    """Return freed memory to the system. glibc would keep the 100 MB of a long enrolment."""
    with suppress(AttributeError, TypeError):  # no glibc
        ctypes.CDLL(None).malloc_trim(0)
