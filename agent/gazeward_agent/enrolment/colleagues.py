"""The colleagues: choosing one recording of each, and what they mean for the enrolled."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gazeward_agent.enrolment.people import colleagues_in
from gazeward_agent.enrolment.quality import accepted_s
from gazeward_agent.scoring.cohort import COLLEAGUE
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import Floats
from gazeward_agent.store import NotEnrolledError, Store
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock

MAX_COLLEAGUES, MAX_COLLEAGUE_S = 100, 120.0
SAT_ALREADY = "This colleague seems to have sat already: ask another."
_MUCH_LONGER = 1.5


@dataclass(frozen=True, eq=False)
class Colleague:
    samples: SampleBlock
    profile: Profile
    closeness: Floats  # the LLR against each of the enrolled; -inf where that is far from alike
    files: list[str] = field(default_factory=list)  # that seem to be theirs; they are not stored

    @property
    def usable_s(self) -> float:
        return max((each.usable_s for each in self.profile.eyes.values()), default=0.0)

    def stands_for(self, other: "Colleague") -> bool:
        """Whether this recording is at least as close as the other to everyone enrolled."""
        return bool((self.closeness >= other.closeness).all())


class SiteDraft:
    """A working copy of the colleagues, which starts from the stored ones. Only `save` writes."""

    def __init__(self, store: Store, scorer: Scorer, enrolled: Mapping[str, Profile]) -> None:
        scorer.require_thresholds()
        self._store, self._stamp = store, store.site_stamp()
        self._scorer, self._enrolled = scorer, enrolled
        self._panels = [scorer.panel([each], quick=True) for each in enrolled.values()]
        present = zip(store.site(), colleagues_in(store, scorer), strict=False)
        self.colleagues = [self._colleague(*each) for each in present]
        self.crowded_out = 0  # files of people for whom there was no room
        self._has_new = False  # gaze has been added, and not only taken out
        self._same: dict[str, list[SampleBlock]] = {}  # taken out as being that enrolled person

    def drop_files(self) -> None:
        """Drops the colleagues who came from files. Those recorded live cannot be read again."""
        self.colleagues = [each for each in self.colleagues if _is_live(each)]

    def add_file(self, label: str, gaze: SampleBlock) -> None:
        """Adds a new colleague, or one more file of a known one. Raises if the gaze is too poor."""
        new, place = self._weighed(gaze)
        new, self._has_new = replace(new, files=[label]), True
        if place is None or not self._merge(new, place):
            self._admit(new)

    def add_live(self, gaze: SampleBlock) -> None:
        """Adds a colleague who sat live. Raises if they have sat before and would count twice."""
        new, place = self._weighed(gaze[: round(MAX_COLLEAGUE_S * gaze.stream.rate_hz)])
        if place is not None and self.colleagues[place].stands_for(new):
            raise GazewardError(SAT_ALREADY)
        self.require_room()
        self.colleagues.append(new)
        self._has_new = True

    def verifier(self) -> Verifier:
        """A verifier of the present colleagues, which shows early that one has sat already."""
        scorer = self._scorer.at_site({}, [each.profile for each in self.colleagues])
        return Verifier(scorer, Expected(scorer.cohort.people))

    def require_room(self) -> None:
        if len(self.colleagues) >= MAX_COLLEAGUES:
            raise GazewardError(f"There are {MAX_COLLEAGUES} colleagues, and more add nothing.")

    def look_alikes(self, name: str) -> list[Colleague]:
        return [self.colleagues[place] for place in self._demand(name).alike_colleagues]

    def drop_as_same(self, name: str) -> list[Colleague]:
        """Takes out the colleagues who score like this person, as being this person."""
        return self._drop(name, self.look_alikes(name))

    def drop_as_said_before(self, name: str) -> list[Colleague]:
        """Takes out the files that an earlier `drop_as_same` covers.

        Those are the very recordings that it took out, and any that would pass even the threshold
        that they raise. A lesser match may be a look-alike's, whom that threshold keeps out.
        """
        needed, place = self._demand(name).needed, list(self._enrolled).index(name)
        same = [
            each
            for each in self.look_alikes(name)
            if each.files
            and (each.closeness[place] >= needed or self._store.is_own_gaze(name, each.samples))
        ]
        return self._drop(name, same)

    def discards(self) -> bool:
        """Whether saving would erase gaze that is kept nowhere else."""
        return self._has_new and self._store.would_discard(
            [each.samples for each in self.colleagues]
        )

    def save(self, *, discard: bool = False) -> None:
        recordings, amend = [each.samples for each in self.colleagues], not self._has_new
        self._store.calibrate(
            recordings, discard=discard, amend=amend, stamp=self._stamp, same=self._same
        )

    def _demand(self, name: str) -> "ScoreNeeded":
        if name not in self._enrolled:
            self._store.load(name)  # which says what is wrong
            raise NotEnrolledError(name)
        scorer = self._scorer.at_site(self._enrolled, [each.profile for each in self.colleagues])
        return ScoreNeeded.of(scorer, name, self._enrolled[name])

    def _drop(self, name: str, same: list[Colleague]) -> list[Colleague]:
        self.colleagues = [each for each in self.colleagues if each not in same]
        self._same.setdefault(name, []).extend(each.samples for each in same)
        return same

    def _colleague(self, samples: SampleBlock, profile: Profile) -> Colleague:
        """Compares a recording with each of the enrolled, in either eye, as the cohort will."""
        both, own = profile.for_both_eyes(), zip(self._panels, self._enrolled.values(), strict=True)
        llrs = np.array([panel.weigh(both.summary(each.eyes))[0][0] for panel, each in own])
        is_near = llrs >= self._scorer.cohort.least_alike_llr
        return Colleague(samples, profile, np.where(is_near, llrs, -np.inf))

    def _weighed(self, gaze: SampleBlock) -> tuple[Colleague, int | None]:
        """The gaze as a colleague, and the index of the known colleague whom it matches, if any."""
        scorer = self._scorer
        accepted_s([prepared := scorer.prepare(gaze)])
        new = self._colleague(gaze, scorer.profile([prepared]))
        known = {str(place): each.profile for place, each in enumerate(self.colleagues)}
        summary = new.profile.for_both_eyes().summary(prepared.eyes)
        found = scorer.at_site(known).cohort.closest(summary)
        # With no margin: to take two people for one costs a colleague, and lets nobody in.
        is_known = found and found[1] >= scorer.usual_threshold - scorer.levels.whole_relief
        return new, int(found[0]) if found and is_known else None

    def _merge(self, new: Colleague, place: int) -> bool:
        """Keeps the better of two recordings of one person. Returns False if both are needed."""
        old = self.colleagues[place]
        is_better = not old.stands_for(new) or new.usable_s >= _MUCH_LONGER * old.usable_s
        kept = new if is_better and new.stands_for(old) and not _is_live(old) else old
        if merges := kept.stands_for(new):
            self.colleagues[place] = replace(kept, files=[*old.files, *new.files])
        return merges

    def _admit(self, new: Colleague) -> None:
        """Adds a colleague. If that is one too many, the least like anybody enrolled goes."""
        self.colleagues.append(new)
        if len(self.colleagues) > MAX_COLLEAGUES:
            from_files = (each for each in reversed(self.colleagues) if not _is_live(each))
            gone = min(from_files, key=lambda each: each.closeness.max(initial=-np.inf))
            self.colleagues.remove(gone)
            self.crowded_out += len(gone.files)


def _is_live(colleague: Colleague) -> bool:
    return colleague.samples.stream.source is Source.LIVE


class ScoreNeeded(NamedTuple):
    """The LLR that one person needs to be verified at this site, and what makes it so."""

    needed: float
    alone: float  # if nobody else were known
    local: int  # how many others were recorded on this person's set-up
    foreign: int  # how many were recorded on another
    look_alikes: list[str]  # by their names in the cohort, the closest first

    @classmethod
    def of(cls, scorer: Scorer, name: str, profile: Profile) -> "ScoreNeeded":
        cohort, nobody = scorer.cohort, scorer.at_site({}).cohort
        peers = cohort.peers(name, profile)
        return cls(
            scorer.threshold + cohort.normaliser(peers).total,
            scorer.threshold + nobody.normaliser(nobody.peers(name, profile)).total,
            len(peers.local),
            len(peers.others) - len(peers.local),
            cohort.look_alikes(peers),
        )

    @property
    def alike_colleagues(self) -> list[int]:
        """The indices in `Store.site` of those look-alikes who are colleagues."""
        colleagues = (each for each in self.look_alikes if each.startswith(COLLEAGUE))
        return [int(each.removeprefix(COLLEAGUE)) - 1 for each in colleagues]
