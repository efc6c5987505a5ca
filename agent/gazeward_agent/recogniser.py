"""Enrol, verify and identify: the one object that a program needs."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from gazeward_agent.decision.tries import Tries
from gazeward_agent.enrolment import drafts, identity
from gazeward_agent.enrolment.drafts import DoubtError, Mode, Request, Unsaved
from gazeward_agent.enrolment.identity import Doubt, namesakes
from gazeward_agent.enrolment.people import at_site, everyone, one_user, profiles_in
from gazeward_agent.lock.policy import LockPolicy
from gazeward_agent.matchers.extraction import best_tables
from gazeward_agent.model import load_model
from gazeward_agent.recordings.stretches import FileClock
from gazeward_agent.recordings.verifying import Conclusion, Ranking, RecordingVerifier, rank
from gazeward_agent.scoring.flaws import rate_flaw
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.signal.tables import STEPS
from gazeward_agent.store import Enrolment, Store, checked_name
from gazeward_agent.store.archive import PERSON
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home
from gazeward_protocol.samples import SampleBlock, concatenate

log = logging.getLogger(__name__)

Recording: TypeAlias = SampleBlock | Path | str
Reader: TypeAlias = Callable[[Path], Iterable[SampleBlock]]

# More adds little to a template, and all of it would be kept as biometric data.
MAX_FILE_S = 600.0


class CoreRecogniser:
    """Works with the people enrolled in one home, by default the user's. `read` opens files."""

    def __init__(
        self,
        settings: CoreSettings | None = None,
        home: Path | str | None = None,
        read: Reader | None = None,
    ) -> None:
        settings = settings or CoreSettings()
        self.store = Store(Home.locate() if home is None else Home.at(Path(home).absolute()))
        self._read = read
        self._scorer = Scorer(load_model(settings.model), settings)
        self._stamp: str | None = None
        self._told: set[str] = set()  # faults of enrolments, already warned of

    @property
    def scorer(self) -> Scorer:
        """The scorer, with everybody who is now known at the site as its cohort."""
        if (stamp := self.store.stamp(None)) != self._stamp:
            self._scorer, self._stamp = at_site(self.store, self._scorer, self._told), stamp
        return self._scorer

    def profiles(self) -> dict[str, Profile]:
        return dict(profiles_in(self.store, self._scorer, self._told))

    def enrol(
        self,
        name: str,
        *recordings: Recording,
        mode: Mode = "new",
        one_person: bool = False,
        allow_duplicate: bool = False,
    ) -> str:
        """Enrol as `gazeward enroll` does. Where that would ask, this raises DoubtError."""
        request = Request.checked(self.store, name, mode)
        draft = self.draft(request, self.openings(recordings))
        settled = {"one_person": one_person, "allow_duplicate": allow_duplicate}
        if doubts := [each for each in (*request.doubts, *draft.doubts) if not settled[each.flag]]:
            raise DoubtError(doubts)
        return " ".join(draft.save())

    def verify(self, name: str | None, recording: Recording) -> Conclusion:
        """Whether the whole recording is this person's. With no name, any enrolled one will do."""
        verifier = self.verifiers(name)()
        for block in self.blocks(recording):
            verifier.push(block)
        return verifier.conclude()

    def identify(self, recording: Recording) -> Ranking:
        clock = FileClock()
        gaze = self._scorer.encoded(map(clock.follow, self.blocks(recording)))
        if flaw := rate_flaw(gaze.rate_hz, best_tables(gaze)[STEPS]):
            raise GazewardError(str(flaw))
        if not (profiles := self.profiles()):
            raise GazewardError(
                "There is nobody to compare with: run `gazeward enroll NAME` first."
            )
        ranking = rank(self.scorer, gaze, profiles)
        if odd := ranking.second_person:
            return replace(ranking, second_person=odd._replace(where=clock.in_file(odd.where)))
        return ranking

    def draft(
        self, request: Request, labelled: Mapping[str, SampleBlock], *, one_sitting: bool = False
    ) -> Unsaved:
        """The first half of `enrol`, for a caller who asks a person about each doubt."""
        store, people = self.store, self.profiles()
        return drafts.draft(store, self.scorer, request, labelled, people, one_sitting=one_sitting)

    def doubts_on_import(self, name: str, enrolment: Enrolment) -> list[Doubt]:
        doubts = namesakes(self.store, name)
        gaze = list(map(self._scorer.encoded, enrolment.recordings))
        return doubts + identity.duplicates(self.scorer, name, gaze, self.profiles())

    def verifiers(
        self, name: str | None, lock: LockPolicy | None = None
    ) -> Callable[[], RecordingVerifier]:
        """Reads the enrolments once, and makes a fresh verifier for each recording."""
        scorer = self.scorer
        if name is not None:
            people = one_user(self.store, scorer, checked_name(name))
        elif not (people := everyone(self.store, scorer)).profiles:
            raise GazewardError("Nobody has a usable enrolment: run `gazeward enroll NAME`.")
        for error in people.left_out:
            if str(error) not in self._told:
                log.warning("Not among those who can be verified: %s", error)
        return lambda: RecordingVerifier(scorer, people.expected(Tries()), lock)

    def blocks(self, recording: Recording) -> Iterable[SampleBlock]:
        if isinstance(recording, SampleBlock):
            return [recording]
        if self._read is None:
            raise GazewardError("To give files, take the Recogniser from `gazeward_trainer.api`.")
        return self._read(Path(recording))

    def openings(self, recordings: Sequence[Recording]) -> dict[str, SampleBlock]:
        """The first minutes of each recording, under a name for it in messages."""
        if (count := len(recordings)) > PERSON.recordings:
            raise GazewardError(f"That is {count} recordings: give at most {PERSON.recordings}.")
        found = {}
        for place, each in enumerate(recordings, 1):
            label = f"recording {place}" if isinstance(each, SampleBlock) else str(each)
            found[label] = gaze = opening(self.blocks(each), MAX_FILE_S)
            if len(gaze) == round(MAX_FILE_S * gaze.stream.rate_hz):
                log.info("Using the first %.0f minutes of %s.", MAX_FILE_S / 60, label)
        return found


def opening(blocks: Iterable[SampleBlock], limit_s: float) -> SampleBlock:
    """The first `limit_s` of the samples. The rest is never read."""
    kept, samples = [], 0
    for block in blocks:
        kept.append(block)
        samples += len(block)
        if samples > (limit := round(limit_s * block.stream.rate_hz)):
            return concatenate(kept)[:limit]
    return concatenate(kept)
