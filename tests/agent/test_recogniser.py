"""What a notebook does, on simulated people."""

import numpy as np
import pytest

from gazeward_agent.enrolment.colleagues import ScoreNeeded
from gazeward_agent.model import SHIPPED
from gazeward_agent.recogniser import CoreRecogniser
from gazeward_bridge.recorder import record
from gazeward_protocol.errors import GazewardError
from gazeward_trainer import api
from support.gaze import OWNER, STRANGER, binocular, gaze


def test_five_lines_enrol_verify_and_identify_with_paths_as_strings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, person, take in (("first", OWNER, 0), ("later", OWNER, 1), ("other", STRANGER, 1)):
        record([gaze(person, 30, take=take)], tmp_path / f"{name}.csv")
    recogniser = api.Recogniser(api.CoreSettings(model=str(SHIPPED)), home="people")
    assert recogniser.enrol("ada", "first.csv").startswith("Enrolled ada")
    assert recogniser.verify("ada", "later.csv")
    assert not recogniser.verify(None, api.read_recording("other.csv"))
    assert [recogniser.identify(f"{each}.csv").user for each in ("later", "other")] == ["ada", None]
    assert len(list((tmp_path / "people" / "enrolments").glob("*.gaze"))) == 1


def test_a_doubt_saves_nothing_until_it_is_settled():
    recogniser = CoreRecogniser()
    recogniser.enrol("ada", gaze(OWNER, 30, take=0))
    with pytest.raises(api.DoubtError, match=r"matches ada.*allow_duplicate=True"):
        recogniser.enrol("bob", gaze(OWNER, 30), one_person=True)
    assert recogniser.store.names() == ["ada"]
    recogniser.enrol("bob", gaze(OWNER, 30), allow_duplicate=True)
    assert ScoreNeeded.of(recogniser.scorer, "ada", recogniser.profiles()["ada"]).look_alikes == [
        "bob"
    ]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda r: r.enrol("ada", gaze(OWNER, 5)), "usable gaze"),
        (lambda r: r.enrol("ada"), "no gaze"),
        (lambda r: r.enrol("ada", gaze(OWNER, 5), mode="update"), "new, add, replace"),
        (lambda r: r.enrol("ada", "a.csv"), "gazeward_trainer.api"),
        (lambda r: r.verify("ada", gaze(OWNER, 5)), "Nobody is enrolled"),
        (lambda r: r.identify(gaze(OWNER, 5)), "nobody to compare"),
    ],
)
def test_what_cannot_be_done_is_an_error_that_says_why(call, words):
    with pytest.raises(GazewardError, match=words):
        call(CoreRecogniser())


def test_one_eye_that_is_given_twice_counts_once(scorer):
    def llr(wrap):
        profile = scorer.profile([wrap(gaze(OWNER, 30, take=0))])
        return scorer.window_scores(scorer.extract(wrap(gaze(OWNER, 10))), [profile], None)[1]

    np.testing.assert_allclose(llr(lambda eye: binocular(eye, eye)), llr(lambda eye: eye))
