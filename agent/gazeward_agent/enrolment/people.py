"""Reads the enrolled and the colleagues from a store, in the form that a scorer needs."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gazeward_agent.decision.tries import Tries
from gazeward_agent.liveness.guard import Enrolled
from gazeward_agent.matchers.extraction import traces_of
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.store import DamagedEnrolmentError, Enrolment, NotEnrolledError, Store
from gazeward_agent.verifier import Expected
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

MAX_ANYONE = 100  # the guard holds and searches every one's gaze

log = logging.getLogger(__name__)


def profile_in(store: Store, scorer: Scorer, name: str, *, original: bool = False) -> Profile:
    """A person's profile, cached. With `original`, without the gaze that the agent has added."""

    def derive(enrolment: Enrolment) -> bytes:
        return scorer.profile(enrolment.original if original else enrolment.recordings).to_bytes()

    return Profile.from_bytes(store.derived(name, f"{scorer.fingerprint} {original}", derive))


def profiles_in(store: Store, scorer: Scorer, told: set[str]) -> Iterator[tuple[str, Profile]]:
    """The profile of each readable enrolment. A fault is logged once, and noted in `told`."""
    for name in store.names():
        try:
            yield name, profile_in(store, scorer, name)
        except (DamagedEnrolmentError, NotEnrolledError) as error:
            if str(error) not in told:
                told.add(str(error))
                log.warning("Leaving out %s. %s", name, error)


def colleagues_in(store: Store, scorer: Scorer) -> list[Profile]:
    def derive(recordings: Sequence[SampleBlock]) -> list[bytes]:
        return [scorer.profile([each]).to_bytes() for each in recordings]

    return list(map(Profile.from_bytes, store.derived_of_site(scorer.fingerprint, derive)))


def at_site(store: Store, scorer: Scorer, told: set[str] | None = None) -> Scorer:
    """The scorer with everyone who is known here as its cohort: enrolled and colleagues."""
    enrolled = profiles_in(store, scorer, set() if told is None else told)
    return scorer.at_site(dict(enrolled), colleagues_in(store, scorer))


@dataclass(frozen=True)
class Roster:
    """The people whom a seat may verify."""

    profiles: dict[str, Profile]
    enrolled: Enrolled  # the gaze behind them all
    learners: frozenset[str]  # those who agreed to have their enrolments kept fresh
    left_out: list[DamagedEnrolmentError] = field(default_factory=list)

    def expected(self, tries: Tries) -> Expected:
        return Expected(self.profiles, tries, self.learners, enrolled=self.enrolled)


def one_user(store: Store, scorer: Scorer, name: str) -> Roster:
    enrolment = store.load(name)
    enrolled = Enrolled(traces_of(enrolment.recordings))
    learners = frozenset([name] if enrolment.consented else [])
    return Roster({name: profile_in(store, scorer, name)}, enrolled, learners)


def everyone(store: Store, scorer: Scorer) -> Roster:
    """The roster of all readable enrolments. It holds one person's samples at a time."""
    people, left_out = [], []
    for name in names_for_anyone(store):
        try:
            people.append(one_user(store, scorer, name))
        except DamagedEnrolmentError as error:
            left_out.append(error)
        except NotEnrolledError:  # removed meanwhile
            continue
    profiles = {name: profile for each in people for name, profile in each.profiles.items()}
    learners = frozenset(name for each in people for name in each.learners)
    return Roster(profiles, Enrolled.joined([each.enrolled for each in people]), learners, left_out)


def names_for_anyone(store: Store) -> list[str]:
    if len(names := store.names()) > MAX_ANYONE:
        raise GazewardError(
            f"{len(names)} people are enrolled, and a seat can tell {MAX_ANYONE} apart at most: "
            "name one, or remove some with `gazeward users remove`."
        )
    return names
