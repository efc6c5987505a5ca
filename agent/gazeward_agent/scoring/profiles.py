"""What is kept of a person's gaze to compare with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from gazeward_agent.matchers.base import Floats, Template
from gazeward_agent.matchers.extraction import Extracted, usable_s
from gazeward_agent.scoring.panels import Panel
from gazeward_protocol.samples import Eye

# A person's templates as plain arrays, each name led by its eye: "L.embedding".
Profile: TypeAlias = dict[str, Floats]


_MIN_EYE_S = 10.0  # an eye with less enrolled is used only if there is no better one


@dataclass(frozen=True, eq=False)
class Reference:
    """The eyes of a profile that a stream or a recording is compared with."""

    templates: dict[Eye, Template]

    @property
    def usable_s(self) -> float:
        return max(float(each["usable_s"][0]) for each in self.templates.values())

    @property
    def keys(self) -> list[bytes]:
        """One for each eye, the same whenever it is made from the same gaze."""
        return [t["usable_s"].tobytes() + t["amount"].tobytes() for t in self.templates.values()]


def profile_of(panel: Panel, recordings: Sequence[Extracted]) -> Profile:
    profile: Profile = {}
    for eye in sorted({eye for each in recordings for eye in each.eyes}):
        own = [each.eyes[eye] for each in recordings if eye in each.eyes]
        arrays = panel.template(own) | {"usable_s": np.array([sum(map(usable_s, own))])}
        profile |= {f"{eye}.{name}": values for name, values in arrays.items()}
    return profile


def reference_of(profile: Profile, eyes: Sequence[Eye]) -> Reference | None:
    """The one rule for eyes: each that is both tracked and enrolled, and only against itself."""
    seconds = {eye: profile[key][0] for eye in eyes if (key := f"{eye}.usable_s") in profile}
    if not seconds:
        return None
    least_s = min(_MIN_EYE_S, max(seconds.values()))
    return Reference(
        {
            eye: {name[2:]: values for name, values in profile.items() if name[0] == eye}
            for eye, own_s in seconds.items()
            if own_s >= least_s
        }
    )
