import numpy as np
import pytest

from gazeward_trainer.evaluation import statistics
from gazeward_trainer.evaluation.scores import Scores
from gazeward_trainer.report import plots
from support.scores import windows_of


@pytest.mark.parametrize(
    ("people", "solid_from", "dotted_from"), [(11, 0.282, 0.01), (200, 1e-3, 1e-3)]
)
def test_an_roc_is_drawn_only_as_far_as_its_pairs_reach(
    people, solid_from, dotted_from, monkeypatch
):
    monkeypatch.setattr(plots, "finished", lambda _, figure: figure)
    curves = statistics.Curves.of([statistics.SplitResult.of(windows_of(people, 1))])
    solid, dotted = plots.roc_and_cmc({"C4": curves}, "").axes[0].lines
    assert solid.get_xdata()[0] == pytest.approx(solid_from, rel=0.01)
    assert dotted.get_xdata()[0] == pytest.approx(dotted_from, rel=0.01)


def test_a_det_curve_of_normal_scores_is_straight_and_meets_the_diagonal_at_the_eer(monkeypatch):
    monkeypatch.setattr(plots, "finished", lambda _, figure: figure)
    values = np.random.default_rng(0).normal(size=(1000, 1000)) + 2 * np.eye(1000)
    split = statistics.SplitResult.of(Scores.square(values, list(map(str, range(1000)))))
    (axes,) = plots.det_of_splits({"C4": statistics.Curves.of([split])}).axes
    rates = axes.lines[0].get_xydata()
    deviates = axes.transScale.transform(rates[rates[:, 0] < 0.5])
    assert deviates.sum(axis=1) == pytest.approx(-2, abs=0.2)
    assert np.interp(split.eer, *rates.T) == pytest.approx(split.eer, abs=0.01)
