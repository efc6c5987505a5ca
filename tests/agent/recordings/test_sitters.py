"""Telling a change of task from one of person. The people are simulated."""

import pytest

from gazeward_agent.recogniser import Recogniser
from gazeward_agent.recordings import sitters
from gazeward_bridge.playback import joined
from gazeward_bridge.simulator import simulate
from gazeward_protocol.samples import concatenate


def gaze(seconds, take, task="reading"):
    return simulate(1, seconds, take=take, rate_hz=250.0, task=task)


@pytest.fixture
def with_odd_end(monkeypatch):
    """A minute of reading and 20 s of a task, which the matcher finds a little too unlike it."""

    def runs(sameness, table, eye, pieces):
        if pieces:
            yield sitters.threshold(0.0) - 1, len(pieces) - 4, len(pieces)

    monkeypatch.setattr(sitters, "_runs", runs)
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
    found = Recogniser().verify("ada", with_odd_end("reading"))
    assert (found.answer, round(found.odd_part.where.start_ms, -4)) == ("undecided", 60_000)
