"""What the agent expects at its start."""

import shutil
import sys

import pytest

from gazeward_agent.daemon.choices import Choices, UnreadableChoiceError
from gazeward_agent.settings import AgentSettings
from gazeward_protocol import GazewardError
from gazeward_protocol.events import ANYONE, NOBODY, Choice
from gazeward_protocol.home import Home
from support.stored import STORED

FIXTURE = STORED / "choice-v1.json"
BOB = Choice("bob")


def started(**settings):
    return Choices(Home.locate(), AgentSettings(**settings))


@pytest.fixture
def file():
    return Home.locate().seat / "choice.json"


@pytest.mark.parametrize("chosen", [BOB, ANYONE, NOBODY], ids=str)
def test_a_choice_stands_until_somebody_else_is_configured(chosen, file):
    assert started(user="zo\u00eb").standing() is None
    started(user="zo\u00eb").keep(chosen)
    assert started(user="zoe\u0308").standing() == started().standing() == chosen
    assert started(user="carl").standing() is started(anyone=True).standing() is None
    assert sys.platform == "win32" or file.stat().st_mode & 0o777 == 0o600


def test_a_run_that_names_nobody_does_not_make_the_old_name_new():
    started(user="ada").keep(BOB)
    by_hand = started()
    by_hand.standing()
    by_hand.keep(ANYONE)
    assert started(user="ada").standing() == ANYONE


def test_a_version_1_choice_always_opens(file):
    """The fixture is never to be rewritten."""
    shutil.copy(FIXTURE, file)
    assert started(user="ada").standing() == BOB


def test_no_damage_to_one_byte_brings_the_earlier_person_back(file):
    content = FIXTURE.read_bytes().strip()
    for at in range(len(content)):
        for damaged in content[:at], content[:at] + bytes([content[at] ^ 3]) + content[at + 1 :]:
            file.write_bytes(damaged)
            with pytest.raises(UnreadableChoiceError):
                started(user="ada").standing()


def test_a_choice_that_a_full_disk_refuses_leaves_nobody_expected():
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    choices = started(user="ada")
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        with pytest.raises(GazewardError, match="now expects bob, but cannot keep"):
            choices.keep(BOB)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    with pytest.raises(UnreadableChoiceError):
        started(user="ada").standing()


def test_removing_the_chosen_person_tells_of_the_name_and_keeps_the_choice(gazeward, file):
    (Home.locate().enrolments / "user-bob.gaze").touch()
    started(user="ada").keep(BOB)
    assert str(file) in gazeward("users", "remove", "bob", "--yes").stdout
    assert started(user="ada").standing() == BOB
