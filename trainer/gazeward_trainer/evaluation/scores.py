"""A table of scores that knows whose they are."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.tables import Floats
from gazeward_trainer import metrics


@dataclass(frozen=True, eq=False)
class Scores:
    """Probes in rows, and one enrolment of each person in columns."""

    values: Floats
    people: Sequence[str]  # of the columns
    mates: NDArray[np.intp]  # the column of each row's owner

    @classmethod
    def square(cls, values: Floats, people: Sequence[str]) -> "Scores":
        """Row i and column i are the same person."""
        return cls(values, people, np.arange(len(people)))

    @property
    def is_genuine(self) -> NDArray[np.bool_]:
        return np.equal.outer(self.mates, np.arange(len(self.people)))

    @property
    def genuine(self) -> Floats:
        return self.values[self.is_genuine]

    @property
    def impostor(self) -> Floats:
        return self.values[~self.is_genuine]

    def eer(self) -> float:
        return metrics.eer(self.genuine, self.impostor)

    def cmc(self) -> Floats:
        return metrics.cmc(self.values, self.mates)

    def among(self, people: Collection[str]) -> "Scores":
        """Only these people, as probes and as enrolments."""
        columns = np.flatnonzero([person in people for person in self.people])
        rows = np.isin(self.mates, columns)
        return Scores(
            self.values[np.ix_(rows, columns)],
            [self.people[column] for column in columns.tolist()],
            np.searchsorted(columns, self.mates[rows]),
        )


def people_of(tables: Sequence[Scores]) -> list[str]:
    return sorted({person for table in tables for person in table.people})


def pooled(tables: Sequence[Scores]) -> tuple[Floats, Floats]:
    """The genuine and the impostor scores of several tables."""
    return (
        np.concatenate([table.genuine for table in tables]),
        np.concatenate([table.impostor for table in tables]),
    )


def pooled_rank1(tables: Sequence[Scores]) -> float:
    ranks = np.concatenate([metrics.ranks(table.values, table.mates) for table in tables])
    return float(np.mean(ranks == 1))
