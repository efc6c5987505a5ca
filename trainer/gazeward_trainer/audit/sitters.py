"""Who sat for which files: each label's files in groups of one person, matched across labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gazeward_agent.signal.tables import Floats
from gazeward_trainer.audit.cohort import Views
from gazeward_trainer.audit.study import Files, Study

MISMATCH_THRESHOLD = -0.5


@dataclass(frozen=True, eq=False)
class Sitter:
    """Files of one label that seem to be one person's."""

    person: int
    files: Files


class Sitters:
    """Groups each label's files by person. `views` has each file without any second person."""

    def __init__(self, study: Study, views: Views) -> None:
        self._study, self._views = study, views
        self.by_person = [self._grouped(person) for person in range(len(study.labels))]
        self._all = [sitter for own in self.by_person for sitter in own]
        self._places = np.empty(len(study.entries), np.intp)
        for place, sitter in enumerate(self._all):
            self._places[sitter.files] = place
        self._matches = {sitter: dict(self._matching(sitter)) for sitter in self._all}
        self._usual = [self._most_often(own) for own in self.by_person]

    def matches(self, sitter: Sitter) -> dict[Sitter, float]:
        """The sitters of other labels who seem to be the same person, best first, with the LLRs."""
        return self._matches[sitter]

    def owners(self, person: int) -> list[Sitter]:
        """Who the label's own person is. If there are several, nothing tells which."""
        usual = self._usual[person]
        nobody_else = [
            sitter
            for sitter in usual
            if not any(self._usual[other.person] == [other] for other in self.matches(sitter))
        ]
        return nobody_else or usual

    def llr(self, files: Files, others: Files) -> float:
        """The mean LLR over the pairs of files. A sum would count one odd day many times."""
        return float(self._study.llr(self._views[files], self._views[others]).mean())

    def _grouped(self, person: int) -> list[Sitter]:
        own = self._study.files_of(person)
        llrs = self._study.llr(self._views[own], self._views[own])
        return [Sitter(person, own[group]) for group in _average_linkage(llrs)]

    def _matching(self, sitter: Sitter) -> Iterator[tuple[Sitter, float]]:
        by_file = self._study.llr(self._views[sitter.files], self._views).mean(axis=0)
        means = np.bincount(self._places, by_file) / np.bincount(self._places)
        found = np.flatnonzero(means >= self._study.match_threshold)
        for place in found[np.argsort(-means[found], kind="stable")]:
            if self._all[place].person != sitter.person:
                yield self._all[place], float(means[place])

    def _most_often(self, sitters: Sequence[Sitter]) -> list[Sitter]:
        """Those who came on most days, or else sessions. One visit may leave many files."""
        entries = [[self._study.entries[file] for file in each.files] for each in sitters]
        one_day = len({entry.day for own in entries for entry in own}) == 1
        visits = [len({e.session if one_day else e.day for e in own}) for own in entries]
        return [each for each, count in zip(sitters, visits, strict=True) if count == max(visits)]


def _average_linkage(llrs: Floats) -> list[list[int]]:
    """Joins the two most alike groups, until every two are a mismatch."""
    groups, means = [[place] for place in range(len(llrs))], llrs.copy()
    np.fill_diagonal(means, -np.inf)
    while means.max() > MISMATCH_THRESHOLD:
        kept, gone = sorted(divmod(int(means.argmax()), len(means)))
        sizes = [len(groups[kept]), len(groups[gone])]
        means[kept] = means[:, kept] = np.average(means[[kept, gone]], 0, sizes)
        means[gone] = means[:, gone] = -np.inf
        groups[kept], groups[gone] = sorted(groups[kept] + groups[gone]), []
    return [group for group in groups if group]
