"""The people whom a seat may verify, read from a store."""

from dataclasses import dataclass, field

from gazeward_agent.decision.tries import Tries
from gazeward_agent.enrolment.people import profile_in
from gazeward_agent.liveness import Enrolled
from gazeward_agent.matchers.extraction import traces_of
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.store.archive import DamagedEnrolmentError
from gazeward_agent.store.store import NotEnrolledError, Store
from gazeward_agent.verifier import Expected
from gazeward_protocol.errors import GazewardError

MAX_ANYONE = 100  # the guard holds and searches every one's gaze


@dataclass(frozen=True)
class Roster:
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
    """All whose enrolments are sound, if any. Only one person's samples are in memory at a time."""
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
