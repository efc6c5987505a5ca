import shutil
import subprocess
import sys
from unittest.mock import Mock

import pytest

import gazeward_agent
from gazeward_agent.store import NotEnrolledError
from gazeward_agent.store.cache import MODELS_KEPT
from support.storing import cached, files_in, noise, seeds_as_bytes


def test_a_profile_is_made_once_for_each_model_and_enrolment(store):
    derive = Mock(wraps=seeds_as_bytes)
    store.create("ada", [noise(1)])
    assert [cached(store, view=view, derive=derive) for view in "abab"] == [bytes([1])] * 4
    assert derive.call_count == 2
    store.add("ada", [noise(2)], onto=store.load("ada"))
    assert cached(store) == bytes([1, 2])


PROFILER = """
import sys
from gazeward_agent.store import Store
from gazeward_protocol.home import Home

print(Store(Home.locate()).derived("ada", "a", lambda _: sys.argv[1].encode()).decode())
"""


def test_a_change_of_the_code_replaces_cached_profiles(store, home, tmp_path):
    def profile_in_run(number):
        command = [sys.executable, "-c", PROFILER, str(number)]
        return int(subprocess.check_output(command, cwd=tmp_path))

    store.create("ada", [noise(1)])
    copy = tmp_path / "gazeward_agent"
    shutil.copytree(
        *gazeward_agent.__path__, copy, ignore=shutil.ignore_patterns("*.onnx", "*.nb?")
    )
    assert (profile_in_run(1), profile_in_run(2)) == (1, 1)
    with (copy / "signal" / "ivt.py").open("a") as source:
        source.write("# edited\n")
    assert profile_in_run(3) == 3
    assert len(files_in(home / "cache")) == 1


def test_profiles_of_many_models_do_not_pile_up(store, home):
    store.create("ada", [noise(1)])
    for model in range(3 * MODELS_KEPT):
        cached(store, view=str(model))
    assert cached(store, view=str(model), derive=lambda _: b"again") == bytes([1])
    assert len(files_in(home / "cache")) == MODELS_KEPT


def test_a_damaged_cache_is_made_again(store, home):
    store.create("ada", [noise(1)])
    cached(store)
    [file] = files_in(home / "cache")
    file.write_bytes(file.read_bytes()[:-1] + b"!")
    assert cached(store) == bytes([1])


def test_removal_leaves_nothing_even_while_a_profile_is_being_made(store, home):
    def interrupted(enrolment):
        (home / "enrolments" / ".user-ada.gaze.x.partial").write_bytes(b"gaze")
        store.remove("ada")
        return b"profile"

    store.create("ada", [noise(1)])
    cached(store)
    cached(store, view="b", derive=interrupted)
    assert files_in(home) == []
    with pytest.raises(NotEnrolledError):
        cached(store)


@pytest.mark.parametrize("change", ["clear", "undo", "calibrate"])
def test_colleagues_profiles_are_cached_and_go_with_their_gaze(store, home, change):
    derive = Mock(wraps=lambda recordings: [b"profile"] * len(recordings))
    store.calibrate([noise(1)])
    for _ in range(2):
        assert store.derived_of_site("a", derive) == [b"profile"]
    assert (derive.call_count, len(files_in(home / "cache"))) == (1, 1)
    {
        "clear": store.clear_calibration,
        "undo": store.undo_calibration,
        "calibrate": lambda: store.calibrate([noise(3)]),
    }[change]()
    assert files_in(home / "cache") == []


def test_a_colleague_who_sits_later_is_not_hidden_by_the_cache(store):
    for count in (1, 2):
        store.calibrate([noise(seed) for seed in range(count)])
        assert len(store.derived_of_site("a", lambda own: [b""] * len(own))) == count
