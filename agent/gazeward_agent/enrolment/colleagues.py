"""Colleagues' gaze for site adaptation, given as files or gathered one by one."""

import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from gazeward_agent.enrolment.quality import assess, matches
from gazeward_agent.enrolment.site import check_site
from gazeward_agent.recogniser import Recogniser
from gazeward_agent.scoring.identification import margins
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
        kept = dict(labelled)
        for label, name in [] if allow_enrolled else _enrolled_among(recogniser, labelled):
            log.warning("Leaving out %s: it matches %s, who is enrolled. %s", label, name, _HINT)
            del kept[label]
        for label, recording in kept.items():
            if (found := assess(recogniser.scorer, [recording])).problem:
                raise GazewardError(f"{label}: {found.problem} {found.advice}")
        colleagues = check_site(recogniser.scorer, list(kept.values()))
        for label in (label for label, each in kept.items() if each not in colleagues):
            log.warning("Leaving out %s: it looks like the same person as an earlier file.", label)
        return cls(colleagues)

    @classmethod
    def of_one(
        cls, recogniser: Recogniser, newcomer: SampleBlock, *, allow_enrolled: bool = False
    ) -> "SiteDraft":
        """One more colleague, who must be somebody new."""
        scorer, store = recogniser.scorer, recogniser.store
        for _, name in [] if allow_enrolled else _enrolled_among(recogniser, {"": newcomer}):
            raise enrolled_already(name)
        others = [*store.site(), *store.gathered()]
        if any(matches(scorer, scorer.profile([other]), newcomer) for other in others):
            raise GazewardError(SAT_ALREADY)
        try:
            return cls(check_site(scorer, [*others, newcomer]), newcomer)
        except GazewardError as error:
            return cls([*others, newcomer], newcomer, str(error))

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


def _enrolled_among(
    recogniser: Recogniser, labelled: Mapping[str, SampleBlock]
) -> Iterator[tuple[str, str]]:
    """They are known at the site already, and a second recording of them adds nobody."""
    scorer, profiles = recogniser.scorer, recogniser.profiles()
    for label, recording in labelled.items():
        above = margins(scorer, scorer.extract(recording), list(profiles.values()))[1]
        # As in identifying, the threshold rises with the number of chances of a false match.
        if profiles and (above >= math.log(len(profiles))).any():
            yield label, list(profiles)[int(np.nanargmax(above))]
