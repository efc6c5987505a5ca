"""The learned matcher and its part of a model."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers.base import Comparer, Matcher, Template
from gazeward_agent.matchers.learned import measures, pooling
from gazeward_agent.matchers.learned.pooling import (
    ALL,
    DIRECTION,
    EMBEDDING,
    LARGE,
    POWER,
    SIZE,
    TASK_WEIGHT,
    UPRIGHT,
    WEIGHT,
    place_among_types,
)
from gazeward_agent.matchers.learned.twins import Copy, copied, spread_over
from gazeward_agent.matchers.learned.waveforms import (
    Layout,
    WaveformExtractor,
    displacement_deg,
    take_out_pursuit,
)
from gazeward_agent.model import Model, ModelError
from gazeward_agent.onnx_runner import Graph
from gazeward_agent.settings import FusionName
from gazeward_agent.signal.tables import Floats, Rows, Tables, stacked
from gazeward_protocol.compiled import kernel

PART = "learned"
NETWORK_FILE = "learned_network.onnx"
OUTPUT = "encoded"  # a weight, and the embedding about the training people's centre

_BATCH = 512


class Twin(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    copy: Copy
    centre: list[float]  # of the training people's embeddings, when they are copied so


class Pooling(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    small_deg: float = 2.0  # smaller saccades are mostly corrections, which say little of the task
    # Reading is a few percent vertical, and dots a third. Tasks differ from the first on, and
    # wholly at the second.
    task_tilts: tuple[float, float] = (0.08, 0.22)
    twin_saccades: int = 200  # about a minute of reading; more would only take longer
    no_opinion: float = 0.5  # about what CEM-B gives anyone's first three saccades
    sizes_deg: tuple[float, float, float, float] = (0.5, 1.5, 4.0, 10.0)  # of the types of saccade
    # The weight of one type at which a reference is half trusted for it; None ignores the types.
    type_prior: float | None = 2.0
    pursuit_deg_s: tuple[float, float] | None = (2.0, 4.0)  # see `take_out_pursuit`


class LearnedPart(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    layout: Layout
    focus: list[float]  # how much each axis of the embedding counts in a distance
    twins: Annotated[list[Twin], msgspec.Meta(min_length=1)]
    pooling: Pooling = Pooling()

    def __post_init__(self) -> None:
        if any(len(twin.centre) != len(self.focus) for twin in self.twins):
            raise ValueError("each twin's centre needs a value for each axis")


def focus_of(people: Floats) -> list[float]:
    """From people's embeddings. Axes on which they hardly differ add only noise to a distance."""
    variety = (people**2).mean(axis=0)
    focus: list[float] = (variety / (variety + 2 * variety.mean())).tolist()
    return focus


