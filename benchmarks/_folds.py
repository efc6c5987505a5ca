"""Models, each with the people whom it was not fitted on."""

from _data import DATA

from gazeward_agent.model import load_model
from gazeward_agent.settings import CoreSettings
from gazeward_bridge.settings import BridgeSettings
from gazeward_trainer.datasets import discover
from gazeward_trainer.evaluation.model.held_out import Recipe, lab_among, unseen


def folds_of(models, matcher=None):
    found = discover(
        DATA / name for name in ("gazebase", "bioeye", "bioeye-more", "gazebase-tasks")
    )
    everyone, folds = [entry for entry in found if not entry.is_guessed], []
    for folder in models:
        model, core = load_model(folder), CoreSettings(model=folder, matcher=matcher)
        recipe = Recipe(core, model.fingerprint, BridgeSettings())
        folds.append((recipe, unseen(everyone, set(model.manifest.fitted_on))))
    return folds


def lab_recipe(entries, **settings):
    """For another lab's recordings, with the rules that were fitted without that lab."""
    core = CoreSettings(**settings)
    model = load_model(core.model)
    return Recipe(core, model.fingerprint, BridgeSettings(), (), lab_among(entries, model))
