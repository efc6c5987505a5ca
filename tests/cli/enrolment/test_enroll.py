"""Enrolling from files, on simulated people: plumbing, not accuracy."""

import re

import numpy as np
import pytest

from gazeward_bridge.playback import joined
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_cli.config import Config
from gazeward_cli.rig import recogniser_of
from gazeward_protocol.samples import SampleBlock


def test_enrolling_stores_the_gaze_and_never_overwrites(gazeward, gaze_file, store):
    result = gazeward("enroll", "ada", gaze_file(1))
    assert (result.exit_code, result.stdout[:15]) == (0, "Enrolled ada on")
    stamp = store.stamp("ada")
    again = gazeward("enroll", "ada", gaze_file(2), "--yes")
    assert (again.exit_code, store.stamp("ada")) == (2, stamp)
    assert "--add or --replace" in again.stderr


def test_too_little_gaze_is_refused_even_with_yes(gazeward, gaze_file, store):
    assert gazeward("enroll", "ada", gaze_file(1, seconds=4), "--yes").exit_code == 2
    assert store.names() == []


def test_a_file_without_eye_movements_is_left_out(gazeward, gaze_file, store, tmp_path, caplog):
    real = simulate(1, 70)
    still = SampleBlock(real.stream, real.time_ms, np.zeros_like(real.gaze_deg), real.breaks)
    record([still], tmp_path / "still.csv")
    assert gazeward("enroll", "ada", tmp_path / "still.csv").exit_code == 2
    assert gazeward("enroll", "ada", tmp_path / "still.csv", gaze_file(1)).exit_code == 0
    assert [len(each) for each in store.load("ada").recordings] == [60_000]
    assert "too few eye movements" in caplog.text


def test_a_copy_is_not_more_gaze(gazeward, gaze_file, ada):
    assert "repeats what is enrolled" in gazeward("enroll", "ada", gaze_file(1), "--add").stderr


def test_an_excerpt_is_not_more_gaze(gazeward, tmp_path, store):
    record([simulate(1, 60)], whole := tmp_path / "whole.csv")
    record([simulate(1, 60)[5000:45_000]], part := tmp_path / "part.csv")
    for files in ((whole, part), (part, whole)):
        assert "repeats" in gazeward("enroll", "ada", *files, "--yes").stderr
    assert store.names() == []


def test_a_visit_is_found_in_a_long_file_and_placed(gazeward, tmp_path, store):
    own, visitor = simulate(1, 400, rate_hz=250), simulate(2, 25, rate_hz=250)
    record(joined([[own[:60_000]], [visitor], [own[60_000:]]]), tmp_path / "both.csv")
    result = gazeward("enroll", "ada", tmp_path / "both.csv")
    assert (result.exit_code, store.names()) == (2, [])
    span_s = re.search(r"both.csv from (\d+) to (\d+) s is of someone other", result.stderr)
    assert list(map(int, span_s.groups())) == pytest.approx([240, 265], abs=10)


def test_add_takes_the_same_person_without_a_question(gazeward, gaze_file, store, ada):
    assert gazeward("enroll", "ada", gaze_file(1, take=1), "--add").exit_code == 0
    assert len(store.load("ada").recordings) == 2


@pytest.mark.parametrize(("answer", "recordings"), [(None, 1), ("n\n", 1), ("y\n", 2)])
def test_add_asks_about_someone_else(gazeward, gaze_file, store, ada, answer, recordings):
    result = gazeward("enroll", "ada", gaze_file(2), "--add", input=answer)
    assert "does not match ada" in result.stderr
    assert len(store.load("ada").recordings) == recordings


def test_two_people_are_not_enrolled_as_one_unasked(gazeward, gaze_file, store):
    result = gazeward("enroll", "ada", gaze_file(1), gaze_file(2))
    assert (result.exit_code, store.names()) == (2, [])
    assert "someone other than" in result.stderr
    assert gazeward("enroll", "ada", gaze_file(1), gaze_file(1, take=1)).exit_code == 0


def test_replace_needs_a_yes_and_good_gaze(gazeward, gaze_file, store, ada):
    stamp = store.stamp("ada")
    assert "--yes" in gazeward("enroll", "ada", gaze_file(2), "--replace").stderr
    assert gazeward("enroll", "ada", gaze_file(1, seconds=4), "--replace", "--yes").exit_code == 2
    assert store.stamp("ada") == stamp
    assert gazeward("enroll", "ada", gaze_file(2), "--replace", "--yes").exit_code == 0
    assert gazeward("verify", "ada", gaze_file(1, take=1)).exit_code == 1


def test_only_the_opening_of_a_long_file_is_kept(gaze_file, monkeypatch):
    monkeypatch.setattr("gazeward_agent.recogniser.MAX_FILE_S", 20.0)
    [recording] = recogniser_of(Config()).openings([gaze_file(1)]).values()
    assert len(recording) == 20_000


@pytest.mark.parametrize(
    ("recording", "said"),
    [
        (lambda: [simulate(1, 30)], "is thin, with"),
        (lambda: [simulate(1, 60)], "of 16 types"),
        (lambda: [simulate(1, 60), simulate(1, 60, take=1, task="dots")], None),
    ],
    ids=["short", "reading alone", "reading and dots"],
)
def test_a_thin_enrolment_is_saved_and_told_of(gazeward, tmp_path, recording, said):
    record(joined([each] for each in recording()), tmp_path / "own.csv")
    _, *advice = gazeward("enroll", "ada", tmp_path / "own.csv", "--one-person").stdout.splitlines()
    assert [said in each and "--add" in each for each in advice] == [True] * bool(said)
