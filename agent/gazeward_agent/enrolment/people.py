"""The people in a store, as a scorer sees them."""

import logging
from collections.abc import Iterator, Sequence

from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.store.archive import DamagedEnrolmentError, Enrolment
from gazeward_agent.store.store import NotEnrolledError, Store
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)


def profile_in(store: Store, scorer: Scorer, name: str, *, original: bool = False) -> Profile:
    """The scorer's view of an enrolment, or of its original alone."""

    def derive(enrolment: Enrolment) -> bytes:
        return scorer.profile(enrolment.original if original else enrolment.recordings).to_bytes()

    return Profile.from_bytes(store.derived(name, f"{scorer.fingerprint} {original}", derive))


def profiles_in(store: Store, scorer: Scorer, told: set[str]) -> Iterator[tuple[str, Profile]]:
    """Everyone whose enrolment can be read. `told` gathers the faults, so each is logged once."""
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
    """With everyone who is known here as its cohort: the enrolled, and the colleagues."""
    enrolled = profiles_in(store, scorer, set() if told is None else told)
    return scorer.at_site(dict(enrolled), colleagues_in(store, scorer))
