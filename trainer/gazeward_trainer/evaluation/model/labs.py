"""The lab benchmark: each person's first session is enrolled, and a minute of the second plays."""

from collections.abc import Sequence

import numpy as np

from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import window_conditions
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.model.held_out import Recipe
from gazeward_trainer.evaluation.model.outcomes import StreamFigures
from gazeward_trainer.evaluation.model.scenarios import Scenario
from gazeward_trainer.evaluation.model.streams import StreamResult, stream_result

ALONE = Scenario("one enrolled", max_impostors=40)
WITH_COLLEAGUES = Scenario("five colleagues enrolled", max_impostors=40, colleagues=5)


def lab_benchmark(recipe: Recipe, entries: Sequence[Entry], workers: Workers) -> StreamResult:
    return stream_result(recipe, window_conditions(entries)[0], (ALONE, WITH_COLLEAGUES), workers)


def over_labs(results: Sequence[StreamResult]) -> dict[str, StreamFigures]:
    """Each data set counts once, however many pairs it has."""
    figures = {}
    for scenario in (ALONE, WITH_COLLEAGUES):
        owners, impostors = (
            [v for each in results if (v := each.scenarios[scenario.name][name]) is not None]
            for name in ("owners_verified_share", "impostors_ever_verified_share")
        )
        figures[scenario.name] = {
            "mean_owners_verified_share": float(np.mean(owners)) if owners else None,
            "mean_impostors_verified_share": float(np.mean(impostors)) if impostors else None,
            "most_impostors_verified_share": max(impostors, default=None),
        }
    return figures
