"""The protocol of Rigas, Komogortsev and Shadmehr (2016), section 4."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple, get_args

import msgspec
import numpy as np

from gazeward_agent.matchers.cemb import FEATURES
from gazeward_agent.settings import FusionName
from gazeward_trainer.datasets.pairing import Condition, Setting
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.groups import GroupResult, by_group
from gazeward_trainer.evaluation.papers.halves import PairedEvents
from gazeward_trainer.evaluation.scores import Scores
from gazeward_trainer.evaluation.settings import EvaluationSettings
from gazeward_trainer.evaluation.statistics import Accuracy, Anova, Curves, SplitResult, anova
from gazeward_trainer.fitting.cemb import all_pairs, average_b, fit_b
from gazeward_trainer.fitting.fusion import fit_fusion
from gazeward_trainer.fitting.trials import Trials

CASES = {
    "C1": ("original",),
    "C2": ("original", "vigor"),
    "C3": ("original", "acceleration"),
    "C4": ("original", "vigor", "acceleration"),
}
FUSIONS: tuple[FusionName, ...] = get_args(FusionName)

Cell = tuple[str, FusionName]  # a case and a fusion


class RigasResult(msgspec.Struct, frozen=True):
    setting: Setting
    people: int
    b_avg_deg: list[float]  # horizontal and vertical, the mean over the splits
    accuracy: dict[str, dict[str, Accuracy]]  # by case, then by fusion
    curves: dict[str, Curves]  # by case, under SM
    anovas: list[Anova]
    groups: list[GroupResult]  # under C4 and the chosen fusion


class _RigasSplit(NamedTuple):
    b_avg_deg: tuple[float, float]
    outcomes: dict[Cell, SplitResult]
    headline: Scores


def score_split(
    fit: PairedEvents, test: PairedEvents, cells: Iterable[Cell], settings: EvaluationSettings
) -> tuple[tuple[float, float], dict[Cell, Scores]]:
    """Fit b_avg and the fusions on one half, and give b_avg and the other half's scores."""
    b_avg_deg = average_b(
        [fit_b(np.vstack(both)) for both in zip(fit.gallery, fit.probes, strict=True)]
    )
    fitting, testing = (
        all_pairs(half.probes, half.gallery, b_avg_deg, FEATURES, settings.distance)
        for half in (fit, test)
    )
    scores = {}
    for case, name in cells:
        chosen = np.array([feature.group in CASES[case] for feature in FEATURES])
        trials = Trials(fitting[:, :, chosen], np.arange(len(fit.people)))
        fusion = fit_fusion(name, [trials], settings.seed)
        fused = fusion(testing[:, :, chosen].reshape(-1, chosen.sum()))
        scores[case, name] = Scores.square(fused.reshape(testing.shape[:2]), test.people)
    return b_avg_deg, scores


def rigas_study(
    condition: Condition, paired: PairedEvents, settings: EvaluationSettings, workers: Workers
) -> tuple[RigasResult, list[Scores]]:
    """The paper's figures, and each split's scores under C4 and the chosen fusion."""
    halves = paired.halves(settings.splits, settings.seed)
    splits = list(workers.map(partial(_split, settings), halves, f"Rigas: {condition.setting}"))
    outcomes = {cell: [split.outcomes[cell] for split in splits] for cell in splits[0].outcomes}
    accuracy: dict[str, dict[str, Accuracy]] = {
        case: {name: Accuracy.of(outcomes[case, name]) for name in FUSIONS} for case in CASES
    }
    headlines = [split.headline for split in splits]
    result = RigasResult(
        condition.setting,
        len(paired.people),
        np.mean([split.b_avg_deg for split in splits], axis=0).tolist(),
        accuracy,
        {case: Curves.of(outcomes[case, "sm"]) for case in CASES},
        [test for figure in ("eer", "rank1") for test in _anovas(figure, accuracy)],
        by_group(condition.entries, [[table] for table in headlines]),
    )
    return result, headlines


def _split(settings: EvaluationSettings, halves: tuple[PairedEvents, PairedEvents]) -> _RigasSplit:
    b_avg_deg, scores = score_split(*halves, product(CASES, FUSIONS), settings)
    outcomes = {cell: SplitResult.of(table) for cell, table in scores.items()}
    return _RigasSplit(b_avg_deg, outcomes, scores["C4", settings.core.fusion])


def _anovas(figure: str, accuracy: Mapping[str, Mapping[str, Accuracy]]) -> list[Anova]:
    """Each case against the next under SM; then, under C4, all fusions and the best two."""

    def values(case: str, fusion: str) -> list[float]:
        return list(getattr(accuracy[case][fusion], figure).values)

    def across_fusions(names: Sequence[str]) -> Anova:
        across = f"{', '.join(names).upper()} (C4)"
        return anova(figure, across, [values("C4", name) for name in names])

    steps = [
        anova(figure, f"{a}, {b} (SM)", [values(a, "sm"), values(b, "sm")])
        for a, b in pairwise(CASES)
    ]
    ranked = sorted(FUSIONS, key=lambda name: sum(values("C4", name)), reverse=figure == "rank1")
    return [*steps, across_fusions(FUSIONS), across_fusions(ranked[:2])]
