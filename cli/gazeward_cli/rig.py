"""The store and the scorer that goes with it, for the commands that judge gaze themselves."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from gazeward_agent.core.scorer import Profile, Scorer
from gazeward_agent.model import load_model
from gazeward_agent.settings import CoreSettings
from gazeward_agent.store import DamagedEnrolmentError, NotEnrolledError, Store
from gazeward_protocol.home import Home
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rig:
    store: Store
    scorer: Scorer

    @classmethod
    def open(cls, settings: CoreSettings) -> "Rig":
        store = Store(Home.locate())
        return cls(store, Scorer(load_model(settings.model), settings, store.site()))

    def profile_of(self, recordings: Sequence[SampleBlock]) -> Profile:
        return self.scorer.profile([self.scorer.observe(each) for each in recordings])

    def profiles_of_all(self) -> dict[str, Profile]:
        """Everyone whose enrolment can be read."""
        profiles = {}
        for name in self.store.names():
            try:
                profiles[name] = self.store.profile(name, self.scorer)
            except (DamagedEnrolmentError, NotEnrolledError) as error:
                log.warning("Leaving out %s. %s", name, error)
        return profiles
