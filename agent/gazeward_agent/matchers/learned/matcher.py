"""The learned matcher and its part of a model."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from gazeward_agent.compiled import kernel
from gazeward_agent.matchers.base import Floats, Rows, Template, stacked
from gazeward_agent.matchers.learned import pooling
from gazeward_agent.matchers.learned.pooling import (
    EMBEDDING,
    LARGE,
    POWER,
    TASK_WEIGHT,
    UPRIGHT,
    WEIGHT,
)
from gazeward_agent.matchers.learned.twins import Copy, copied, spread_over
from gazeward_agent.matchers.learned.waveforms import (
    LAYOUT,
    Layout,
    WaveformExtractor,
    displacement_deg,
)
from gazeward_agent.model import Model, ModelError
from gazeward_agent.onnx_runner import Graph

PART = "learned"
NETWORK_FILE = "learned_network.onnx"
OUTPUT = "encoded"  # a weight, and the embedding about the training people's centre

_SMALL_DEG = 2.0  # smaller saccades are mostly corrections, which say little of the task
_BATCH = 512


class Twin(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    copy: Copy
    centre: list[float]  # of the training people's embeddings, when they are copied so


class LearnedPart(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    layout: Layout
    focus: list[float]  # how much each axis of the embedding counts in a distance
    twins: Annotated[list[Twin], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        if any(len(twin.centre) != len(self.focus) for twin in self.twins):
            raise ValueError("each twin's centre needs a value for each axis")


def focus_of(people: Floats) -> list[float]:
    """From people's embeddings. Axes on which they hardly differ add only noise to a distance."""
    variety = (people**2).mean(axis=0)
    focus: list[float] = (variety / (variety + 2 * variety.mean())).tolist()
    return focus


class LearnedMatcher:
    def __init__(self, model: Model) -> None:
        self._part = model.part(PART, LearnedPart)
        if self._part.layout != LAYOUT:
            raise ModelError("This model's network reads other waveforms: train it again.")
        self._network = Graph(model.file(NETWORK_FILE), OUTPUT)
        self._focus = np.array(self._part.focus)
        self._nobody = {"embedding": np.empty(0), "twins": np.zeros((2, len(self._focus)))}

    def extractor(self, rate_hz: float) -> WaveformExtractor:
        return WaveformExtractor(rate_hz)

    def encode(self, rows: Rows) -> Rows:
        encoded = np.empty((len(rows), EMBEDDING + len(self._focus)))
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            _weigh(batch, self._network(batch), self._focus, encoded[start : start + _BATCH])
        return encoded

    def template(self, recordings: Sequence[Rows]) -> Template:
        return {"embedding": pooling.total(stacked(recordings))}

    def twins(self, extracted: Rows) -> Template:
        """What an enrolment's template holds besides: see `pooling.compare`."""
        rows = spread_over(extracted)
        sums = np.array(
            [pooling.total(self.encode(copied(rows, t.copy))) for t in self._part.twins]
        )
        with np.errstate(invalid="ignore"):  # without a saccade, everything is NaN
            found = sums[:, EMBEDDING:] / sums[:, [WEIGHT]] - [t.centre for t in self._part.twins]
        units = found / np.linalg.norm(found, axis=1, keepdims=True)
        return {"twins": np.vstack([found.mean(axis=0), units])}

    def compare(self, probe: Template, templates: Sequence[Template]) -> Floats:
        return self.measures(probe, templates)[:, pooling.CENTRED_COSINE]

    def measures(self, probe: Template, templates: Sequence[Template]) -> Floats:
        enrolled = np.array([each["embedding"] for each in templates])
        twins = np.array([each["twins"] for each in templates])
        return pooling.against_many(probe["embedding"], enrolled, twins, self._focus)

    def continuity(self, window: Rows, moments_ms: Floats, template: Template | None) -> Floats:
        own = template or self._nobody
        return pooling.across_moments(
            window, moments_ms, own["embedding"], own["twins"], self._focus
        )


@kernel
def _weigh(rows: Rows, output: NDArray[np.float32], focus: Floats, encoded: Rows) -> None:
    for i in range(len(rows)):
        across_deg, up_deg = displacement_deg(rows[i])
        size = across_deg**2 + up_deg**2
        encoded[i, 0], encoded[i, WEIGHT] = rows[i, 0], output[i, 0]
        encoded[i, TASK_WEIGHT] = size / (size + _SMALL_DEG**2)
        encoded[i, UPRIGHT] = up_deg**2 / (size + _SMALL_DEG**2)
        encoded[i, LARGE] = output[i, 0] * encoded[i, TASK_WEIGHT]
        encoded[i, POWER] = 0.0
        for axis in range(len(focus)):
            value = output[i, 1 + axis]
            encoded[i, EMBEDDING + axis] = output[i, 0] * value
            encoded[i, POWER] += output[i, 0] * focus[axis] * value * value
