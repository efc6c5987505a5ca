"""What is kept of a person's gaze to compare with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from gazeward_agent.core.observing import Observed, usable_s
from gazeward_agent.matchers.base import Floats, Template
from gazeward_agent.scoring.panels import Panel
from gazeward_protocol.samples import Eye

# A person's templates as plain arrays, each name led by its eye: "L.embedding".
Profile: TypeAlias = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Reference:
    """One eye of a profile."""

    eye: Eye
    template: Template
    usable_s: float

    @property
    def key(self) -> bytes:
        """The same whenever it is made from the same gaze."""
        return self.template["usable_s"].tobytes() + self.template["amount"].tobytes()


def profile_of(panel: Panel, recordings: Sequence[Observed]) -> Profile:
    profile: Profile = {}
    for eye in sorted({eye for each in recordings for eye in each.eyes}):
        own = [each.eyes[eye] for each in recordings if eye in each.eyes]
        arrays = panel.template(own) | {"usable_s": np.array([sum(map(usable_s, own))])}
        profile |= {f"{eye}.{name}": values for name, values in arrays.items()}
    return profile


def reference_of(profile: Profile, eyes: Sequence[Eye]) -> Reference | None:
    """Of these eyes, the one with most enrolled gaze. One eye says little of the other."""
    enrolled = [eye for eye in eyes if f"{eye}.usable_s" in profile]
    if not enrolled:
        return None
    eye = max(enrolled, key=lambda each: profile[f"{each}.usable_s"][0])
    template = {name[2:]: values for name, values in profile.items() if name[0] == eye}
    return Reference(eye, template, template["usable_s"][0])
