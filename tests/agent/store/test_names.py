import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeward_agent.store import checked_name
from gazeward_agent.store.names import file_name, name_in
from gazeward_protocol.errors import GazewardError
from support.storing import files_in, noise, seeds


@pytest.mark.parametrize(
    "name",
    [
        "",
        ".",
        "..",
        "../x",
        "a/b",
        "a\\b",
        "/a",
        "-a",
        "=1",
        "a\n",
        "a\0",
        "a ",
        "é" * 33,
        "\udc80",
    ],
)
def test_a_bad_name_is_refused(store, home, name):
    with pytest.raises(GazewardError, match="cannot be a user's name"):
        store.create(name, [noise(1)])
    assert files_in(home) == []


def test_names_keep_apart_on_a_file_system_that_ignores_case(store, home):
    names = ["ada", "Ada", "ADA", "con", "a.", "a..b", "José O'Neil", "देवी", "É" * 32]
    for seed, name in enumerate(names):
        store.create(name, [noise(seed)])
    assert store.names() == sorted(names)
    assert len({path.name.casefold() for path in files_in(home)}) == len(names)
    assert seeds(store.load("Jose\N{COMBINING ACUTE ACCENT} O'Neil").recordings) == [6]


@given(st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=5))
def test_a_file_name_gives_its_user_back(name):
    assert name_in(file_name(name)) == checked_name(name)


def test_stray_files_are_no_users(store, home):
    for stray in ("notes.txt", "user-.gaze", "user-%ff.gaze", "user-ada.gaze.bak", "ada"):
        (home / "enrolments" / stray).touch()
    assert store.names() == []
