"""Keeping an enrolment fresh, as the commands switch it on and off and move it about."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from gazeward_agent.store.archive import MAX_LATER, Later
from gazeward_bridge.simulator import simulate
from gazeward_cli.enrolment.users import AGED_DAYS, ageing
from gazeward_protocol.errors import GazewardError

NOW = datetime.now(UTC)


def add_later(store, count=1, seconds=30):
    later = [Later(NOW, simulate(1, seconds, take=5))] * count
    return store.refresh("ada", later, store.describe("ada").consented)


@pytest.fixture
def fresh(store):
    store.create("ada", [simulate(1, 60)], keep_fresh=True)
    assert add_later(store)


def held(store, name="ada"):
    found = store.load(name)
    return len(found.original), found.consented is not None, len(found.later)


def test_yes_is_no_consent(gazeward, gaze_file, store):
    result = gazeward("enroll", "ada", gaze_file(1), "--keep-fresh", "--yes")
    assert (result.exit_code, store.names(), "--consent" in result.stderr) == (2, [], True)
    assert gazeward("enroll", "ada", gaze_file(1), "--keep-fresh", "--consent").exit_code == 0
    assert held(store) == (1, True, 0)


def test_someone_who_is_enrolled_needs_no_new_gaze(gazeward, store, ada):
    assert gazeward("enroll", "ada", "--keep-fresh", "--yes", input="n\n").exit_code == 2
    assert (held(store), store.describe("ada").format_version) == ((1, False, 0), 1)
    assert gazeward("enroll", "ada", "--keep-fresh", input="y\n").exit_code == 0
    assert (held(store), store.describe("ada").format_version) == ((1, True, 0), 2)


def test_undoing_erases_only_the_later_gaze_and_only_on_a_yes(gazeward, store, fresh):
    consented = store.describe("ada").consented
    assert (gazeward("enroll", "ada", "--no-keep-fresh").exit_code, held(store)[2]) == (2, 1)
    assert gazeward("enroll", "ada", "--no-keep-fresh", "--yes").exit_code == 0
    assert (held(store), store.describe("ada").format_version) == ((1, False, 0), 1)
    # Nor does gaze that an agent still holds get in under a new consent.
    assert gazeward("enroll", "ada", "--keep-fresh", "--consent").exit_code == 0
    assert not store.refresh("ada", [Later(NOW, simulate(1, 1))], consented)
    assert held(store) == (1, True, 0)


def test_add_extends_the_original_and_replace_ends_the_consent(gazeward, gaze_file, store, fresh):
    assert gazeward("enroll", "ada", gaze_file(1, take=1), "--add").exit_code == 0
    assert held(store) == (2, True, 1)
    result = gazeward("enroll", "ada", gaze_file(2), "--replace", "--yes")
    assert (held(store), "--keep-fresh" in result.stdout) == ((1, False, 0), True)


def test_later_gaze_does_not_vouch_for_add(gazeward, gaze_file, store):
    store.create("ada", [simulate(1, 25)], keep_fresh=True)
    later = [Later(NOW, simulate(2, 60, take=take)) for take in (1, 2, 3)]
    store.refresh("ada", later, store.describe("ada").consented)
    assert "does not match ada" in gazeward("enroll", "ada", gaze_file(2), "--add").stderr


def test_list_shows_what_was_added(gazeward, fresh):
    ada = json.loads(gazeward("users", "list", "--json").stdout)
    assert (ada["gaze_s"], ada["keep_fresh"], ada["later_s"]) == (60, True, 30)
    assert "kept fresh: 30 s added" in gazeward("users", "list").stdout


def test_another_rig_needs_its_own_consent(gazeward, store, fresh, tmp_path):
    file = tmp_path / "ada.gaze"
    assert gazeward("users", "export", "ada", file).exit_code == 0
    store.remove("ada")
    assert "left out" in gazeward("users", "import", file).stdout
    assert held(store) == (1, False, 0)
    again = ("users", "import", file, "--replace", "--yes", "--keep-fresh")
    assert gazeward(*again).exit_code == 2
    assert (gazeward(*again, "--consent").exit_code, held(store)) == (0, (1, True, 1))


@pytest.mark.parametrize(("count", "seconds"), [(MAX_LATER + 1, 1), (1, 61)])
def test_the_store_bounds_later_gaze(store, fresh, count, seconds):
    with pytest.raises(GazewardError):
        add_later(store, count, seconds)


@pytest.mark.parametrize("cure", ["add", "refresh"])
def test_an_enrolment_ages_until_gaze_comes_in(store, cure):
    created = NOW - timedelta(days=AGED_DAYS)
    store.create("ada", [simulate(1, 1)], created=created, keep_fresh=True)
    assert ageing(store.describe("ada"), NOW - timedelta(days=1)) is None
    assert f"{AGED_DAYS} days" in ageing(store.describe("ada"), NOW)[0]
    if cure == "add":
        store.add("ada", [simulate(1, 1, take=1)], onto=store.load("ada"))
    else:
        add_later(store)
    assert ageing(store.describe("ada"), NOW) is None


@pytest.mark.parametrize("count", [0, 1])
def test_undoing_tells_of_erasing_only_if_there_was_later_gaze(gazeward, store, count):
    store.create("ada", [simulate(1, 1)], keep_fresh=True)
    add_later(store, count, seconds=1)
    said = gazeward("enroll", "ada", "--no-keep-fresh", "--yes").stdout
    assert ("Erased" in said, held(store)) == (bool(count), (1, False, 0))
