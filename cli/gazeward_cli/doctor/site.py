"""What the cohort has gained, and what is wrong with it, for `doctor`, `calibrate` and the page."""

import math
from collections.abc import Collection, Iterator, Sequence

from gazeward_agent.enrolment.colleagues import ScoreNeeded
from gazeward_agent.recogniser import CoreRecogniser
from gazeward_agent.scoring.cohort import COLLEAGUE, MIN_PEOPLE
from gazeward_agent.store.names import adding_command, as_argument
from gazeward_cli.doctor import Diagnosis, ok, warn

_SHOWN = 5
_ALIKE = 1.5  # points of score above what strangers usually get
_MORE_PEOPLE = (
    "Give a folder of old recordings from this tracker to `gazeward calibrate FOLDER`, or record "
    "a colleague with `gazeward calibrate --live`."
)


class CohortReport:
    """The cohort as it is now, with its demands on the people in `names`, or on all enrolled."""

    def __init__(self, recogniser: CoreRecogniser, names: Collection[str] | None = None) -> None:
        self._scorer, profiles = recogniser.scorer, recogniser.profiles()
        self.enrolled = len(profiles)
        self.colleagues = sum(name.startswith(COLLEAGUE) for name in self._scorer.cohort.people)
        self.people = self.enrolled + self.colleagues
        self.demands = {
            name: ScoreNeeded.of(self._scorer, name, profile)
            for name, profile in profiles.items()
            if self._scorer.is_calibrated and (names is None or name in names)
        }

    def findings(self, before: "CohortReport | None" = None) -> Iterator[Diagnosis]:
        """Its size, what it has gained over `before` or else over nobody, and its troubles."""
        yield self._size()
        if self.demands and (self.people > 1 or before):
            was = {name: each.needed for name, each in before.demands.items()} if before else {}
            word = "was" if before else "alone"
            scores = [
                f"{name} {now.needed:.1f} ({word} {was.get(name, now.alone):.1f})"
                for name, now in sorted(self.demands.items(), key=lambda item: -item[1].needed)
            ]
            yield ok(
                f"The score needed to be verified, where less is quicker: {listed(scores)}. "
                f"{self._scorer.threshold:.1f} is usual, and each point more asks for 2.7 times "
                "the odds of being that person."
            )
        yield from self.troubles()

    def troubles(self) -> Iterator[Diagnosis]:
        demands = self.demands.items()
        if apart := [name for name, its in demands if its.foreign and its.local + 1 < MIN_PEOPLE]:
            first = self.demands[apart[0]]
            more = f" It is much the same for {listed(apart[1:])}." if apart[1:] else ""
            detail = (
                f"{first.foreign} of the {first.foreign + first.local} others were recorded on "
                f"another set-up than {apart[0]}, going by the rate, noise and filtering. They "
                f"cannot make verifying easier.{more}"
            )
            yield warn(detail, _MORE_PEOPLE)
        for name, demand in demands:
            if count := len(demand.alike_colleagues):
                yield warn(
                    f"Among the colleagues, {count} score{'s' * (count == 1)} like {name}. That "
                    f"counts as a look-alike, so {name} is verified more slowly, or not at all.",
                    f"If that gaze is from {name}, as is usual in a lab's old recordings, say so "
                    f"with `gazeward calibrate --same {as_argument(name)}`. If it is somebody "
                    "else's, leave it: it keeps them out.",
                )
            if users := [each for each in demand.look_alikes if not each.startswith(COLLEAGUE)]:
                yield warn(
                    f"The gaze of {listed(users)} scores like {name}, who so needs more evidence.",
                    f"Remove a name if they are one, or else add gaze with {adding_command(name)}.",
                )

    def _size(self) -> Diagnosis:
        known = f"Known here: {self.enrolled} enrolled, and {colleagues(self.colleagues)}."
        if self.people < MIN_PEOPLE:
            margin = f"With fewer than {MIN_PEOPLE} people, verifying keeps a safety margin."
            return warn(f"{known} {margin}", _MORE_PEOPLE)
        if not self._scorer.is_calibrated or math.isnan(likeness := self._scorer.cohort.likeness()):
            return ok(known)
        if likeness < _ALIKE:
            return ok(f"{known} They score far apart, as different people should.")
        return warn(
            f"{known} They score alike, {likeness:.1f} above the usual, which is allowed for.",
            "Check the distance to the screen and the tracker's filter. If they are right, expect "
            "verifying to be slower here, and add gaze to each enrolment.",
        )


def colleagues(count: int) -> str:
    return f"{count or 'no'} colleague{'s' * (count != 1)}"


def listed(items: Sequence[str]) -> str:
    return ", ".join(items[:_SHOWN]) + f" and {len(items) - _SHOWN} more" * (len(items) > _SHOWN)
