"""The protocol of Holland and Komogortsev (2013), section III."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.stats import pearsonr

from gazeward_agent.matchers.cemp import NAMES, gaussian_similarity, summary
from gazeward_agent.matchers.fusion import weighted_mean
from gazeward_agent.signal.tables import Floats
from gazeward_trainer.datasets.pairing import Condition, Setting
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation import statistics
from gazeward_trainer.evaluation.groups import GroupResult, by_group
from gazeward_trainer.evaluation.papers.halves import PairedEvents
from gazeward_trainer.evaluation.scores import Scores
from gazeward_trainer.evaluation.settings import EvaluationSettings
from gazeward_trainer.evaluation.statistics import Accuracy, Anova, Curves, SplitResult, Spread
from gazeward_trainer.fitting.cemp import all_differences, fit_sigmas, forward_search
from gazeward_trainer.fitting.trials import Trials, genuine_and_impostor
from gazeward_trainer.metrics import d_prime

FUSED = "fusion"
SCORE_GRID = np.linspace(0, 1, 101)


class FeatureResult(msgspec.Struct, frozen=True):
    weight: Spread | None  # the fusion has none
    d_prime: Spread
    entropy_bits: Spread
    accuracy: Accuracy
    highest_p: dict[str, float]  # in any split, of the uniformity, normality and runs tests


class HollandResult(msgspec.Struct, frozen=True):
    setting: Setting
    people: int
    features: dict[str, FeatureResult]  # the 14, and then their fusion
    curves: Curves
    genuine_density: list[float]  # of the fused score, at 0, 0.01, ... 1
    impostor_density: list[float]
    groups: list[GroupResult]


class HollandEffects(msgspec.Struct, frozen=True):
    anovas: list[Anova]
    entropy_d_prime_r: float
    entropy_d_prime_p: float


class _Measures(NamedTuple):
    outcome: SplitResult
    d_prime: float
    entropy_bits: float
    p: dict[str, float]


class _HollandSplit(NamedTuple):
    weights: dict[str, float]
    measures: dict[str, _Measures]
    densities: list[Floats]
    fused: Scores


def score_split(
    fit: PairedEvents, test: PairedEvents
) -> tuple[dict[str, float], dict[str, Scores]]:
    """Fit sigmas and weights on one half, and give the weights and the other half's scores."""
    probes, gallery = ([summary(rows) for rows in side] for side in (fit.probes, fit.gallery))
    sigmas = fit_sigmas(probes + gallery)
    fitting = gaussian_similarity(all_differences(probes, gallery), sigmas)
    weights = forward_search(*genuine_and_impostor([Trials(fitting, np.arange(len(probes)))]))

    probes, gallery = ([summary(rows) for rows in side] for side in (test.probes, test.gallery))
    testing = gaussian_similarity(all_differences(probes, gallery), sigmas)
    tables = dict(zip(NAMES, np.moveaxis(testing, 2, 0), strict=True))
    tables[FUSED] = weighted_mean(weights)(testing)
    scores = {name: Scores.square(table, test.people) for name, table in tables.items()}
    return dict(zip(NAMES, weights.tolist(), strict=True)), scores


def holland_study(
    condition: Condition, paired: PairedEvents, settings: EvaluationSettings, workers: Workers
) -> tuple[HollandResult, list[Scores]]:
    """The paper's figures, and each split's fused scores."""
    halves = paired.halves(settings.splits, settings.seed)
    splits = list(workers.map(_split, halves, f"Holland: {condition.setting}"))
    genuine, impostor = np.mean([split.densities for split in splits], axis=0).tolist()
    fused = [split.fused for split in splits]
    result = HollandResult(
        condition.setting,
        len(paired.people),
        {name: _feature(name, splits) for name in (*NAMES, FUSED)},
        Curves.of([split.measures[FUSED].outcome for split in splits]),
        genuine,
        impostor,
        by_group(condition.entries, [[table] for table in fused]),
    )
    return result, fused


def _split(halves: tuple[PairedEvents, PairedEvents]) -> _HollandSplit:
    weights, scores = score_split(*halves)
    measures = {}
    for name, table in scores.items():
        made = table.values[np.isfinite(table.values)]
        measures[name] = _Measures(
            SplitResult.of(table),
            d_prime(table.genuine, table.impostor),
            statistics.entropy_bits(made),
            statistics.randomness_p(made),
        )
    fused = scores[FUSED]
    densities = [statistics.density(s, SCORE_GRID) for s in (fused.genuine, fused.impostor)]
    return _HollandSplit(weights, measures, densities, fused)


def _feature(name: str, splits: Sequence[_HollandSplit]) -> FeatureResult:
    measures = [split.measures[name] for split in splits]
    return FeatureResult(
        None if name == FUSED else Spread.of([split.weights[name] for split in splits]),
        Spread.of([m.d_prime for m in measures]),
        Spread.of([m.entropy_bits for m in measures]),
        Accuracy.of([m.outcome for m in measures]),
        {test: float(np.max([m.p[test] for m in measures])) for test in measures[0].p},
    )


_FIGURES: dict[str, Callable[[FeatureResult], Spread | None]] = {
    "weight": lambda feature: feature.weight,
    "entropy": lambda feature: feature.entropy_bits,
    "d_prime": lambda feature: feature.d_prime,
    "eer": lambda feature: feature.accuracy.eer,
    "rank1": lambda feature: feature.accuracy.rank1,
}


def effects(results: Sequence[HollandResult]) -> HollandEffects:
    """The paper's ANOVAs on its tables of features by stimuli.

    A single stimulus gives no table, so there the features are compared over the splits.
    """
    anovas, means = [], {}
    for figure, spread_of in _FIGURES.items():
        spreads = [[s for f in r.features.values() if (s := spread_of(f))] for r in results]
        means[figure] = table = np.array([[spread.mean for spread in row] for row in spreads])
        if len(results) > 1:
            anovas.append(statistics.anova(figure, "stimuli", list(table)))
            anovas.append(statistics.anova(figure, "features", list(table.T)))
        else:
            anovas.append(statistics.anova(figure, "features", [s.values for s in spreads[0]]))
    r, p = pearsonr(means["entropy"].ravel(), means["d_prime"].ravel())
    return HollandEffects(anovas, float(r), float(p))
