"""What the cohort has gained, and what is wrong with it, for `doctor`, `calibrate` and the page."""

import math
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gazeward_agent.enrolment.site import Demand
from gazeward_agent.recogniser import Recogniser
from gazeward_agent.scoring.cohort import COLLEAGUE, MIN_PEOPLE
from gazeward_cli.doctor.finding import Finding

_CHECK = "calibration"
_SHOWN = 5
_ALIKE = 1.5  # nats above what strangers usually score
_MORE_PEOPLE = (
    "Give a folder of old recordings from this tracker to `gazeward calibrate FOLDER`, or record "
    "a colleague with `gazeward calibrate --live`."
)


@dataclass(frozen=True)
class Survey:
    enrolled: int
    colleagues: int
    likeness: float  # NaN while there are too few people to say
    demands: Mapping[str, Demand]

    @classmethod
    def of(cls, recogniser: Recogniser, names: Collection[str] | None = None) -> "Survey":
        """With the demands on these people, or on all the enrolled."""
        scorer, profiles = recogniser.scorer, recogniser.profiles()
        cohort = scorer.cohort
        return cls(
            len(profiles),
            sum(name.startswith(COLLEAGUE) for name in cohort.people),
            cohort.likeness() if scorer.is_calibrated and len(cohort) >= MIN_PEOPLE else math.nan,
            {
                name: Demand.of(scorer, name, profile)
                for name, profile in profiles.items()
                if scorer.is_calibrated and (names is None or name in names)
            },
        )

    @property
    def people(self) -> int:
        return self.enrolled + self.colleagues

    def findings(self, before: "Survey | None" = None) -> Iterator[Finding]:
        """The gain is over `before`, or else over knowing nobody."""
        yield self._size()
        if gain := self._gain(before):
            yield Finding(_CHECK, "ok", gain)
        yield from self.troubles()

    def troubles(self) -> Iterator[Finding]:
        demands = self.demands
        if strange := [name for name, each in demands.items() if each.foreign and _lacks(each)]:
            first = demands[strange[0]]
            detail = (
                f"{first.foreign} of the {first.foreign + first.local} others were recorded on "
                f"another set-up than {strange[0]}, going by the rate, noise and filtering. They "
                "give no relief."
            )
            more = f" It is much the same for {listed(strange[1:])}." if strange[1:] else ""
            yield Finding(_CHECK, "warn", detail + more, _MORE_PEOPLE)
        for name, each in demands.items():
            if count := len(each.alike_colleagues):
                yield _like_colleagues(name, count)
            if users := [other for other in each.look_alikes if not other.startswith(COLLEAGUE)]:
                detail = f"The gaze of {listed(users)} scores like {name}, who so needs more."
                remedy = (
                    "If two names are one person, remove one. Otherwise add gaze with "
                    "`gazeward enroll NAME --add`."
                )
                yield Finding(_CHECK, "warn", detail, remedy)

    def _size(self) -> Finding:
        known = f"Known here: {self.enrolled} enrolled, and {colleagues(self.colleagues)}."
        if self.people < MIN_PEOPLE:
            detail = (
                f"{known} With fewer than {MIN_PEOPLE} people, little is known of how alike they "
                "score on this set-up, so verifying keeps a safety margin."
            )
            return Finding(_CHECK, "warn", detail, _MORE_PEOPLE)
        if math.isnan(self.likeness):
            return Finding(_CHECK, "ok", known)
        than = f"{abs(self.likeness):.1f} {'higher' if self.likeness > 0 else 'lower'} than usual"
        if self.likeness < _ALIKE:
            return Finding(_CHECK, "ok", f"{known} They score far apart: pairs score {than}.")
        detail = f"{known} They score alike: pairs score {than}, which verifying allows for."
        remedy = (
            "Check the distance to the screen and the tracker's filter. If they are right, expect "
            "verifying to be slower here, and enrol on more gaze: `gazeward enroll NAME --add`."
        )
        return Finding(_CHECK, "warn", detail, remedy)

    def _gain(self, before: "Survey | None") -> str | None:
        if self.people < 2 and not before:
            return None
        earlier = {name: each.needed for name, each in before.demands.items()} if before else {}
        moves = [
            f"{name} {each.needed:.1f} ({'was' if before else 'alone'} "
            f"{earlier.get(name, each.alone):.1f})"
            for name, each in sorted(self.demands.items(), key=lambda item: -item[1].needed)
        ]
        lead = "The evidence needed to be verified, where less is quicker:"
        return f"{lead} {listed(moves)}." if moves else None


def _lacks(demand: Demand) -> bool:
    return demand.local + 1 < MIN_PEOPLE


def _like_colleagues(name: str, count: int) -> Finding:
    detail = (
        f"Among the colleagues, {count} score{'s' * (count == 1)} like {name}. That counts as a "
        f"look-alike, so {name} is verified more slowly, or not at all."
    )
    remedy = (
        f"If that gaze is from {name}, as is usual in a lab's old recordings, say so with "
        f"`gazeward calibrate --same {shlex.quote(name)}`. If it is somebody else's, leave it: "
        "it keeps them out."
    )
    return Finding(_CHECK, "warn", detail, remedy)


def anyone_findings(enrolled: int) -> Iterator[Finding]:
    if enrolled > 1:
        detail = (
            f"Under --anyone, each of the {enrolled} enrolled is a chance of a false match, so the "
            f"threshold is higher by {math.log(enrolled):.1f}. Verifying is slower than with one "
            "name."
        )
        yield Finding("threshold", "ok", detail)


def colleagues(count: int) -> str:
    return f"{count or 'no'} colleague{'s' * (count != 1)}"


def listed(items: Sequence[str]) -> str:
    return ", ".join(items[:_SHOWN]) + f" and {len(items) - _SHOWN} more" * (len(items) > _SHOWN)
