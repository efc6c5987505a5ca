"""Whether recordings are good enough, and of enough people, to calibrate a site."""

from collections.abc import Mapping, Sequence

from gazeward_agent.enrolment.quality import assess
from gazeward_agent.matchers.extraction import Take
from gazeward_agent.scoring.cohort import MIN_PEOPLE
from gazeward_agent.scoring.identification import resembled
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_protocol.errors import GazewardError


def check_site(scorer: Scorer, labelled: Mapping[str, Take]) -> list[Take]:
    """One recording of each person, to calibrate on. Refuses too few, or a poor one."""
    for label, take in labelled.items():
        if flaw := assess([take]).flaw:
            raise GazewardError(f"{label}: {flaw}")
    people = distinct(scorer, list(labelled.values()))
    if too_few := shortfall(len(labelled), len(people)):
        raise GazewardError(too_few)
    return people


def shortfall(recordings: int, people: int) -> str | None:
    if people >= MIN_PEOPLE:
        return None
    alike = f", which look like only {people} different people" * (people < recordings)
    return (
        f"Calibration takes one recording each of {MIN_PEOPLE} other people or more, and there "
        f"are {recordings}{alike}."
    )


def distinct(scorer: Scorer, takes: Sequence[Take]) -> list[Take]:
    """Those that match none before them. A person who counted twice would pass for a look-alike."""
    alone = scorer.at_site({})
    profiles: dict[str, Profile] = {}
    found: list[Take] = []
    for take in takes:
        if not resembled(alone, [take], profiles):
            profiles[str(len(found))] = scorer.profile([take])
            found.append(take)
    return found
