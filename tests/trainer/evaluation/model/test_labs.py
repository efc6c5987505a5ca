"""The lab benchmark, and streams on data of one day."""

import json

import pytest

from gazeward_agent.model import load_model
from gazeward_agent.settings import CoreSettings
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry, discover
from gazeward_trainer.evaluation.model.held_out import Recipe, lab_among
from gazeward_trainer.evaluation.model.scenarios import ALONE, WITH_COLLEAGUES
from gazeward_trainer.evaluation.model.streams import StreamResult, over_labs


def test_the_mean_counts_labs_and_not_pairs():
    def lab(pairs, impostors):
        figures = {
            "impostors": pairs,
            "owners_verified_share": 0.5,
            "impostors_ever_verified_share": impostors,
        }
        return StreamResult("", "", {ALONE.name: figures, WITH_COLLEAGUES.name: figures}, "")

    means = over_labs([lab(1000, 0.0), lab(10, 0.1), lab(0, None)])[ALONE.name]
    assert list(means.values()) == [0.5, 0.05, 0.1]


def test_a_lab_of_the_calibration_is_tested_by_rules_fitted_without_it(data):
    model, entries = load_model(), discover([data / "labs" / "marseille-pursuit"])
    assert lab_among(entries, model) == "marseille"
    assert lab_among([Entry(dataset="x", person="x", path=data)], model) is None
    usual, without = (
        Recipe(CoreSettings(), model.fingerprint, BridgeSettings(), (), lab).scorer.threshold
        for lab in (None, "marseille")
    )
    assert usual != without
    with pytest.raises(GazewardError, match="one at a time"):
        lab_among(discover([data / "labs"]), model)


@pytest.mark.full
def test_one_days_streams_are_measured_and_said_to_flatter(gazeward, data):
    studies = ["--study", "labs", "--study", "streams"]
    result = gazeward("evaluate", data / "labs/lookatpoint-dots", *studies, "--json", "--jobs", 1)
    figures = json.loads(result.stdout)
    (lab,), (streams,) = figures["labs"], figures["streams"]
    alone = lab["scenarios"][ALONE.name]
    assert (alone["owners"], alone["impostors"]) == (6, 30)
    assert alone["owners_verified_share"] > 0.6
    assert alone["impostors_ever_verified_share"] == 0
    assert streams["interval"] == "same day"
    assert streams["scenarios"]["continuous, takeovers"]["controls"] == 6
    assert any("flatters owners" in note for note in figures["notes"])
