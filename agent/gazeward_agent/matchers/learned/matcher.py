"""The learned matcher and its part of a model."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import kernel
from gazeward_agent.matchers.base import Floats, Rows, Template
from gazeward_agent.matchers.learned import pooling
from gazeward_agent.matchers.learned.pooling import EMBEDDING, POWER, TASK_WEIGHT, UPRIGHT, WEIGHT
from gazeward_agent.matchers.learned.waveforms import (
    LAYOUT,
    Layout,
    WaveformExtractor,
    displacement_deg,
)
from gazeward_agent.model import Model, ModelError
from gazeward_agent.onnx_runner import Graph

PART = "learned"
NETWORK_FILE, COHORT_FILE = "learned_network.onnx", "learned_cohort.json"
OUTPUT = "encoded"  # a weight, and the embedding about the training people's centre

_SMALL_DEG = 2.0  # smaller saccades are mostly corrections, which say little of the task
_BATCH = 512


class LearnedPart(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    layout: Layout
    rivals: Annotated[int, msgspec.Meta(ge=2)]  # how many of the cohort normalise a score
    spread: Annotated[float, msgspec.Meta(gt=0)]  # the mean squared length of a person's embedding


class LearnedMatcher:
    """`site` holds the extracted rows of a few people on this set-up, to centre on."""

    def __init__(self, model: Model, site: Sequence[Rows] = ()) -> None:
        self._part = model.part(PART, LearnedPart)
        if self._part.layout != LAYOUT:
            raise ModelError("This model's network reads other waveforms: train it again.")
        self._network = Graph(model.file(NETWORK_FILE), OUTPUT)
        cohort = np.array(msgspec.json.decode(model.file(COHORT_FILE), type=list[list[float]]))
        self._cohort = np.ascontiguousarray(cohort.T)
        self._rivals = min(self._part.rivals, len(cohort))
        # Axes on which people hardly differ would add only noise to a distance.
        variety = (cohort**2).mean(axis=0)
        self._focus = variety / (variety + 2 * variety.mean())
        self._centre, self._shared = np.zeros(cohort.shape[1]), 0.0
        if site:
            self._centre_on([_embedding(pooling.total(self.encode(rows))) for rows in site])

    def _centre_on(self, embeddings: Sequence[Floats]) -> None:
        """Move the centre only as far as so few people can show that it has moved."""
        mean, error = np.mean(embeddings, axis=0), self._part.spread / len(embeddings)
        trust = max(0.0, 1 - error / float(mean @ mean))
        self._centre = trust * mean
        # What error remains is common to everyone, and would pass for likeness.
        self._shared = trust / (trust + len(embeddings))

    def extractor(self, rate_hz: float) -> WaveformExtractor:
        return WaveformExtractor(rate_hz)

    def encode(self, rows: Rows) -> Rows:
        encoded = np.empty((len(rows), EMBEDDING + len(self._centre)))
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            output = self._network(batch)
            _weigh(batch, output, self._centre, self._focus, encoded[start : start + _BATCH])
        return encoded

    def template(self, recordings: Sequence[Rows]) -> Template:
        sums = pooling.total(np.vstack(recordings))
        return {"embedding": np.append(sums, pooling.rivals(sums, self._cohort, self._rivals))}

    def compare(self, window: Rows, templates: Sequence[Template]) -> Floats:
        return self.measures(window, templates)[:, pooling.LIKENESS]

    def measures(self, window: Rows, templates: Sequence[Template]) -> Floats:
        enrolled = np.array([each["embedding"] for each in templates])
        return pooling.against_many(
            window, enrolled, self._cohort, self._rivals, self._focus, self._shared
        )

    def continuity(self, window: Rows, splits: Floats, template: Template) -> Floats:
        return pooling.across_splits(
            window, splits, np.array(template["embedding"]), self._focus, self._shared
        )

    def is_ordinary(self, template: Template) -> bool:
        """A set-up that the network has not seen puts everyone far from the centre."""
        sums = template["embedding"][:-2]
        return bool(
            sums[EMBEDDING:] @ sums[EMBEDDING:] <= 4 * self._part.spread * sums[WEIGHT] ** 2
        )


def _embedding(sums: Floats) -> Floats:
    return np.asarray(sums[EMBEDDING:] / sums[WEIGHT])


@kernel
def _weigh(
    rows: Rows, output: NDArray[np.float32], centre: Floats, focus: Floats, encoded: Rows
) -> None:
    for i in range(len(rows)):
        across_deg, up_deg = displacement_deg(rows[i])
        size = across_deg**2 + up_deg**2
        encoded[i, 0], encoded[i, WEIGHT] = rows[i, 0], output[i, 0]
        encoded[i, TASK_WEIGHT] = size / (size + _SMALL_DEG**2)
        encoded[i, UPRIGHT] = up_deg**2 / (size + _SMALL_DEG**2)
        encoded[i, POWER] = 0.0
        for axis in range(len(centre)):
            value = output[i, 1 + axis] - centre[axis]
            encoded[i, EMBEDDING + axis] = output[i, 0] * value
            encoded[i, POWER] += output[i, 0] * focus[axis] * value * value
