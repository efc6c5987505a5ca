import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeward_agent.enrolment.identity import namesakes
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


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("-ada", "start with a letter"),
        ("ada/b", "leave out '/'"),
        ("a" * 65, "shorten it to 64 letters"),
        ("é" * 33, "shorten it to 32 letters"),
    ],
)
def test_a_bad_name_is_told_what_to_change(store, name, remedy):
    with pytest.raises(GazewardError, match=remedy):
        store.create(name, [noise(1)])


@pytest.mark.parametrize("apostrophe", "\u2018\u2019\u02bc")
def test_a_curly_apostrophe_makes_a_namesake(store, home, apostrophe):
    curly = f"O{apostrophe}Neil"
    store.create("O'Neil", [noise(1)])
    assert [path.name for path in files_in(home)] == ["user-%4f%27%4eeil.gaze"]
    assert "O'Neil is enrolled already" in namesakes(store, curly)[0].text
    store.create(curly, [noise(2)])
    assert (store.names(), seeds(store.load(curly).recordings)) == (["O'Neil", curly], [2])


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
