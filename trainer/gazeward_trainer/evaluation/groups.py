"""Error by group, where a manifest gives age, gender or a group of its own."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from gazeward_trainer import metrics
from gazeward_trainer.datasets import Entry
from gazeward_trainer.evaluation.scores import Scores, pooled, pooled_rank1

# Fewer would be a figure about particular people.
MIN_GROUP = 5


class GroupResult(msgspec.Struct, frozen=True):
    """Impostors come from the same group. Both rates are NaN for a group that is too small."""

    group: str
    people: int
    eer: float
    rank1: float


def by_group(
    entries: Iterable[Entry], experiments: Sequence[Sequence[Scores]]
) -> list[GroupResult]:
    """Each group's rates: pooled over an experiment's tables, and averaged over experiments."""
    results = []
    for group, people in sorted(members_of_groups(entries).items()):
        rates = []
        for tables in experiments if len(people) >= MIN_GROUP else []:
            own = [table.among(people) for table in tables]
            if own := [table for table in own if table.impostor.size]:
                rates.append((metrics.eer(*pooled(own)), pooled_rank1(own)))
        eer, rank1 = np.mean(rates, axis=0).tolist() if rates else (np.nan, np.nan)
        results.append(GroupResult(group, len(people), eer, rank1))
    return results


def members_of_groups(entries: Iterable[Entry]) -> dict[str, set[str]]:
    """The people in each group. Ages make two groups, split at the median as Holland does."""
    values: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in entries:
        for column, value in entry.groups:
            values[column].setdefault(entry.person, value)
    if years := {who: age for who, text in values["age"].items() if (age := _years(text))}:
        median = float(np.median(list(years.values())))
        for who, age in years.items():
            values["age"][who] = f"up to {median:g}" if age <= median else f"over {median:g}"
    members = defaultdict(set)
    for column, people in values.items():
        for person, value in people.items():
            members[f"{column} {value.casefold()}"].add(person)
    return members


def _years(text: str) -> float | None:
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None
