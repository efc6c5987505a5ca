import pytest

from gazeward_trainer.evaluation import statistics
from gazeward_trainer.report import plots
from support.scores import windows_of


@pytest.mark.parametrize(
    ("people", "solid_from", "dotted_from"), [(11, 0.282, 0.01), (200, 1e-3, 1e-3)]
)
def test_an_roc_is_drawn_only_as_far_as_its_pairs_reach(
    people, solid_from, dotted_from, monkeypatch
):
    monkeypatch.setattr(plots, "_plot", lambda _, figure: figure)
    curves = statistics.Curves.of([statistics.SplitResult.of(windows_of(people, 1))])
    solid, dotted = plots.roc_and_cmc({"C4": curves}, "").axes[0].lines
    assert solid.get_xdata()[0] == pytest.approx(solid_from, rel=0.01)
    assert dotted.get_xdata()[0] == pytest.approx(dotted_from, rel=0.01)
