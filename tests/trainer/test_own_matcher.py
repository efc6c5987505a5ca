"""A matcher written from docs/research/matchers.md alone. The people are simulated."""

import numpy as np
import pytest

from gazeward_agent import registry
from gazeward_agent.signal import columns
from gazeward_protocol.errors import GazewardError
from gazeward_trainer import api
from support.gaze import OWNER, STRANGER, gaze


def speeds(rows):
    """Each saccade's peak speed, allowing for its size."""
    saccades = rows[rows[:, columns.KIND] == columns.SACCADE]
    size_deg = np.hypot(saccades[:, columns.AMPLITUDE_X], saccades[:, columns.AMPLITUDE_Y])
    return np.log(saccades[:, columns.PEAK_SPEED] / np.sqrt(size_deg))


class Briskness(api.Matcher):
    name = "briskness"

    def __init__(self, model, fusion="wm"):
        self.spread = model.manifest.parts.get(self.name, 1.0)

    @classmethod
    def fit(cls, recordings):
        means = [speeds(rows).mean() for _person, rows in recordings]
        return api.Fitted({cls.name: float(np.std(means))}, {})

    def template(self, rows):
        values = speeds(rows)
        return {"mean": np.array([values.mean() if len(values) else np.nan])}

    def compare(self, probe, templates):
        return -abs(np.concatenate([t["mean"] for t in templates]) - probe["mean"]) / self.spread


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setattr(registry, "registered", {})
    api.register(Briskness)


def test_it_scores_with_no_training_but_verifies_nobody():
    core = api.CoreSettings(matcher="briskness")
    gallery = [gaze(person, 30, take=0) for person in (OWNER, STRANGER)]
    ((own, other),) = api.score(gallery, gaze(OWNER, 30), core=core)[1]
    assert other < own < 0
    with pytest.raises(GazewardError, match="no thresholds for briskness"):
        api.Recogniser(core).enrol("ada", gallery[0])


@pytest.mark.full
def test_it_is_evaluated_in_other_processes(lab):
    settings = api.EvaluationSettings(
        studies=("windows", "streams", "labs"),
        matchers=("briskness",),
        windows_s=(20,),
        site_people=2,
    )
    figures = api.evaluate(api.discover([str(lab)]), settings, api.Workers(jobs=2)).figures
    assert {each.matcher for each in figures.windows} == {"briskness"}
    assert (figures.streams, figures.labs) == ([], [])
    (note,) = figures.notes
    assert "not calibrated" in note


@pytest.mark.full
def test_it_is_trained_with_the_rest_and_then_has_thresholds(lab, tmp_path):
    model = api.train(api.discover([lab]), api.TrainingSettings(steps=0), api.Workers(jobs=1))
    api.save_model(model, str(tmp_path / "model"))
    recogniser = api.Recogniser(api.CoreSettings(model=tmp_path / "model", matcher="briskness"))
    assert recogniser.scorer.matcher.spread < 1
    recogniser.enrol("ada", gaze(OWNER, 30, take=0), one_person=True)
    scores = [recogniser.identify(gaze(p, 30)).candidates[0].score for p in (OWNER, STRANGER)]
    assert scores[0] > 0 > scores[1]


def test_an_unknown_name_is_refused_with_the_known_ones():
    with pytest.raises(GazewardError, match="fused, cemb, cemp, briskness"):
        api.CoreSettings(matcher="brisk")
