import json

import numpy as np
import pytest

from gazeward_agent.matchers.cemp import CempExtractor
from gazeward_agent.signal import columns as c
from gazeward_agent.signal.trace import trace_of
from gazeward_bridge.simulator import simulate
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.liveness import study
from gazeward_trainer.evaluation.liveness.artificial import GENERATORS


@pytest.fixture
def entries(data):
    return discover([data / "bioeye" / "TEX_30min_dv"])[:24]


@pytest.mark.parametrize("name", ["steps", "plant", "noisy"])
def test_an_artificial_eye_looks_where_the_real_one_did(name):
    real = trace_of(simulate(1, 10))
    rows = CempExtractor(1000).push(real)
    fixations = rows[rows[:, c.KIND] == c.FIXATION]
    fake = GENERATORS[name](real, fixations, np.random.default_rng(0))
    assert np.nanmedian(np.hypot(fake.x_deg - real.x_deg, fake.y_deg - real.y_deg)) < 0.3
    steps_deg = [np.nanmedian(np.abs(np.diff(trace.x_deg))) for trace in (fake, real)]
    assert steps_deg[0] / steps_deg[1] == pytest.approx(1 if name == "noisy" else 0, abs=0.5)


def test_the_study_tells_crude_eyes_from_real_ones(entries):
    figures = study.liveness_study(entries, Workers(jobs=1), 0, seconds=20)
    assert json.loads(json.dumps(figures, allow_nan=False)) == figures
    assert (figures["people"], figures["recordings"]) == (12, 24)
    assert figures["real_called_fake"]["bioeye"] < 0.5
    assert figures["fake_called_real"]["plant"] < 0.1
    assert set(figures["unseen_generator"]) == set(GENERATORS)


def test_nothing_that_is_judged_was_fitted_on(entries, monkeypatch):
    fit_svm, called_live, fits = study.fit_svm, study.called_live, []

    def fit(table, seed, without=None):
        fits.append((table, without, fit_svm(table, seed, without)))
        return fits[-1][2]

    def judge(svm, table):
        real = table[:, 0] if table.ndim == 3 else table
        assert not np.isin(real[:, 6], fits[-1][0][:, 0, 6]).any()
        return called_live(svm, table)

    monkeypatch.setattr(study, "fit_svm", fit)
    monkeypatch.setattr(study, "called_live", judge)
    study.liveness_study(entries[:8], Workers(jobs=1), 0, seconds=10)
    assert {len(table) for table, _, _ in fits} == {6}  # both recordings of a person leave together
    for table, without, svm in fits:
        if without:
            seen = svm[0].inverse_transform(svm[1].support_vectors_)
            assert not np.isclose(seen[:, 6, None], table[:, without, 6], rtol=1e-9).any()


def test_too_few_people_are_refused(entries):
    with pytest.raises(GazewardError, match="3 or more people"):
        study.liveness_study(entries[:4], Workers(jobs=1), 0, seconds=10)
