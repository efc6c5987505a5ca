"""Noticing, early in a colleague's sitting, that they have sat already."""

from gazeward_agent.enrolment.colleagues import SAT_ALREADY
from gazeward_agent.enrolment.people import colleagues_in
from gazeward_agent.recogniser import Recogniser
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import State
from gazeward_protocol.samples import SampleBlock


class NewcomerCheck:
    """Whoever a seat of the colleagues would verify is no newcomer. `SiteDraft` judges the rest."""

    def __init__(self, recogniser: Recogniser) -> None:
        scorer = recogniser.scorer
        scorer = scorer.at_site({}, colleagues_in(recogniser.store, scorer))
        self._verifier = Verifier(scorer, Expected(scorer.cohort.people))

    def push(self, block: SampleBlock) -> None:
        """Raises GazewardError as soon as it is sure."""
        if any(each.state is State.VERIFIED for each in self._verifier.push(block)):
            raise GazewardError(SAT_ALREADY)
