"""Colleagues' gaze for site adaptation, given as files or gathered one by one."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from gazeward_agent.enrolment.drafts import accepted_s
from gazeward_agent.enrolment.site import check_site, distinct, shortfall
from gazeward_agent.recogniser import Recogniser
from gazeward_agent.scoring.identification import resembled
from gazeward_agent.store import Store
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)

MAX_COLLEAGUE_S = 120.0
SAT_ALREADY = "This colleague seems to have sat already: ask another."
_HINT = "Enrolled people count already; to keep this gaze all the same, pass --allow-enrolled."


@dataclass(frozen=True)
class SiteDraft:
    """Gaze that has passed every check, and is not yet saved."""

    colleagues: list[SampleBlock]
    newcomer: SampleBlock | None = None  # who was recorded live, and is among them
    too_few: str | None = None

    @classmethod
    def of_all(
        cls, recogniser: Recogniser, labelled: Mapping[str, SampleBlock], *, allow_enrolled: bool
    ) -> "SiteDraft":
        """These colleagues, in place of the present ones."""
        scorer, enrolled = recogniser.scorer, {} if allow_enrolled else recogniser.profiles()
        kept = {label: scorer.take(each) for label, each in labelled.items()}
        for label in labelled:
            # They are known at the site already, and a second recording of them adds nobody.
            for who in resembled(scorer, [kept[label]], enrolled)[:1]:
                log.warning("Leaving out %s: it matches %s, who is enrolled. %s", label, who, _HINT)
                del kept[label]
        colleagues = check_site(scorer, kept)
        for label in (label for label, each in kept.items() if each not in colleagues):
            log.warning("Leaving out %s: it looks like the same person as an earlier file.", label)
        return cls([each.samples for each in colleagues])

    @classmethod
    def of_one(
        cls, recogniser: Recogniser, newcomer: SampleBlock, *, allow_enrolled: bool = False
    ) -> "SiteDraft":
        """One more colleague, who must be somebody new."""
        scorer, store = recogniser.scorer, recogniser.store
        accepted_s([take := scorer.take(newcomer)])
        for name in resembled(scorer, [take], {} if allow_enrolled else recogniser.profiles()):
            raise enrolled_already(name)
        takes = [*map(scorer.take, [*store.site(), *store.gathered()]), take]
        if take not in (people := distinct(scorer, takes)):
            raise GazewardError(SAT_ALREADY)
        too_few = shortfall(len(takes), len(people))
        return cls([each.samples for each in (takes if too_few else people)], newcomer, too_few)

    def discards(self, store: Store) -> bool:
        """Whether saving would erase gaze that is kept nowhere else."""
        return not self.too_few and store.would_discard(self.colleagues)

    def save(self, store: Store, *, discard: bool = False) -> str:
        """Returns what to tell the user."""
        count = len(self.colleagues)
        if self.newcomer is not None:
            store.gather(self.newcomer)
        if self.too_few:
            return f"Kept colleague {count}, who counts from now on. {self.too_few}"
        store.calibrate(self.colleagues, gathered=self.newcomer is not None, discard=discard)
        return f"Calibrated on {count} colleagues. `gazeward calibrate --undo` takes it back."


def enrolled_already(name: str) -> GazewardError:
    return GazewardError(f"This gaze matches {name}, who is enrolled. {_HINT}")
