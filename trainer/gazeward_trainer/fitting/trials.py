"""The comparisons on which a fusion is fitted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.tables import Floats
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry

_Recording = TypeVar("_Recording")

# These keep the number of comparisons in proportion to the number of people.
_GALLERY_SIZE = 64
_PROBES_PER_PERSON = 3


class Trials(NamedTuple):
    """Probes against one gallery."""

    similarities: Floats  # (probes, templates, features)
    mates: NDArray[np.intp]  # each probe's own template


def genuine_and_impostor(trials: Sequence[Trials]) -> tuple[Floats, Floats]:
    """Similarity vectors as rows, without the comparisons that could not be made."""
    genuine, impostor = [], []
    for similarities, mates in trials:
        own = np.arange(similarities.shape[1]) == mates[:, None]
        made = ~np.isnan(similarities).any(axis=2)
        genuine.append(similarities[own & made])
        impostor.append(similarities[~own & made])
    if sum(map(len, genuine)) < 2 or sum(map(len, impostor)) < 2:
        raise GazewardError(
            "Too few usable recordings to fit on: give two or more people, each with two "
            "recordings of the same task."
        )
    return np.vstack(genuine), np.vstack(impostor)


def galleries(
    recordings: Sequence[tuple[Entry, _Recording]], seed: int
) -> Iterator[tuple[list[_Recording], list[tuple[int, _Recording]]]]:
    """Templates, and probes with their mates. A person's first recording is their template.

    Data sets and tasks are kept apart: telling them from each other is no skill worth fitting.
    """
    rng = np.random.default_rng(seed)
    groups: dict[tuple[str, str], dict[str, list[_Recording]]] = defaultdict(dict)
    for entry, recording in sorted(recordings, key=lambda pair: pair[0]):
        groups[entry.dataset, entry.task].setdefault(entry.person, []).append(recording)
    for group in groups.values():
        people = [own for own in group.values() if len(own) >= 2]
        if len(people) < 2:
            continue
        count = -(-len(people) // _GALLERY_SIZE)
        for chosen in np.array_split(rng.permutation(len(people)), count):
            gallery = [people[i] for i in chosen]
            probes = [
                (mate, own[1 + i])
                for mate, own in enumerate(gallery)
                for i in rng.permutation(len(own) - 1)[:_PROBES_PER_PERSON]
            ]
            yield [own[0] for own in gallery], probes
