"""Compares gaze with several people's profiles, which it prepares once for many comparisons."""

from collections.abc import Sequence

import numpy as np

from gazeward_agent.matchers.base import Comparer, Matcher
from gazeward_agent.scoring.calibration import Scale
from gazeward_agent.scoring.profiles import Profile, Summary
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.samples import Eye


class Panel:
    """Each eye is compared with the same eye of each profile. See `Matcher.against` for `quick`."""

    def __init__(
        self,
        matcher: Matcher,
        scales: tuple[Scale, Scale],
        profiles: Sequence[Profile],
        *,
        quick: bool = False,
    ) -> None:
        """The second of the `scales` is for familiar profiles."""
        self._matcher, self._scales, self._profiles, self._quick = matcher, scales, profiles, quick
        self._is_familiar = np.array([each.is_familiar for each in profiles], np.bool_)
        self._used = sorted({int(each.is_familiar) for each in profiles})
        self._by_eye: dict[Eye, tuple[list[int], Comparer | None]] = {}

    def weigh(self, gaze: Summary) -> tuple[Floats, Floats]:
        """For each profile the LLR, NaN if there is none, and the features' similarities."""
        count, found = len(self._profiles), []
        for eye, probe in gaze.items():
            places, compare = self._by_eye.get(eye) or self._prepare(eye)
            if compare:
                measures, alike = compare(probe)
                if len(gaze) == 1 and len(places) == count:  # as in most streams
                    return self._llrs(measures, places), alike
                found.append((places, measures, alike))
        llrs, amounts = np.full((2, len(found), count), np.nan)
        similarities = np.full((count, found[0][2].shape[1] if found else 0), np.nan)
        for row, (places, measures, alike) in enumerate(found):
            llrs[row, places], amounts[row, places] = self._llrs(measures, places), measures[:, 0]
            similarities[places] = alike
        return self._scales[0].over_eyes(llrs, amounts), similarities

    def _llrs(self, measures: Floats, places: list[int]) -> Floats:
        llrs = [self._scales[each](measures) for each in self._used]
        return llrs[0] if len(llrs) == 1 else np.choose(self._is_familiar[places], llrs)

    def _prepare(self, eye: Eye) -> tuple[list[int], Comparer | None]:
        places = [place for place, each in enumerate(self._profiles) if eye in each.eyes]
        templates = [self._profiles[place].eyes[eye].template for place in places]
        compare = self._matcher.against(templates, quick=self._quick) if places else None
        self._by_eye[eye] = places, compare
        return places, compare
