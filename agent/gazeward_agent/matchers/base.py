"""What a matcher is. docs/research/matchers.md shows how to write one."""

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
# Gives `Matcher.measures` of a probe against templates that it knows.
Comparer: TypeAlias = Callable[[Template], tuple[Floats, Floats]]

_ROWS = "rows behind it"  # a key of a summary, which no plug-in's template will have
_MOST_ROWS = 2000  # some five minutes of fixations and saccades


class Extractor(Protocol):
    """Turns one stream's samples into rows. Nothing in it is fitted, so those can be cached."""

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
    continuity_columns: ClassVar[Columns] = Columns([1])
    sameness_columns: ClassVar[Columns] = Columns([1])
    familiar_columns: ClassVar[Columns | None] = None  # for `FamiliarRule`, which needs `task`
    other_task_column: ClassVar[int]  # and a measure that goes from 0 to 1 as the tasks differ
    least_threshold: ClassVar[float] = -np.inf

    def __init__(self, model: Model, fusion: FusionName = "wm") -> None:  # noqa: B027
        """Take from the model whatever `fit` put there."""

    @classmethod
    def fit(cls, recordings: Sequence[tuple[str, Rows]]) -> Fitted:
        """Fit the matcher's part of a model, on pairs of a person and their extracted rows."""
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

    def sums(self, rows: Rows) -> Template:
        """A template of encoded rows that `added` can add to. It also holds the amount of gaze."""
        return self.template(rows) | with_rows(rows)

    def added(self, summary: Template, sums: Template) -> Template:
        """`summary`, which may itself be only sums, with the gaze of `sums` added to it."""
        return self.sums(_bounded(np.vstack([summary[_ROWS], sums[_ROWS]])))

    def summary(self, recordings: Sequence[Tables]) -> Template:
        """The `sums` of encoded tables, and anything else that the matcher compares."""
        return self.sums(stacked([each[self.table()] for each in recordings]))

    def enrol(self, recordings: Sequence[Tables], encoded: Sequence[Tables] = ()) -> Template:
        """An enrolment's summary, from extracted tables. Give `encoded` too, to save that work."""
        is_done = len(encoded) == len(recordings)
        return self.summary(encoded if is_done else list(map(self.encoded, recordings)))

    def measures(self, probe: Template, templates: Sequence[Template]) -> tuple[Floats, Floats]:
        """Two tables with a row for each template: measures for an LLR, and features' similarities.

        Column 0 of any table of measures is the amount of gaze behind the comparison.
        """
        scores = self.compare(probe, templates)
        return with_amounts(probe, templates, scores), np.empty((len(templates), 0))

    def against(self, templates: Sequence[Template], *, quick: bool = False) -> Comparer:
        """`measures` for many probes. If `quick`, it may leave out the costly, minor ones."""
        return lambda probe: self.measures(probe, templates)

    def continuity(self, rows: Rows, moments_ms: Floats, before: Template | None) -> Floats:
        """For each moment, in order, the measures of the later rows against all earlier gaze."""
        found = []
        for cut in rows[:, 0].searchsorted(moments_ms):
            earlier, recent = self.sums(rows[:cut]), self.sums(rows[cut:])
            found.append(
                self.measures(recent, [self.added(before, earlier) if before else earlier])
            )
        return np.vstack([measures for measures, _ in found])

    def strangeness(self, template: Template) -> float:
        """How much an enrolment owes to its set-up, on any scale; NaN if that cannot be told."""
        return np.nan

    def task(self, template: Template) -> Floats:
        """A unit vector that is alike for gaze at one task, whoever gave it."""
        return np.ones(1)


def with_rows(rows: Rows) -> Template:
    """The rows themselves and their number. With those, gaze can be added to any template."""
    return {_ROWS: _bounded(rows), "amount": np.array([float(len(rows))])}


def _bounded(rows: Rows) -> Rows:
    """The rows, or only the first and the last if there are too many."""
    half = _MOST_ROWS // 2
    return rows if len(rows) <= _MOST_ROWS else np.vstack([rows[:half], rows[-half:]])


def with_amounts(probe: Template, templates: Sequence[Template], scores: Floats) -> Floats:
    """A table of measures: the amount of gaze behind each score, and the score."""
    own, others = probe["amount"][0], np.array([each["amount"][0] for each in templates])
    return np.column_stack([own * others / (own + others + 1e-9), scores])  # the two errors add up
