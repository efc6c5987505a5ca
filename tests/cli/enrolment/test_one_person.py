"""One person to a name and to a file, on real people. The benchmark has the error rates."""

import json
from dataclasses import replace
from functools import cache

import msgspec
import numpy as np
import pytest

from gazeward_agent.recordings.eyes import one_eye
from gazeward_bridge.files import read_recording
from gazeward_bridge.playback import joined
from gazeward_bridge.recorder import record

pytestmark = pytest.mark.full  # each case enrols real people

PAIRS = [(9, 13), (15, 19), (23, 26)]


@pytest.fixture(scope="module")
def gaze(data):
    @cache
    def whole(person, task):
        return read_recording(data / f"bioeye-more/{task}_30min_ev/ID_{person:03}_1.txt.xz")

    return lambda person, start_s=0, end_s=60, task="TEX": whole(person, task)[
        250 * start_s : 250 * end_s
    ]


@pytest.fixture(scope="module")
def dots(gaze):
    return lambda person, start_s, end_s: gaze(person, start_s, end_s, "RAN")


@pytest.fixture(scope="module")
def binocular(data):
    folder = data / "labs" / "zhejiang-phone"
    return lambda person, part=1: read_recording(folder / f"p{person:02}_{part}.csv.xz")


@pytest.fixture
def file(tmp_path):
    """These recordings, one straight after another."""

    def write(*parts):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        record(joined([part] for part in parts), path)
        return path

    return write


def with_eyes(left=None, right=None):
    """A binocular recording from two of one eye. One that is missing is lost throughout."""
    given = [each for each in (left, right) if each is not None]
    base = min(given, key=len)
    eyes = [np.nan * base.gaze_deg if e is None else e.gaze_deg[: len(base)] for e in (left, right)]
    stream = msgspec.structs.replace(base.stream, eyes="LR")
    return replace(base, stream=stream, gaze_deg=np.concatenate(eyes, axis=1))


def as_right(recording):
    return one_eye(with_eyes(right=recording), "R")


def asks(result, flag):
    return result.exit_code == 2 and f"pass {flag}." in result.stderr


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_a_second_person_is_questioned_wherever_they_sat(gazeward, gaze, file, store, a, b):
    for parts in (
        (gaze(a, 0, 30), gaze(b, 10, 35), gaze(a, 30, 60)),
        (gaze(b, 10, 35), gaze(a)),
        (gaze(a), gaze(b, 10, 35)),
        (gaze(a, 0, 25), gaze(b, 0, 25), gaze(a, 25, 50), gaze(b, 25, 50)),
    ):
        assert asks(gazeward("enroll", "ada", file(*parts), "--yes"), "--one-person")
    assert store.names() == []


def test_so_is_one_who_is_spread_over_short_files(gazeward, gaze, file):
    trials = [file(gaze(13, start_s, start_s + 3)) for start_s in range(0, 45, 3)]
    assert asks(gazeward("enroll", "ada", file(gaze(9)), *trials), "--one-person")


@pytest.mark.parametrize("person", [9, 15, 23])
def test_one_person_at_two_tasks_is_not_questioned(gazeward, gaze, dots, file, person):
    assert gazeward("enroll", "ada", file(gaze(person), dots(person, 0, 30))).exit_code == 0


def test_one_persons_left_eye_and_anothers_right_are_questioned(gazeward, gaze, file, store):
    a, b = gaze(9), gaze(13)
    for files in (
        [file(a), file(as_right(b))],
        [file(with_eyes(left=a)), file(with_eyes(right=b))],
        [file(with_eyes(left=a), with_eyes(right=b))],
        [file(with_eyes(a, b))],
    ):
        assert asks(gazeward("enroll", "ada", *files, "--yes"), "--one-person")
    assert store.names() == []


def test_nor_is_the_other_eye_added_unasked(gazeward, gaze, file, store):
    store.create("ada", [gaze(9, 0, 30)])
    own, other = gaze(9, 30, 60), gaze(13)
    for added in (
        [as_right(other)],
        [with_eyes(own, other)],
        [with_eyes(left=own), with_eyes(right=other)],
    ):
        assert asks(gazeward("enroll", "ada", file(*added), "--add", "--yes"), "--one-person")
    assert gazeward("enroll", "ada", file(with_eyes(own, own)), "--add").exit_code == 0


def test_real_pairs_of_eyes_are_told_from_spliced_ones(gazeward, binocular, file):
    spliced = with_eyes(one_eye(binocular(3), "L"), one_eye(binocular(6), "R"))
    assert "do not move together" in gazeward("enroll", "ada", file(spliced)).stderr
    linked = file(binocular(3)), file(one_eye(binocular(3, 2), "R"))
    assert gazeward("enroll", "ada", *linked).exit_code == 0


