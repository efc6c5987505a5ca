"""The experiment's end, against scripted reports and a clock that the test moves."""

import pickle
from types import SimpleNamespace

import pytest

from gazeward_protocol import Participant, participant
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock
from gazeward_protocol.transport.outlet import open_outlet
from support.peers import eventually, serve_until


@pytest.fixture
def rig(monkeypatch):
    rig = SimpleNamespace(now_s=clock.steady_s(), edf=[])
    monkeypatch.setattr(clock, "steady_s", lambda: rig.now_s)
    monkeypatch.setattr(participant, "_AGENT_WAIT_S", 0)
    with open_outlet("events", None, Home.locate()) as outlet:
        rig.participant, rig.outlet = Participant(rig.edf.append), outlet
        (topic,) = serve_until(outlet, lambda: outlet.topics)

        def trial(parts, gaze_age_s=0.1, following="first", seconds=3, silent_s=0):
            rig.now_s += seconds
            outlet.send(topic, {"following": following, "parts": parts, "gaze_age_s": gaze_age_s})
            eventually(lambda: rig.participant._latest[1] == rig.now_s)
            rig.now_s += silent_s
            return rig.participant.trial()

        rig.trial = trial
        yield rig
        rig.participant.end()


def test_each_trial_has_a_value_and_the_summary_has_hindsight(rig):
    values = [rig.trial(parts) for parts in ("s", "su", "sd", "sdu", "sds")]
    assert values == ["same", "undecided", "different", "undecided", "same"]
    assert b"gazeward" not in pickle.dumps(values)
    summary = rig.participant.end()
    assert summary == ("different", ("same", "different", "different", "same", "same"))
    assert str(summary).endswith("0 undecided. Somebody else may have done trials 2-3.")
    assert rig.edf[2] == "!V TRIAL_VAR participant different"
    assert rig.edf[-1] == "GAZEWARD participant different same=3 different=2 undecided=0"
    serve_until(rig.outlet, lambda: not rig.outlet.topics)


def test_a_long_trial_is_as_bad_as_its_worst_part(rig):
    assert [rig.trial(parts) for parts in ("s", "sds", "sdsus")] == [
        "same",
        "different",
        "undecided",
    ]


@pytest.mark.parametrize(
    "fault",
    [
        {"gaze_age_s": 2.9},
        {"gaze_age_s": 20, "seconds": 60},
        {"silent_s": 2.1},
        {"following": "second"},
    ],
    ids=["the last trial's gaze", "the gaze stopped", "the agent died", "the agent restarted"],
)
def test_nothing_is_the_same_unseen(rig, fault):
    assert [rig.trial("s"), rig.trial("s", **fault)] == ["same", "undecided"]
    assert rig.participant.end() == ("undecided", ("same", "undecided"))


def test_a_swap_after_a_restart_is_still_noticed(rig):
    rig.trial("s")
    assert rig.trial("sd", following="second") == "different"


def test_one_trial_without_an_eye_leaves_the_session_the_same(rig):
    for age_s in [0.1] * 5 + [3.1] + [0.1] * 5:
        rig.trial("s", age_s)
    assert rig.participant.end().answer == "same"
    assert rig.participant.trial() == "undecided"


def test_without_an_agent_or_a_tracker_the_experiment_goes_on(monkeypatch, caplog):
    def broken_link(message):
        raise RuntimeError("Link terminated")

    monkeypatch.setattr(participant, "_AGENT_WAIT_S", 0)
    alone = Participant(broken_link)
    assert "gazeward agent" in caplog.text
    assert not alone.is_followed
    assert (alone.trial(), alone.end().answer) == ("undecided", "undecided")
