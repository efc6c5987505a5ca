"""A study's usable files, ready to be compared with each other."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.tables import Floats
from gazeward_trainer.audit.calibration import BETWEEN_FILES, calibrate
from gazeward_trainer.audit.cohort import Cohort, Views, compare, joined, numbered
from gazeward_trainer.audit.pieces import Pieces
from gazeward_trainer.datasets import Entry, same_recording
from gazeward_trainer.datasets.pairing import grouped

Files = NDArray[np.intp]  # places in `Study.entries`

MIN_PEOPLE = 4  # fewer do not show what strangers have in common on this set-up
CONFIRMED = 1.0  # the LLR from which gaze counts as one person's
# A slope of 1 would keep a finding's odds, and let false ones grow with the study.
_MATCH_SLOPE, _MATCH_OFFSET = 1.5, -2.5
_MAX_SAMPLED_FILES = 1000


class Study:
    """`files` holds one and the same Pieces for each copy of a recording."""

    def __init__(self, files: Mapping[Entry, Pieces]) -> None:
        self.entries, self.pieces = list(files), list(files.values())
        self.labels = list(dict.fromkeys(entry.person for entry in files))
        self.people = numbered([entry.person for entry in files])
        self.cohort = Cohort(self.entries, self.pieces)
        self.views = joined([self.cohort.views(file) for file in range(len(files))])
        self._recordings = numbered(_originals(files))
        sample = np.random.default_rng(0).permutation(len(files))[:_MAX_SAMPLED_FILES]
        pairs = compare(self.views[sample], self.views)
        distinct = self._recordings[sample, None] != self._recordings
        once = distinct & (sample[:, None] < np.arange(len(files)))
        same = self.people[sample, None] == self.people
        self.genuine, self.impostor = pairs[once & same], pairs[once & ~same]
        self.calibration = calibrate(self.genuine, self.impostor, len(self.labels), BETWEEN_FILES)

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def match_threshold(self) -> float:
        """The LLR that names another label. Each further one is another chance of a look-alike."""
        return max(CONFIRMED, _MATCH_SLOPE * math.log(len(self.labels) - 1) + _MATCH_OFFSET)

    def llr(self, rows: Views, columns: Views) -> Floats:
        return self.calibration(compare(rows, columns))

    def files_of(self, person: int) -> Files:
        return np.flatnonzero(self.people == person)

    def others_of(self, file: int) -> Files:
        """The other recordings under the same label."""
        own = self.files_of(self.people[file])
        return own.compress(self._recordings[own] != self._recordings[file])

    def named(self, view: Views, without: int) -> str | None:
        """The label whose files, but for one, match a stretch of gaze best, if well enough."""
        rest = np.flatnonzero(self._recordings != self._recordings[without])
        sums = np.bincount(self.people[rest], self.llr(view, self.views[rest])[0])
        means = sums / np.bincount(self.people[rest]).clip(1)
        return self.labels[means.argmax()] if means.max() >= self.match_threshold else None


def _originals(files: Mapping[Entry, Pieces]) -> list[Pieces]:
    """One for all that hold the same gaze, whose likeness says nothing about people."""
    originals = dict(files)
    for own in grouped(files, lambda entry: entry.person).values():
        for earlier, later in combinations([entry for entry in own if entry.origin], 2):
            if same_recording(earlier, later):
                originals[later] = originals[earlier]
    return list(originals.values())
