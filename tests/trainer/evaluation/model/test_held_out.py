from gazeward_agent.settings import CoreSettings
from gazeward_bridge.settings import BridgeSettings
from gazeward_trainer.datasets import discover
from gazeward_trainer.evaluation.model import held_out


def test_those_who_are_set_aside_are_the_cohort(lab):
    site, _ = held_out.set_aside(discover([lab]), 3, seed=0)
    assert len(held_out.Recipe(CoreSettings(), "three", BridgeSettings(), site).scorer.cohort) == 3


def test_observations_are_held_only_while_they_are_few(lab, monkeypatch):
    read = []

    def observe_all(entries, *_):
        read.extend(entries)
        return dict.fromkeys(entries), set(entries[:1])

    monkeypatch.setattr(held_out, "observe_all", observe_all)
    monkeypatch.setattr(held_out, "_MOST_HELD", 3)
    a, b, c, d = discover([lab])[:4]
    observations = held_out.ExtractionCache(None, None)
    for block in ([a, b], [b, c, d], [a, d]):
        assert observations.extract(block).keys() >= set(block)
    assert read == [a, b, c, d, d]
    assert observations.refused == {a, c, d}
