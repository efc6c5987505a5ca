"""The store and the scorer that goes with it, for the commands that judge gaze themselves."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gazeward_agent.enrolment.people import at_site, profiles_in
from gazeward_agent.model import load_model
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.store import Store
from gazeward_protocol.home import Home
from gazeward_protocol.samples import SampleBlock


@dataclass(frozen=True)
class Rig:
    store: Store
    scorer: Scorer
    told: set[str] = field(default_factory=set)  # faults of enrolments, already warned of

    @classmethod
    def open(cls, settings: CoreSettings) -> "Rig":
        store = Store(Home.locate())
        told: set[str] = set()
        return cls(store, at_site(store, Scorer(load_model(settings.model), settings), told), told)

    def profile_of(self, recordings: Sequence[SampleBlock]) -> Profile:
        return self.scorer.profile([self.scorer.extract(each) for each in recordings])

    def profiles_of_all(self) -> dict[str, Profile]:
        return dict(profiles_in(self.store, self.scorer, self.told))
