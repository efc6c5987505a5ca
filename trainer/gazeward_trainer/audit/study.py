"""A study's usable files, ready to be compared with each other."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.scoring.gallery import correction_for
from gazeward_agent.signal.tables import Floats
from gazeward_trainer.audit.calibration import StudyScale, calibrate
from gazeward_trainer.audit.cohort import (
    MIN_PEOPLE,
    Pairs,
    StudyCohort,
    Views,
    compare,
    joined,
    numbered,
)
from gazeward_trainer.audit.pieces import Pieces
from gazeward_trainer.datasets import Entry, same_recording
from gazeward_trainer.datasets.pairing import grouped

Files = NDArray[np.intp]  # places in `Study.entries`

CONFIRMED = 1.0  # the LLR from which gaze counts as one person's
_MATCH = -1.0  # for naming another label, before the correction for how many there are
_MAX_SAMPLED_FILES = 200  # of a site, to calibrate on


class Study:
    """Compares a study's files by number. Copies of a recording must share one `Pieces`."""

    def __init__(self, files: Mapping[Entry, Pieces]) -> None:
        files = dict(
            sorted(files.items(), key=lambda item: (item[0].site, item[0].person, item[0]))
        )
        self.entries, self.pieces = list(files), list(files.values())
        self.labels = list(dict.fromkeys(entry.person for entry in files))
        self.people = numbered([entry.person for entry in files])
        self.cohort = StudyCohort(self.entries, self.pieces)
        self.views = joined([self.cohort.sums(file).whole() for file in range(len(files))])
        self._recordings = numbered(_originals(files))
        self.genuine, self.impostor = self._pairs(np.arange(len(files)))
        self.calibration = calibrate(self.genuine, self.impostor, len(self.labels))
        self.by_site = [self._calibration_at(site) for site in np.unique(self.views.site)]
        # The LLR that names another label. It takes more if nobody shows how alike one person is.
        least = CONFIRMED if len(self.genuine.cosine) else 2 * CONFIRMED
        self.match_threshold = max(least, _MATCH + correction_for(len(self.labels) - 1))

    def __len__(self) -> int:
        return len(self.entries)

    def llr(self, rows: Views, columns: Views) -> Floats:
        """The LLR of each row, all of one site, against each column. A site has its own scale."""
        pairs, site = compare(rows, columns), rows.site[0]
        llrs, is_local = self.by_site[site](pairs), columns.site == site
        return llrs if is_local.all() else np.where(is_local, llrs, self.calibration(pairs))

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

    def _calibration_at(self, site: int) -> StudyScale:
        own = np.flatnonzero(self.views.site == site)
        people = len(np.unique(self.people[own]))
        if people < MIN_PEOPLE or len(own) == len(self):
            return self.calibration
        return calibrate(*self._pairs(own), people)

    def _pairs(self, files: Files) -> tuple[Pairs, Pairs]:
        """The pairs of these files under one label, and under two. Of many files, a sample."""
        columns = np.random.default_rng(0).permutation(files)
        rows = columns[:_MAX_SAMPLED_FILES]
        pairs = compare(self.views[rows], self.views[columns])
        once = np.triu(self._recordings[rows, None] != self._recordings[columns])
        same = self.people[rows, None] == self.people[columns]
        return pairs[once & same], pairs[once & ~same]


def _originals(files: Mapping[Entry, Pieces]) -> list[Pieces]:
    """For each file, the first with the same gaze. Two such files say nothing about people."""
    originals = dict(files)
    for own in grouped(files, lambda entry: entry.person).values():
        for earlier, later in combinations([entry for entry in own if entry.origin], 2):
            if same_recording(earlier, later):
                originals[later] = originals[earlier]
    return list(originals.values())
