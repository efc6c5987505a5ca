"""Which matchers sit together, and the measures that they hand to the calibration.

A table of measures has a row for each comparison. Column 0 is the amount of gaze behind it.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from gazeward_agent.matchers import learned
from gazeward_agent.matchers.base import Floats, Matcher, Template, stacked
from gazeward_agent.matchers.cemb import LIVE, CembMatcher
from gazeward_agent.matchers.cemb.matcher import LIVE_NAMES
from gazeward_agent.matchers.cemp import CempMatcher
from gazeward_agent.matchers.extraction import Extractors, Tables
from gazeward_agent.matchers.learned.pooling import WEIGHT
from gazeward_agent.model import Model
from gazeward_agent.settings import FusionName, MatcherName

_NO_OPINION = 0.5  # about what CEM-B gives anyone's first three saccades


class Panel:
    """One paper's matcher alone. CEM-B always attends, for the similarities that apps show."""

    def __init__(self, model: Model, matcher: MatcherName, fusion: FusionName) -> None:
        self.name = f"cemb_{fusion}" if matcher == "cemb" else matcher
        self.lead = "cemp" if matcher == "cemp" else "cemb"
        self._cemb = CembMatcher(model, fusion)
        self._matchers: dict[str, Matcher] = {"cemb": self._cemb}
        if matcher == "cemp":
            self._matchers["cemp"] = CempMatcher(model)

    @property
    def extractors(self) -> Extractors:
        return {name: matcher.extractor for name, matcher in self._matchers.items()}

    def encode(self, tables: Tables) -> Tables:
        return tables | {name: each.encode(tables[name]) for name, each in self._matchers.items()}

    def template(self, recordings: Sequence[Tables]) -> Template:
        """An enrolment's, from extracted tables."""
        return self.summary([self.encode(each) for each in recordings])

    def summary(self, recordings: Sequence[Tables]) -> Template:
        """From encoded tables: every matcher's arrays, and the amount of gaze behind them."""
        summary: Template = {}
        for name, matcher in self._matchers.items():
            summary |= matcher.template([each[name] for each in recordings])
        return summary | {"amount": np.array([self._amount(summary, recordings)])}

    def identity(self, probe: Template, templates: Sequence[Template]) -> tuple[Floats, Floats]:
        """A summary's measures for each template, and CEM-B's similarities."""
        similarities = self._cemb.similarities(probe, templates)
        scores = (
            self._cemb.fuse(similarities)
            if self.lead == "cemb"
            else self._matchers[self.lead].compare(probe, templates)
        )
        amounts = _joint(probe["amount"][0], np.array([each["amount"][0] for each in templates]))
        return np.column_stack([amounts, scores]), similarities

    def continuity(self, window: Tables, moments_ms: Floats, template: Template | None) -> Floats:
        """For each moment, in order, the gaze since against that before it and the enrolment.

        Without an enrolment, the gaze before stands in for one.
        """
        matcher, rows = self._matchers[self.lead], window[self.lead]
        measures = np.empty((len(moments_ms), 3))
        for row, cut in zip(measures, rows[:, 0].searchsorted(moments_ms), strict=True):
            earlier, recent = matcher.template([rows[:cut]]), matcher.template([rows[cut:]])
            row[0] = _joint(cut, len(rows) - cut)
            row[1:] = matcher.compare(recent, [earlier, template] if template else [earlier])
        return measures

    def _amount(self, summary: Template, recordings: Sequence[Tables]) -> float:
        return float(sum(len(each[self.lead]) for each in recordings))


class FusedPanel(Panel):
    """The learned matcher, with CEM-B's rolling distributions."""

    def __init__(self, model: Model) -> None:
        super().__init__(model, "cemb", "wm")
        self.name, self.lead = "fused", learned.PART
        self._learned = learned.LearnedMatcher(model)
        self._matchers[learned.PART] = self._learned

    def template(self, recordings: Sequence[Tables]) -> Template:
        extracted = stacked([each[self.lead] for each in recordings])
        return super().template(recordings) | self._learned.twins(extracted)

    def identity(self, probe: Template, templates: Sequence[Template]) -> tuple[Floats, Floats]:
        similarities = self._cemb.similarities(probe, templates)
        measures = np.empty((len(templates), learned.MEASURES + 1))
        measures[:, :-1] = self._learned.measures(probe, templates)
        # CEM-B needs more saccades than the network, and until then has no opinion.
        scores = self._cemb.fuse(similarities)
        measures[:, -1] = np.where(np.isnan(scores), _NO_OPINION, scores)
        return measures, similarities

    def continuity(self, window: Tables, moments_ms: Floats, template: Template | None) -> Floats:
        return self._learned.continuity(window[self.lead], moments_ms, template)

    def _amount(self, summary: Template, recordings: Sequence[Tables]) -> float:
        return float(summary["embedding"][WEIGHT])


def named(similarities: Floats) -> Mapping[str, float]:
    """One row of CEM-B's similarities, without those that mean nothing in a rolling window."""
    values = similarities.tolist()
    if math.isnan(values[0]):
        return {}
    return {name: values[i] for name, i in zip(LIVE_NAMES, LIVE, strict=True)}


def _joint(a: float, b: float | Floats) -> float | Floats:
    """A comparison is as sure as its two sides' errors, added, allow."""
    return a * b / (a + b + 1e-9)
