"""The statistics that both papers draw from their random splits."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from gazeward_agent.signal.tables import Floats
from gazeward_trainer import metrics
from gazeward_trainer.evaluation.scores import Scores

ROC_FAR = np.logspace(-3, 0, 61)
ENTROPY_BINS = 256


class Spread(msgspec.Struct, frozen=True):
    """A figure over the splits. They share people, so the interval is not the population's."""

    mean: float
    sd: float
    ci95: tuple[float, float]
    values: list[float]

    @classmethod
    def of(cls, figures: ArrayLike) -> "Spread":
        values = np.asarray(figures, np.float64)
        mean = float(values.mean())
        if len(values) == 1:
            return cls(mean, np.nan, (np.nan, np.nan), [mean])
        sd = float(values.std(ddof=1))
        margin = float(stats.t.ppf(0.975, len(values) - 1) * sd / np.sqrt(len(values)))
        return cls(mean, sd, (mean - margin, mean + margin), values.tolist())

    @classmethod
    def of_rates(cls, rates: ArrayLike) -> "Spread":
        """The same, with the interval kept between 0 and 1, which few splits can overshoot."""
        spread = cls.of(rates)
        return msgspec.structs.replace(spread, ci95=tuple(np.clip(spread.ci95, 0, 1).tolist()))


class Anova(msgspec.Struct, frozen=True):
    figure: str
    across: str
    df: tuple[int, int]
    f: float
    p: float


class SplitResult(NamedTuple):
    """What is kept of one split's scores."""

    eer: float
    cmc: Floats
    tpr: Floats  # at each of ROC_FAR
    unscored: float

    @classmethod
    def of(cls, table: Scores) -> "SplitResult":
        tpr = tpr_at(table.genuine, table.impostor)
        return cls(table.eer(), table.cmc(), tpr, float(np.isnan(table.genuine).mean()))


class Accuracy(msgspec.Struct, frozen=True):
    eer: Spread
    rank1: Spread
    unscored: float  # the share of genuine pairs in which a side held too little

    @classmethod
    def of(cls, splits: Sequence[SplitResult]) -> "Accuracy":
        return cls(
            Spread.of_rates([split.eer for split in splits]),
            Spread.of_rates([split.cmc[0] for split in splits]),
            float(np.mean([split.unscored for split in splits])),
        )


class Curves(msgspec.Struct, frozen=True):
    """The ROC, averaged vertically over the splits, and the mean CMC."""

    far: list[float]
    tpr: list[float]
    cmc: list[float]

    @classmethod
    def of(cls, splits: Sequence[SplitResult]) -> "Curves":
        tpr = np.mean([split.tpr for split in splits], axis=0)
        cmc = np.mean([split.cmc for split in splits], axis=0)
        return cls(ROC_FAR.tolist(), tpr.tolist(), cmc.tolist())


def tpr_at(genuine: Floats, impostor: Floats) -> Floats:
    """The true-accept rate at each of ROC_FAR, interpolated between the ROC's corners."""
    curve = metrics.roc_corners(genuine, impostor)
    return np.asarray(np.interp(ROC_FAR, curve.far[::-1], 1 - curve.frr[::-1]))


def anova(figure: str, across: str, groups: Sequence[ArrayLike]) -> Anova:
    """A one-way analysis of variance. F and p are NaN if nothing varies."""
    with warnings.catch_warnings(action="ignore"):
        f, p = stats.f_oneway(*groups)
    count = sum(np.size(group) for group in groups)
    return Anova(figure, across, (len(groups) - 1, count - len(groups)), float(f), float(p))


def entropy_bits(scores: Floats) -> float:
    """Shannon entropy over 256 equal bins of the unit interval.

    The paper names no bins; these give its 7.80 bits for 1000 uniform numbers.
    """
    return float(stats.entropy(np.histogram(scores, ENTROPY_BINS, (0, 1))[0], base=2))


def randomness_p(scores: Floats) -> dict[str, float]:
    """The p-values of the scores being uniform, being normal, and coming in random order."""
    if len(scores) < 2 or np.ptp(scores) == 0:
        return dict.fromkeys(("uniform", "normal", "runs"), np.nan)
    return {
        "uniform": float(stats.kstest(scores, stats.uniform.cdf, method="asymp").pvalue),
        "normal": float(stats.kstest(stats.zscore(scores), stats.norm.cdf, method="asymp").pvalue),
        "runs": runs_p(scores),
    }


def runs_p(values: Floats) -> float:
    """The Wald-Wolfowitz test of runs above and below the mean, by the normal approximation."""
    above = values > values.mean()
    runs = 1 + np.count_nonzero(np.diff(above))
    expected = 1 + 2 * above.sum() * (~above).sum() / len(values)
    variance = (expected - 1) * (expected - 2) / (len(values) - 1)
    return float(2 * stats.norm.sf(abs(runs - expected) / np.sqrt(variance)))


def density(scores: Floats, grid: Floats) -> Floats:
    """A Gaussian kernel estimate; zero if the scores do not vary."""
    known = scores[np.isfinite(scores)]
    if len(known) < 2 or np.ptp(known) < 1e-9:
        return np.zeros(len(grid))
    return np.asarray(stats.gaussian_kde(known)(grid))
