import json
import sys

import numpy as np
import pytest

from gazeward_bridge.simulator import simulate
from gazeward_cli.watching.lock.files import begin_snooze, current_snooze
from gazeward_protocol.home import Home


@pytest.fixture(autouse=True)
def two_people(store):
    store.create("ada", [simulate(1, 2), simulate(1, 3, rate_hz=500.0)])
    store.create("bob", [simulate(2, 1)])


def test_list_shows_everyone_though_one_file_is_damaged(gazeward, home):
    (home / "enrolments" / "user-bob.gaze").write_bytes(b"junk")
    ada, bob = map(json.loads, gazeward("users", "list", "--json").stdout.splitlines())
    assert (ada["user"], ada["recordings"], ada["gaze_s"], ada["error"]) == ("ada", 2, 5.0, None)
    assert ada["streams"] == ["1000 Hz, eye L, simulated", "500 Hz, eye L, simulated"]
    assert "cannot be read" in bob["error"]
    assert "5 s in 2 recordings" in gazeward("users", "list").stdout


def test_remove_erases_gaze_and_lists_what_is_left(gazeward, store, home):
    for path, text in {
        "cache/features/0a.npz": "features",
        "logs/audit.jsonl": '{"user":"ada"}',
        "logs/audit.jsonl.1": '{"user":"adam"}',
        "config.toml": "[agent]\nuser = 'ada'",
    }.items():
        (home / path).parent.mkdir(exist_ok=True)
        (home / path).write_text(text)
    store.calibrate([simulate(3, 1)])
    result = gazeward("users", "remove", "ada", "--yes")
    assert (result.exit_code, store.names()) == (0, ["bob"])
    assert not (home / "cache" / "features").exists()
    for trace in ("audit.jsonl holds", "config.toml holds", "calibrate --clear"):
        assert trace in result.stdout
    assert "audit.jsonl.1" not in result.stdout


@pytest.mark.parametrize("seconds", [600, 0], ids=["running", "over"])
def test_remove_ends_that_persons_snooze_and_erases_their_name_from_it(gazeward, seconds):
    begin_snooze(home := Home.locate(), "ada", seconds)
    gazeward("users", "remove", "bob", "--yes")
    assert bool(current_snooze(home)) == bool(seconds)
    gazeward("users", "remove", "ada", "--yes")
    assert (current_snooze(home), list(home.sockets.iterdir())) == (None, [])
    assert gazeward("history").stdout.count("The snooze was ended") == 1


@pytest.mark.parametrize("name", ["Ada", "../enrolments/user-ada", "*"])
def test_remove_takes_only_the_exact_name(gazeward, store, name):
    assert gazeward("users", "remove", name, "--yes").exit_code == 2
    assert store.names() == ["ada", "bob"]


def test_an_enrolment_moves_between_rigs(gazeward, store, tmp_path):
    file, before = tmp_path / "ada.gaze", store.load("ada")
    assert gazeward("users", "export", "ada", file).exit_code == 0
    assert sys.platform == "win32" or file.stat().st_mode & 0o777 == 0o600
    store.remove("ada")
    assert gazeward("users", "import", file).exit_code == 0
    assert gazeward("users", "import", file, "--as", "eve", "--allow-duplicate").exit_code == 0
    for after in map(store.load, ("ada", "eve")):
        assert after.created == before.created
        np.testing.assert_array_equal(after.recordings[1].gaze_deg, before.recordings[1].gaze_deg)


def test_neither_export_nor_import_overwrites_unasked(gazeward, store, tmp_path):
    file = tmp_path / "thesis.txt"
    file.write_text("three years' work")
    assert gazeward("users", "export", "ada", file).exit_code == 2
    assert "users export" in gazeward("users", "import", file).stderr
    assert file.read_text() == "three years' work"
    assert gazeward("users", "export", "ada", file, "--force").exit_code == 0

    as_bob = ("users", "import", file, "--as", "bob", "--allow-duplicate")
    assert gazeward(*as_bob).exit_code == gazeward(*as_bob, "--replace").exit_code == 2
    assert len(store.load("bob").recordings) == 1
    assert gazeward(*as_bob, "--replace", input="y\n").exit_code == 0
    assert len(store.load("bob").recordings) == 2


def test_a_calibration_cannot_be_imported_as_a_person(gazeward, store, home):
    store.calibrate([simulate(3, 1), simulate(4, 1)])
    result = gazeward("users", "import", home / "site" / "calibration.gaze", "--as", "all")
    assert (result.exit_code, store.names()) == (2, ["ada", "bob"])
