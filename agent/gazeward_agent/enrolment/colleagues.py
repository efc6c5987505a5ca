"""Choosing the colleagues: one recording of each person, from old files or from the live stream."""

from dataclasses import dataclass, field, replace

import numpy as np

from gazeward_agent.enrolment.drafts import accepted_s
from gazeward_agent.enrolment.people import colleagues_in
from gazeward_agent.enrolment.site import Demand, could_look_alike
from gazeward_agent.recogniser import Recogniser
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.signal.tables import Floats
from gazeward_agent.store import NotEnrolledError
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
        """Whether no look-alike of anybody is lost if this recording is kept, and not the other."""
        return bool((self.closeness >= other.closeness).all())


class SiteDraft:
    """The colleagues that are to be, starting from the present ones. Only `save` writes."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._store, self._stamp = recogniser.store, recogniser.store.site_stamp()
        self._scorer, self._enrolled = recogniser.scorer, recogniser.profiles()
        self._scorer.require_thresholds()
        self._panels = [self._scorer.panel([each], quick=True) for each in self._enrolled.values()]
        present = zip(self._store.site(), colleagues_in(self._store, self._scorer), strict=False)
        self.colleagues = [self._colleague(*each) for each in present]
        self.crowded_out = 0  # files of people for whom there was no room

    def drop_files(self) -> None:
        """Keep only those who were recorded live, since they could not be read again."""
        self.colleagues = [each for each in self.colleagues if _is_live(each)]

    def add_file(self, label: str, gaze: SampleBlock) -> None:
        """As a new person, or as one more file of somebody. Raises if it is too poor to use."""
        new, place = self._weighed(gaze)
        new = replace(new, files=[label])
        if place is None or not self._merge(new, place):
            self._admit(new)

    def add_live(self, gaze: SampleBlock) -> None:
        """Somebody who counted twice would seem to be two people, so they must be new."""
        new, place = self._weighed(gaze[: round(MAX_COLLEAGUE_S * gaze.stream.rate_hz)])
        if place is not None and self.colleagues[place].stands_for(new):
            raise GazewardError(SAT_ALREADY)
        self.require_room()
        self.colleagues.append(new)

    def require_room(self) -> None:
        if len(self.colleagues) >= MAX_COLLEAGUES:
            raise GazewardError(f"There are {MAX_COLLEAGUES} colleagues, and more add nothing.")

    def look_alikes(self, name: str) -> list[Colleague]:
        if name not in self._enrolled:
            self._store.load(name)  # which says what is wrong
            raise NotEnrolledError(name)
        scorer = self._scorer.at_site(self._enrolled, [each.profile for each in self.colleagues])
        places = Demand.of(scorer, name, self._enrolled[name]).alike_colleagues
        return [self.colleagues[place] for place in places]

    def drop_as_same(self, name: str) -> list[Colleague]:
        """The operator says that those who score like this person are this person."""
        same = self.look_alikes(name)
        self.colleagues = [each for each in self.colleagues if each not in same]
        return same

    def discards(self) -> bool:
        """Whether saving would erase gaze that is kept nowhere else."""
        return self._store.would_discard([each.samples for each in self.colleagues])

    def save(self, *, discard: bool = False) -> None:
        recordings = [each.samples for each in self.colleagues]
        self._store.calibrate(recordings, discard=discard, stamp=self._stamp)

    def _colleague(self, samples: SampleBlock, profile: Profile) -> Colleague:
        """Compared as the cohort will compare them, so with either eye."""
        both, own = profile.for_both_eyes(), zip(self._panels, self._enrolled.values(), strict=True)
        llrs = np.array([panel.weigh(both.summary(each.eyes))[0][0] for panel, each in own])
        is_near = llrs >= could_look_alike(self._scorer)
        return Colleague(samples, profile, np.where(is_near, llrs, -np.inf))

    def _weighed(self, gaze: SampleBlock) -> tuple[Colleague, int | None]:
        """And the place of the colleague whose gaze it seems to be, if any."""
        scorer = self._scorer
        accepted_s([take := scorer.take(gaze)])
        new = self._colleague(gaze, scorer.profile([take]))
        known = {str(place): each.profile for place, each in enumerate(self.colleagues)}
        found = scorer.at_site(known).cohort.closest(new.profile.for_both_eyes().summary(take.eyes))
        # With no margin: to take two people for one costs a colleague, and lets nobody in.
        is_known = found and found[1] >= scorer.usual_threshold - scorer.levels.whole_relief
        return new, int(found[0]) if found and is_known else None

    def _merge(self, new: Colleague, place: int) -> bool:
        """Keep one of two recordings of one person, unless each is somebody's look-alike."""
        old = self.colleagues[place]
        is_better = not old.stands_for(new) or new.usable_s >= _MUCH_LONGER * old.usable_s
        kept = new if is_better and new.stands_for(old) and not _is_live(old) else old
        if merges := kept.stands_for(new):
            self.colleagues[place] = replace(kept, files=[*old.files, *new.files])
        return merges

    def _admit(self, new: Colleague) -> None:
        """When there is no more room, those who are least like anybody enrolled give way."""
        self.colleagues.append(new)
        if len(self.colleagues) > MAX_COLLEAGUES:
            from_files = (each for each in reversed(self.colleagues) if not _is_live(each))
            gone = min(from_files, key=lambda each: each.closeness.max(initial=-np.inf))
            self.colleagues.remove(gone)
            self.crowded_out += len(gone.files)


def _is_live(colleague: Colleague) -> bool:
    return colleague.samples.stream.source is Source.LIVE
