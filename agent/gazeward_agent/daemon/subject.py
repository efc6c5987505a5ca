"""Whom the agent expects, and a verifier that follows their enrolment as it changes."""

import ctypes
from contextlib import suppress
from dataclasses import replace

from gazeward_agent.core.verifier import Expected, Verifier
from gazeward_agent.daemon.compiling import load_kernels
from gazeward_agent.daemon.histories import Histories
from gazeward_agent.daemon.ledger import Ledger
from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.store import NotEnrolledError, Store, checked_name
from gazeward_agent.store.people import at_site
from gazeward_agent.verdict import Verdict
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Reason, Source, State
from gazeward_protocol.samples import SampleBlock, StreamInfo
from gazeward_protocol.tally import Tally


class Subject:
    def __init__(
        self,
        store: Store,
        ledger: Ledger,
        histories: Histories,
        settings: CoreSettings,
        faults: Tally,
        *,
        allow_replay: bool,
    ) -> None:
        self.user: str | None = None
        self._store = store
        self._ledger = ledger
        self._histories = histories
        self._faults = faults
        self._allow_replay = allow_replay
        self._scorer = Scorer(load_model(settings.model), settings)
        load_kernels(self._scorer)  # before the site's recordings can set the compiler going
        self._site_stamp: str | None = None  # read with the enrolment, and fails as that does
        self._stream: StreamInfo | None = None
        self._stamp: str | None = None
        self._obstacle: Reason | None = Reason.NO_USER
        # It describes the signal, and can verify nobody.
        self._onlooker = Verifier(self._scorer)
        self._verifier = self._onlooker

    @property
    def obstacle(self) -> Reason | None:
        """Why no gaze of this stream can be verified, if so."""
        live = self._stream is None or self._stream.source is Source.LIVE
        return self._obstacle or (None if live or self._allow_replay else Reason.NOT_LIVE)

    def require_enrolled(self, user: str) -> None:
        self._store.describe(user)

    def name(self, user: str | None) -> None:
        """Whom to verify from the next `start_over` on. Until then, nobody."""
        self.user = None if user is None else checked_name(user)
        self._verifier = self._onlooker
        self._obstacle = Reason.NO_USER if user is None else None

    def is_outdated(self) -> bool:
        """Whether the enrolment, or who is known at the site, changed since it was read."""
        return self._store.stamp(self.user) != self._stamp

    def start_over(self) -> None:
        """Drop all evidence, and read the enrolment again."""
        self._verifier = self._onlooker = Verifier(self._scorer)
        self._stamp = self._store.stamp(self.user)
        try:
            self._obstacle = Reason.NO_USER
            if self.user is not None:
                self._verifier = self._verifier_of(self.user)
                self._obstacle = None
        except NotEnrolledError as error:
            self._obstacle = Reason.NOT_ENROLLED
            self._faults.add("missing enrolments", error)
        except GazewardError as error:
            self._obstacle = Reason.BAD_ENROLMENT
            self._faults.add("unusable enrolments", error)
        except OSError as error:
            self._obstacle, self._stamp = Reason.BAD_ENROLMENT, None  # outdated, so read again
            self._faults.add("failed reads", f"{error}; trying again")
        _give_back_memory()

    def rest(self, seconds: float) -> None:
        """Nobody tried for this long."""
        self._ledger.rest(seconds)

    def push(self, block: SampleBlock, unseen_s: float) -> list[Verdict]:
        before, self._stream = self.obstacle, block.stream
        if self.obstacle is not before:
            self.start_over()  # or a verifier could resume a stream whose end it never saw
        obstacle = self.obstacle
        verifier = self._onlooker if obstacle else self._verifier
        if unseen_s:
            verifier.interrupt(unseen_s)
        return [
            replace(verdict, reason=obstacle)
            if obstacle and verdict.state is State.UNSURE
            else verdict
            for verdict in verifier.push(block)
        ]

    def _verifier_of(self, user: str) -> Verifier:
        if (site_stamp := self._store.stamp(None)) != self._site_stamp:
            self._scorer = at_site(self._store, self._scorer)
            self._site_stamp = site_stamp
        enrolment = self._store.load(user)
        expected = Expected.of(
            {user: self._store.profile(user, self._scorer)},
            enrolment.recordings,
            self._ledger.tries(user, enrolment.created.isoformat()),
            None if self._allow_replay else self._histories.of(user),  # a test may repeat a file
        )
        return Verifier(self._scorer, expected)


def _give_back_memory() -> None:
    """glibc would keep the 100 MB and more that it takes to read a long enrolment."""
    with suppress(AttributeError, TypeError):  # no glibc
        ctypes.CDLL(None).malloc_trim(0)
