"""The people of a paper's protocol, and their random halves."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers.cemb import CembExtractor
from gazeward_agent.matchers.cemp import CempExtractor
from gazeward_agent.signal.columns import FIXATION, KIND, MIN_EVENTS, SACCADE
from gazeward_agent.signal.tables import Rows
from gazeward_agent.signal.trace import trace_of
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import Block
from gazeward_trainer.datasets.workers import Arrays

EXTRACTORS = {"cemb": CembExtractor, "cemp": CempExtractor}


def events_of(recording: SampleBlock) -> Arrays:
    """Each paper's table of events under its matcher's name, and the sampling rate."""
    trace = trace_of(recording)
    tables = {name: extractor(trace.rate_hz).push(trace) for name, extractor in EXTRACTORS.items()}
    return {**tables, "rate_hz": np.array(trace.rate_hz)}


def is_scorable(events: Arrays) -> bool:
    return all(
        np.count_nonzero(events[matcher][:, KIND] == kind) >= MIN_EVENTS
        for matcher in EXTRACTORS
        for kind in (FIXATION, SACCADE)
    )


@dataclass(frozen=True, eq=False)
class PairedEvents:
    """For each person, the events of one recording to enrol and of another to test."""

    people: list[str]
    gallery: list[Rows]
    probes: list[Rows]

    @classmethod
    def of(cls, block: Block, events: Mapping[Entry, Arrays], matcher: str) -> "PairedEvents":
        return cls(
            [entry.person for entry in block.gallery],
            [events[entry][matcher] for entry in block.gallery],
            [events[entry][matcher] for entry in block.probes],
        )

    def halves(self, splits: int, seed: int) -> list[tuple["PairedEvents", "PairedEvents"]]:
        """For each split, the people to fit on and the people to test on."""
        random, half = np.random.default_rng(seed), len(self.people) // 2
        orders = [random.permutation(len(self.people)) for _ in range(splits)]
        return [(self._only(order[half:]), self._only(order[:half])) for order in orders]

    def _only(self, indices: NDArray[np.int64]) -> "PairedEvents":
        chosen = sorted(indices)
        return PairedEvents(
            [self.people[i] for i in chosen],
            [self.gallery[i] for i in chosen],
            [self.probes[i] for i in chosen],
        )