def test_each_question_has_its_own_flag(gazeward, gaze, file, store):
    store.create("ada", [gaze(15)])
    replacing = ("enroll", "ada", file(gaze(9)), file(gaze(13)), "--replace")
    assert asks(gazeward(*replacing, "--yes", "--allow-duplicate"), "--one-person")
    assert asks(gazeward(*replacing, "--one-person"), "--yes")
    assert len(store.load("ada").recordings) == 1
    assert gazeward(*replacing, "--yes", "--one-person").exit_code == 0


def test_one_person_under_two_names_is_questioned(gazeward, dots, file, store, tmp_path):
    store.create("ada", [dots(9, 0, 50)])
    again = file(dots(9, 50, 100))
    assert gazeward("enroll", "bob", file(dots(13, 0, 50))).exit_code == 0
    assert gazeward("users", "export", "ada", tmp_path / "ada.gaze").exit_code == 0
    for command in (
        ("enroll", "eve", again, "--one-person"),
        ("enroll", "bob", again, "--replace"),
        ("enroll", "bob", again, "--add", "--one-person"),
        ("users", "import", tmp_path / "ada.gaze", "--as", "eve"),
    ):
        result = gazeward(*command, "--yes")
        assert (asks(result, "--allow-duplicate"), "matches ada" in result.stderr) == (True, True)
    assert gazeward("enroll", "ada", again, "--replace", "--yes").exit_code == 0
    assert gazeward("enroll", "eve", again, "--allow-duplicate").exit_code == 0


@pytest.mark.parametrize("name", ["Ada-L", "ada l", "adal", "ádá_l", "\uff41da-l"])
def test_a_name_like_one_in_use_is_questioned(gazeward, gaze, file, store, name):
    store.create("ada-l", [gaze(9)])
    assert asks(gazeward("enroll", name, file(gaze(13)), "--yes"), "--allow-duplicate")
    assert gazeward("enroll", name, file(gaze(13)), input="y\n").exit_code == 0


def test_names_that_differ_in_case_both_stay_usable(gazeward, dots, file, store):
    for name, person in (("ada", 9), ("Ada", 13)):
        store.create(name, [dots(person, 0, 50)])
    for name, person in (("ada", 9), ("Ada", 13)):
        later = file(dots(person, 50, 100))
        assert gazeward("verify", name, later).exit_code == 0
        assert gazeward("enroll", name, later, "--add").exit_code == 0


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_verify_fails_a_file_in_which_a_stranger_sat(gazeward, dots, file, store, a, b):
    store.create("ada", [dots(a, 0, 40)])
    assert gazeward("verify", "ada", file(dots(a, 40, 100))).exit_code == 0
    for parts in (
        (dots(b, 0, 100), dots(a, 40, 70)),
        (dots(b, 10, 30), dots(a, 40, 100)),
        (dots(a, 40, 70), dots(b, 10, 30), dots(a, 70, 100)),
        (dots(a, 40, 100), dots(b, 10, 30)),
        (with_eyes(left=dots(a, 40, 100)), with_eyes(right=dots(b, 10, 30))),
    ):
        assert gazeward("verify", "ada", file(*parts)).exit_code == 1


@pytest.mark.parametrize("ending", ["leaves", "blinks"])
def test_verify_passes_an_owner_however_the_file_ends(gazeward, dots, file, store, ending):
    store.create("ada", [dots(9, 0, 40)])
    own = dots(9, 40, 100)
    gaze_deg = own.gaze_deg.copy()
    gaze_deg[-1000 : None if ending == "leaves" else -100] = np.nan
    result = gazeward("verify", "ada", file(replace(own, gaze_deg=gaze_deg)), "--json")
    assert json.loads(result.stdout.splitlines()[-1])["state"] != "verified"
    assert result.exit_code == 0


@pytest.mark.parametrize(("a", "b"), PAIRS)
@pytest.mark.parametrize("both_enrolled", [False, True])
def test_identify_gives_two_people_no_name(gazeward, dots, file, store, a, b, both_enrolled):
    for person in (a, b) if both_enrolled else (a,):
        store.create(f"p{person}", [dots(person, 0, 40)])
    assert f"This is p{a}." in gazeward("identify", file(dots(a, 40, 100))).stdout
    both = file(dots(a, 40, 70), dots(b, 50, 70), dots(a, 70, 100))
    text, lines = gazeward("identify", both), gazeward("identify", both, "--json")
    assert (text.exit_code, lines.exit_code, "another person sat" in text.stdout) == (1, 1, True)
    assert not any(json.loads(line)["accepted"] for line in lines.stdout.splitlines())
