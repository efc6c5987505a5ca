"""Telling a change of task from one of person. The people are simulated."""

import numpy as np
import pytest

from gazeward_agent.recogniser import CoreRecogniser
from gazeward_agent.recordings import sitters
from gazeward_agent.scoring.scorer import Scorer
from gazeward_bridge.playback import joined
from gazeward_bridge.simulator import simulate
from gazeward_protocol.samples import concatenate


def gaze(seconds, take, task="reading"):
    return simulate(1, seconds, take=take, rate_hz=250.0, task=task)


@pytest.fixture
def with_odd_end(monkeypatch):
    """A minute of reading and 20 s of a task, which the matcher finds a little too unlike it."""

    def continuity(self, gaze, moments_ms, profile=None):
        return [sitters.threshold(0.0) - 1] * len(moments_ms)

    def last_four(score, count, shortest, longest):
        with monkeypatch.context() as patch:
            patch.setattr(Scorer, "continuity", continuity)
            runs = np.array([(count - 4, count)])
            return sitters.ScoredRun(score(runs)[0], count - 4, count) if count else None

    monkeypatch.setattr(sitters, "oddest_run", last_four)
    return lambda task: concatenate(joined([[gaze(60, 1)], [gaze(20, 2, task)]]))


@pytest.mark.parametrize(
    ("task", "wary", "found"),
    [("reading", False, True), ("dots", False, False), ("dots", True, True)],
)
def test_a_change_of_task_is_forgiven_unless_wary(scorer, with_odd_end, task, wary, found):
    whole = scorer.encoded(with_odd_end(task))
    assert bool(sitters.second_person(scorer, {"": whole}, wary=wary)) is found


def test_an_odd_part_that_is_like_the_enrolment_accuses_nobody(store, with_odd_end):
    store.create("ada", [gaze(60, 0)])
    found = CoreRecogniser().verify("ada", with_odd_end("reading"))
    assert (found.answer, round(found.odd_part.where.start_ms, -4)) == ("undecided", 60_000)


@pytest.mark.parametrize("visit", [(0, 9), (37, 60), (71, 100), (50, 53)])
def test_the_search_finds_a_run_to_the_piece(visit):
    evidence = np.where(np.isin(np.arange(100), range(*visit)), -1.0, 1.0)
    sums = np.append(0, evidence.cumsum())
    found = sitters.oddest_run(lambda runs: np.diff(sums[runs])[:, 0], 100, 2, 50)
    assert found == (visit[0] - visit[1], *visit)
