"""What a matcher is. docs/how-it-works.md shows how to write one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.model import Fitted, Model
from gazeward_agent.settings import FusionName
from gazeward_agent.signal.tables import EVENTS, Floats, Rows, Tables, stacked
from gazeward_agent.signal.trace import Trace

# Plain arrays, so that a template is cached without pickling.
Template: TypeAlias = dict[str, NDArray[np.float64]]
Summariser: TypeAlias = Callable[[Tables], Template]


class Extractor(Protocol):
    """For one stream. Nothing in it is fitted, so its rows can be cached."""

    def __init__(self, rate_hz: float) -> None: ...

    def push(self, trace: Trace) -> Rows:
        """The rows that these samples complete, the same however the stream is cut."""
        ...


class Columns(NamedTuple):
    """The measures on which a score calibration is fitted."""

    likeness: Sequence[int]  # may never count against a match
    context: Sequence[int] = ()


class Matcher(ABC):
    """A subclass needs a `name`, `template` and `compare`. All else has a default."""

    name: ClassVar[str]
    # With none, the matcher reads the table of fixations and saccades.
    extractor: ClassVar[type[Extractor] | None] = None
    features: ClassVar[Sequence[str]] = ()  # the names of the similarities that `measures` gives
    fusions: ClassVar[Sequence[FusionName]] = ("wm",)
    identity_columns: ClassVar[Columns] = Columns([1])
    continuity_columns: ClassVar[Columns] = Columns([1, 2])
    sameness_columns: ClassVar[Columns] = Columns([1])
    least_threshold: ClassVar[float] = -np.inf

    def __init__(self, model: Model, fusion: FusionName = "wm") -> None:  # noqa: B027
        """Take from the model whatever `fit` put there."""

    @classmethod
    def fit(cls, recordings: Sequence[tuple[str, Rows]]) -> Fitted:
        """From the training people's extracted rows, each under its person."""
        return Fitted({}, {})

    @classmethod
    def table(cls) -> str:
        """The table that it reads, whose rows count as the eye's movements."""
        return cls.name if cls.extractor else EVENTS

    @property
    def rule(self) -> str:
        """The name of its calibration and thresholds in a model."""
        return self.name

    def encode(self, rows: Rows) -> Rows:
        """Apply what was fitted to each extracted row by itself, keeping column 0."""
        return rows

    @abstractmethod
    def template(self, rows: Rows) -> Template:
        """Summarise one person's encoded rows, of which there may be none."""

    @abstractmethod
    def compare(self, probe: Template, templates: Sequence[Template]) -> Floats:
        """A score for each template: higher is more alike, NaN if there is too little to judge."""

    def encoded(self, tables: Tables) -> Tables:
        return tables | {self.table(): self.encode(tables[self.table()])}

    def summary(self, recordings: Sequence[Tables]) -> Template:
        """From encoded tables: a template, with the amount of gaze behind it."""
        rows = stacked([each[self.table()] for each in recordings])
        return self.template(rows) | {"amount": np.array([float(len(rows))])}

    def summariser(self) -> Summariser:
        """`summary` for one stream's window as it rolls, which a matcher may make use of."""
        return lambda tables: self.summary([tables])

    def enrol(self, recordings: Sequence[Tables], encoded: Sequence[Tables] = ()) -> Template:
        """An enrolment's summary, from extracted tables, and the same encoded if they have been."""
        is_done = len(encoded) == len(recordings)
        return self.summary(encoded if is_done else list(map(self.encoded, recordings)))

    def measures(self, probe: Template, templates: Sequence[Template]) -> tuple[Floats, Floats]:
        """For each summary, what a calibration turns into an LLR, and each feature's similarity.

        Column 0 of any table of measures is the amount of gaze behind the comparison.
        """
        scores = self.compare(probe, templates)
        return with_amounts(probe, templates, scores), np.empty((len(templates), 0))

    def continuity(self, rows: Rows, moments_ms: Floats, template: Template | None) -> Floats:
        """For each moment, in order, the gaze since against that before it and the enrolment.

        Without an enrolment, the gaze before stands in for one.
        """
        measures = np.empty((len(moments_ms), 3))
        for row, cut in zip(measures, rows[:, 0].searchsorted(moments_ms), strict=True):
            earlier, recent = self.template(rows[:cut]), self.template(rows[cut:])
            row[0] = _joint(cut, len(rows) - cut)
            row[1:] = self.compare(recent, [earlier, template] if template else [earlier])
        return measures


def with_amounts(probe: Template, templates: Sequence[Template], scores: Floats) -> Floats:
    amounts = np.array([each["amount"][0] for each in templates])
    return np.column_stack([_joint(probe["amount"][0], amounts), scores])


def _joint(a: float, b: float | Floats) -> float | Floats:
    """A comparison is as sure as its two sides' errors, added, allow."""
    return a * b / (a + b + 1e-9)
