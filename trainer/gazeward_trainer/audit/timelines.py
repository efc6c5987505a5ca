"""The evidence for a finding, along a file."""

from collections.abc import Mapping

import numpy as np

from gazeward_trainer.audit.cohort import Views, compare
from gazeward_trainer.audit.results import Timeline
from gazeward_trainer.audit.study import Files, Study

_POINTS = 48
_LEAST_REACH_SACCADES, _REACH_SHARE = 15, 0.04  # on each side of a point
MAX_FILES = 4  # for one side of a finding


def timelines(study: Study, files: Files, references: Mapping[str, Views]) -> list[Timeline]:
    return [_timeline(study, file, references) for file in files[:MAX_FILES].tolist()]


def _timeline(study: Study, file: int, references: Mapping[str, Views]) -> Timeline:
    pieces = study.pieces[file]
    places = np.cumsum(pieces.saccades)
    points = np.unique(np.linspace(0, len(places) - 1, _POINTS).round().astype(int))
    reach = max(_LEAST_REACH_SACCADES, _REACH_SHARE * places[-1])
    stretches = study.cohort.views(file, abs(places - places[points, None]) <= reach)
    return Timeline(
        study.entries[file].name,
        pieces.duration_s,
        pieces.spans_s[points].mean(axis=1).tolist(),
        {
            name: compare(stretches, views).cosine.mean(axis=1).tolist()
            for name, views in references.items()
        },
    )
