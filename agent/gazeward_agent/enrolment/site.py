"""Whether recordings are good enough, and of enough people, to calibrate a site."""

from collections.abc import Sequence

from gazeward_agent.enrolment.quality import assess
from gazeward_agent.scoring.identification import margins
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.scoring.site import MIN_PEOPLE
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock


def check_site(scorer: Scorer, recordings: Sequence[SampleBlock]) -> list[SampleBlock]:
    """One recording of each person, to calibrate on. Refuses too few, or a poor one."""
    if len(recordings) < MIN_PEOPLE:
        raise GazewardError(
            f"Calibration takes one recording each of {MIN_PEOPLE} other people or more, and "
            f"there are {len(recordings)}."
        )
    for place, recording in enumerate(recordings, 1):
        if (assessment := assess(scorer, [recording])).problem:
            raise GazewardError(f"Recording {place}: {assessment.problem} {assessment.advice}")
    distinct = _distinct(scorer, recordings)
    if len(distinct) < MIN_PEOPLE:
        raise GazewardError(
            f"These {len(recordings)} recordings look like only {len(distinct)} different people: "
            f"calibration takes {MIN_PEOPLE} or more."
        )
    return distinct


def _distinct(scorer: Scorer, recordings: Sequence[SampleBlock]) -> list[SampleBlock]:
    """Those that match none before them. A person who counted twice would pass for a look-alike."""
    extracted = [scorer.extract(each) for each in recordings]
    profiles = [scorer.profile([each]) for each in extracted]
    return [
        recording
        for index, recording in enumerate(recordings)
        if not (margins(scorer, extracted[index], profiles[:index])[1] >= 0).any()
    ]