class LearnedMatcher(Matcher):
    name = PART
    extractor = WaveformExtractor

    def __init__(self, model: Model, fusion: FusionName = "wm") -> None:
        self._part = model.part(PART, LearnedPart)
        if not self._part.layout.is_extracted:
            raise ModelError("This model's network reads other waveforms: train it again.")
        self._network = Graph(model.file(NETWORK_FILE), OUTPUT)
        self._focus = np.array(self._part.focus)
        own = self._part.pooling
        self._metric = self._focus, own.task_tilts, own.type_prior or np.inf, own.no_opinion
        self._no_twins = np.zeros((2, len(self._focus)))
        self._nothing = np.zeros((ALL + 1, EMBEDDING + len(self._focus)))

    def encode(self, rows: Rows) -> Rows:
        encoded = np.empty((len(rows), EMBEDDING + len(self._focus)))
        own, columns = self._part.pooling, self._part.layout.columns
        for start in range(0, len(rows), _BATCH):
            out = encoded[start : start + _BATCH]
            # Rows left over from fours are rounded otherwise, and no block size may matter.
            batch = rows.take(start + np.arange(len(out) + -len(out) % 4), axis=0, mode="clip")
            if own.pursuit_deg_s:
                take_out_pursuit(batch, *own.pursuit_deg_s)
            output = self._network(batch[:, :columns])
            _weigh(batch[: len(out)], output, self._focus, own.small_deg, own.sizes_deg, out)
        return encoded

    def template(self, rows: Rows) -> Template:
        return self.sums(rows)

    def sums(self, rows: Rows) -> Template:
        return _with_amount(pooling.sums_of(rows))

    def added(self, summary: Template, sums: Template) -> Template:
        return summary | _with_amount(summary["sums"] + sums["sums"])

    def enrol(self, recordings: Sequence[Tables], encoded: Sequence[Tables] = ()) -> Template:
        extracted = stacked([each[self.table()] for each in recordings])
        return super().enrol(recordings, encoded) | self.twins(extracted)

    def twins(self, extracted: Rows) -> Template:
        """For an enrolment's template: the twins' centre, and each as a unit vector."""
        rows = spread_over(extracted, self._part.pooling.twin_saccades)
        sums = np.array(
            [pooling.total(self.encode(copied(rows, t.copy))) for t in self._part.twins]
        )
        with np.errstate(invalid="ignore"):  # without a saccade, everything is NaN
            found = sums[:, EMBEDDING:] / sums[:, [WEIGHT]] - [t.centre for t in self._part.twins]
        units = found / np.linalg.norm(found, axis=1, keepdims=True)
        return {"twins": np.vstack([found.mean(axis=0), units])}

    def compare(self, probe: Template, templates: Sequence[Template]) -> Floats:
        return self.measures(probe, templates)[0][:, measures.CENTRED_COSINE]

    def measures(self, probe: Template, templates: Sequence[Template]) -> tuple[Floats, Floats]:
        return self.against(templates)(probe)

    def against(self, templates: Sequence[Template], *, quick: bool = False) -> Comparer:
        sums = np.array([each["sums"] for each in templates])
        twins = np.array([each.get("twins", self._no_twins) for each in templates])
        alike = np.empty((len(templates), 0))
        return lambda probe: (
            measures.against_each(probe["sums"], sums, twins, self._metric),
            alike,
        )

    def continuity(self, rows: Rows, moments_ms: Floats, before: Template | None) -> Floats:
        sums = before["sums"] if before else self._nothing
        twins = (before or {}).get("twins", self._no_twins)
        return measures.across_moments(rows, moments_ms, sums, twins, self._metric)

    def strangeness(self, template: Template) -> float:
        """The cosine to its nearest twin. A set-up that shifts all vectors makes those alike."""
        own = template["sums"][ALL, EMBEDDING:]
        with np.errstate(all="ignore"):  # without a saccade, it is NaN
            return float((template["twins"][1:] @ own).max() / np.linalg.norm(own))

    def task(self, template: Template) -> Floats:
        weights = np.maximum(template["sums"][:ALL, WEIGHT], 0.0)
        return np.asarray(np.sqrt(weights / (weights.sum() or 1.0)))


def _with_amount(sums: Floats) -> Template:
    return {"sums": sums, "amount": sums[ALL, WEIGHT : WEIGHT + 1]}


@kernel
def _weigh(
    rows: Rows,
    output: NDArray[np.float32],
    focus: Floats,
    small_deg: float,
    sizes_deg: tuple[float, float, float, float],
    encoded: Rows,
) -> None:
    for i in range(len(rows)):
        across_deg, up_deg = displacement_deg(rows[i])
        size = across_deg**2 + up_deg**2
        encoded[i, 0], encoded[i, WEIGHT] = rows[i, 0], output[i, 0]
        encoded[i, TASK_WEIGHT] = size / (size + small_deg**2)
        encoded[i, UPRIGHT] = up_deg**2 / (size + small_deg**2)
        encoded[i, LARGE] = output[i, 0] * encoded[i, TASK_WEIGHT]
        encoded[i, SIZE], encoded[i, DIRECTION] = place_among_types(across_deg, up_deg, sizes_deg)
        encoded[i, POWER] = 0.0
        for axis in range(len(focus)):
            value = output[i, 1 + axis]
            encoded[i, EMBEDDING + axis] = output[i, 0] * value
            encoded[i, POWER] += output[i, 0] * focus[axis] * value * value
