"""Fitting CEM-P: each feature's spread, and its weight."""

from collections.abc import Sequence

import numpy as np

from gazeward_agent.matchers.base import Template
from gazeward_agent.matchers.cemp import (
    FEATURES,
    NAMES,
    PART,
    CempPart,
    differences,
    gaussian_similarity,
    summary,
)
from gazeward_agent.model import Fitted
from gazeward_agent.signal.ivt import HOLLAND
from gazeward_agent.signal.tables import Floats, Rows
from gazeward_trainer.datasets import Entry
from gazeward_trainer.fitting.trials import Trials, galleries, genuine_and_impostor
from gazeward_trainer.metrics import eer

_WEIGHTS = range(101)
# Alone, a feature has the same EER at any weight. Mid-scale lets the others weigh more or less.
_FIRST_WEIGHT = 50
_LEAST_SIGMA = 1e-9


def fit_cemp(recordings: Sequence[tuple[Entry, Rows]], seed: int) -> Fitted:
    """Everything that CempMatcher needs, from the rows of CempExtractor."""
    summaries = [(entry, summary(rows)) for entry, rows in recordings]
    sigmas = fit_sigmas([summarised for _, summarised in summaries])
    trials = [
        Trials(
            gaussian_similarity(all_differences([probe for _, probe in probes], templates), sigmas),
            np.array([mate for mate, _ in probes]),
        )
        for templates, probes in galleries(summaries, seed)
    ]
    weights = forward_search(*genuine_and_impostor(trials))
    part = CempPart(HOLLAND, NAMES, tuple(weights.tolist()), tuple(sigmas.tolist()))
    return Fitted({PART: part}, {})


def fit_sigmas(summaries: Sequence[Template]) -> Floats:
    """Each feature's standard deviation over the recordings that could be scored."""
    values = [s["values"] for s in summaries if not np.isnan(s["values"]).any()]
    spread = np.std(values, axis=0, ddof=1) if len(values) > 1 else np.zeros(len(FEATURES))
    return np.maximum(spread, _LEAST_SIGMA)


def all_differences(probes: Sequence[Template], templates: Sequence[Template]) -> Floats:
    """Shape (probes, templates, 14)."""
    return np.array([differences(probe, templates) for probe in probes])


def forward_search(genuine: Floats, impostor: Floats) -> Floats:
    """Holland's ForwardSearch: for each feature in turn, the lowest weight with the lowest EER."""
    weights = np.zeros(genuine.shape[1])
    weights[0] = _FIRST_WEIGHT
    for i in range(1, len(weights)):
        # Dividing by the sum of weights would change no ranking, and so no EER.
        own, other = genuine @ weights, impostor @ weights
        errors = [eer(own + w * genuine[:, i], other + w * impostor[:, i]) for w in _WEIGHTS]
        weights[i] = _WEIGHTS[int(np.argmin(errors))]
    return weights
