"""Checks by a real agent, of a simulated person who sits in real time."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gazeward_agent.daemon.tries import stored_tries
from gazeward_protocol import Publisher, Subscriber
from gazeward_protocol.checks import CheckReason
from gazeward_protocol.transport.control import expect
from support.gaze import OWNER, STRANGER, gaze, reading_and_dots
from support.peers import eventually
from support.sitter import seated
from support.terminal import Terminal
from support.workstation import as_stream

pytestmark = pytest.mark.full

TRIES = 3  # on a busy machine the sitter may fall behind, which rightly fails


@pytest.fixture
def seat(station):
    station.store.create("owner", reading_and_dots(OWNER))
    return station


def checks_in(station):
    return [each for each in station.audit if each["what"] == "check"]


def test_the_owner_passes_with_dots_and_nothing_changes_for_other_apps(seat):
    with seated(OWNER) as sitter, Subscriber(every_event=True) as other:
        users = set()
        other.on_change(lambda event: users.add(event.user))
        assert any(seat.app.check("owner", 20, sitter.see) for _ in range(TRIES))
        assert users - {None} == {"ada"}
    assert checks_in(seat)[-1].items() >= {"user": "owner", "passed": True, "dots": True}.items()


def test_a_takeover_fails_at_once_although_the_state_is_still_verified(seat):
    expect("owner")
    with seated(OWNER) as sitter:
        seat.until_verified()
        sitter.become(STRANGER)
        assert not seat.app.check("owner")
    assert eventually(lambda: stored_tries(seat.home.tries, "owner").unverified_s > 25)


def test_the_owner_is_not_live_while_ignoring_the_dots_and_a_second_challenge_must_wait(seat):
    second = []

    def draw(x, y):
        second.append(second or seat.app.check("owner", draw=print).reason)

    with seated(OWNER):
        assert seat.app.check("owner", 20, draw).reason is CheckReason.NOT_LIVE
    assert second[0] is CheckReason.BUSY


def test_a_recording_passes_only_once_though_nobody_is_expected(seat):
    def played(recording):
        with Publisher() as tracker, ThreadPoolExecutor(1) as pool:
            assert tracker.wait_for_subscriber(30)
            answer, start_s = pool.submit(seat.app.check, "owner", 20), time.monotonic()
            for number, block in enumerate(as_stream(recording).split(50), 1):
                time.sleep(max(start_s + number * 0.05 - time.monotonic(), 0))
                if not answer.done():
                    tracker.send(block)
                else:
                    break
            return answer.result().reason

    seat.start_agent("--user", "ada")  # without --allow-replay
    expect(None)
    recording = gaze(OWNER, 40, take=31)
    first, later = recording[:20_000], recording[20_000:]
    assert [played(each) for each in (first, first, later)] == ["match", "not_live", "match"]
    seat.start_agent("--user", "ada")
    assert seat.app.current().user is None
    assert played(first) == "not_live"


def test_a_check_that_is_called_off_is_logged(seat):
    with pytest.raises(ZeroDivisionError):
        seat.app.check("owner", draw=lambda x, y: 1 / 0)
    eventually(lambda: [each["reason"] for each in checks_in(seat)[-1:]] == ["cancelled"])


def test_the_command_tells_no_from_an_error(seat, gazeward):
    nobody, no_tracker = gazeward("check", "nobody"), gazeward("check", "owner", "--timeout", 1)
    assert (nobody.exit_code, no_tracker.exit_code) == (2, 1)
    assert "no_tracker" in no_tracker.stdout
    with seated(OWNER):
        assert any(gazeward("check", "owner").exit_code == 0 for _ in range(TRIES))


@pytest.mark.parametrize("program", ["command", "example"])
def test_dots_in_a_terminal_are_followed(station, program):
    station.store.create("ada", reading_and_dots(OWNER), replace=True)
    example = Path(__file__).parents[2] / "examples" / "release_record.py"
    command = "-m", "gazeward_cli", "check", "ada", "--dots"
    arguments = [example] if program == "example" else command

    def passes(sitter):
        terminal = Terminal(subprocess.Popen, [sys.executable, *arguments])
        while terminal.process.poll() is None:
            terminal.screen(0.02)
            if dot := terminal.dot():
                sitter.see(*dot)
        return terminal.process.returncode == 0

    with seated(OWNER) as sitter:
        assert any(passes(sitter) for _ in range(TRIES))
