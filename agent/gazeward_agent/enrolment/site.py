"""Whether recordings are good enough, and of enough people, to calibrate a site."""

from collections.abc import Mapping, Sequence

from gazeward_agent.enrolment.quality import assess
from gazeward_agent.matchers.extraction import Take
from gazeward_agent.scoring.identification import margins
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.scoring.site import MIN_PEOPLE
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
    profiles = [scorer.profile([each]) for each in takes[:-1]]
    return [
        take
        for index, take in enumerate(takes)
        if not (margins(scorer, take, profiles[:index])[1] >= 0).any()
    ]
