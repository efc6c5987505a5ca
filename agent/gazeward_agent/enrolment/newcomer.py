"""Noticing, early in a colleague's sitting, that they are known at the site already."""

from gazeward_agent.enrolment.colleagues import SAT_ALREADY, enrolled_already
from gazeward_agent.recogniser import Recogniser
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import State
from gazeward_protocol.samples import SampleBlock


class NewcomerCheck:
    """Whoever a shared seat would verify is no newcomer. `SiteDraft` judges the rest at the end."""

    def __init__(self, recogniser: Recogniser, *, allow_enrolled: bool = False) -> None:
        scorer, store = recogniser.scorer.at_site({}), recogniser.store
        enrolled = {} if allow_enrolled else recogniser.profiles()
        colleagues = {
            str(number): scorer.profile([each])
            for number, each in enumerate([*store.site(), *store.gathered()])
        }
        # Apart, or a colleague who has since enrolled would be ambiguous, and go unnoticed.
        self._enrolled = Verifier(scorer, Expected(enrolled))
        self._colleagues = Verifier(scorer, Expected(colleagues))

    def push(self, block: SampleBlock) -> None:
        """Raises GazewardError as soon as it is sure."""
        if name := _verified(self._enrolled, block):
            raise enrolled_already(name)
        if _verified(self._colleagues, block):
            raise GazewardError(SAT_ALREADY)


def _verified(verifier: Verifier, block: SampleBlock) -> str | None:
    return next((each.user for each in verifier.push(block) if each.state is State.VERIFIED), None)
