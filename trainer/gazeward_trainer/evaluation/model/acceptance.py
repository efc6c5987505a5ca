"""Trying a new model on the people whom its training kept back."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gazeward_agent.model import load_model
from gazeward_agent.settings import CoreSettings
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import window_conditions
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.model import scenarios, streams
from gazeward_trainer.evaluation.model.held_out import Recipe

_MIN_OWNERS_SHARE = 0.7
# Five times the default target, since one look-alike among a few people is bad luck.
_MAX_IMPOSTORS_SHARE = 0.05
_MORE = "Train on more people, or use the shipped model."


class Acceptance(NamedTuple):
    summary: str
    fault: str | None  # why the model must not be used


def try_out(folder: Path, testers: Sequence[Entry], workers: Workers) -> Acceptance:
    testers = list(workers.extract(testers, len, "Reading").results)
    if not (conditions := window_conditions(testers)):
        fault = "It is untested: fewer than two of those kept back have two readable sessions."
        return Acceptance("Nobody could be tested.", f"{fault} {_MORE}")
    condition = streams.hardest(conditions)
    recipe = Recipe(CoreSettings(model=folder), load_model(folder).fingerprint, workers.settings)
    (outcomes,) = streams.play(recipe, condition, [scenarios.CONTINUOUS], workers).values()
    owners, others = outcomes.owners, outcomes.others
    verified, admitted = (sum(each.verified_s > 0 for each in side) for side in (owners, others))
    summary = (
        f"On {len({each.sitter for each in owners})} people kept back ({condition.setting}), "
        f"{verified} of {len(owners)} owners' minutes and {admitted} of {len(others)} impostors' "
        "were verified."
    )
    if admitted > _MAX_IMPOSTORS_SHARE * len(others):
        return Acceptance(summary, f"It verifies too many impostors. {_MORE}")
    if verified < _MIN_OWNERS_SHARE * len(owners):
        return Acceptance(summary, f"It verifies too few owners. {_MORE}")
    return Acceptance(summary, None)
