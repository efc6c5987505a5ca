"""The rules, on a clock that the test turns. The commands are real."""

import json
import subprocess
import sys

import msgspec
import pytest

from gazeward_cli.watching import follow
from gazeward_cli.watching.action import MAX_RUNNING, Action
from gazeward_protocol import IdentityEvent
from support.peers import event_fields

GUARD = "--when unverified --when absent"  # with a named state, it is not the screen lock


def event(state, user="ada"):
    fields = event_fields(state=state, user=user, run_id="r", seq=0)
    return msgspec.convert(fields, IdentityEvent)


@pytest.fixture
def started(monkeypatch):
    """Every process that is started."""
    processes, popen = [], subprocess.Popen

    def noting(*arguments, **options):
        processes.append(popen(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", noting)
    yield processes
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def action(gazeward, monkeypatch):
    """Makes the action that these options of `watch` ask for, at the time 0."""

    def make(options, command):
        made = []
        monkeypatch.setattr(
            follow, "follow", lambda _, *asked, **__: made.append(Action(*asked, 0))
        )
        assert gazeward("watch", *options.split(), "--", *command).exit_code == 0
        return made[0]

    return make


@pytest.fixture
def runs_at(started, action):
    """The seconds at which a command starts, given (state, seconds[, user]) in turn."""

    def play(options, script, command=("true",), ends=True):
        act, now_s, times = action(options, command), 0, []
        for state, seconds, *user in script:
            for _ in range(seconds):
                if state != "asleep":
                    act(event(state, *user), now_s)
                if len(started) > len(times):
                    times.append(now_s)
                    if ends:
                        started[-1].wait()
                now_s += 1
        return times

    return play


def test_glances_at_the_keyboard_never_add_up_to_a_lock(runs_at):
    assert runs_at(GUARD, [("verified", 1), ("absent", 20), ("unsure", 8)] * 10) == []


def test_changing_between_unverified_states_buys_no_time(runs_at):
    dodging = [("absent", 9), ("unsure", 9), ("rejected", 9), ("offline", 9)]
    assert runs_at(GUARD, [("verified", 11), *dodging]) == [40]


def test_an_agent_that_never_comes_locks_and_so_does_each_unlock_without_gaze(runs_at):
    assert runs_at(GUARD, [("offline", 100, None)]) == [30, 61, 92]


@pytest.mark.parametrize(("asked", "times"), [("ada", [30]), ("bob", []), (None, [])])
def test_only_the_user_asked_for_holds_off_the_lock(runs_at, asked, times):
    assert runs_at(GUARD + f" --user {asked}" * bool(asked), [("verified", 40, "bob")]) == times


def test_a_name_matches_in_either_unicode_spelling(runs_at):
    assert runs_at(f"{GUARD} --user Zoe\u0308", [("verified", 40, "Zo\u00eb")]) == []


def test_time_asleep_counts_towards_a_lock(runs_at):
    assert runs_at(GUARD, [("verified", 5), ("asleep", 600), ("offline", 1)]) == [605]


def test_time_asleep_does_not_count_towards_a_named_state(runs_at):
    script = [("absent", 5), ("asleep", 600), ("verified", 11)]
    assert runs_at("--when verified --after 10", script) == [615]


def test_a_greeting_runs_once_for_each_return_of_its_user(runs_at):
    script = [("verified", 50, "bob"), ("verified", 50), ("absent", 5), ("verified", 5)]
    assert runs_at("--when verified --user ada --once", script) == [50, 105]


def test_a_command_that_fails_is_soon_tried_again(runs_at, caplog):
    assert runs_at("--once", [("absent", 37)], ["false"]) == [30, 33, 36]
    assert "exited with 1" in caplog.text


def test_a_command_that_cannot_start_is_tried_again(started, action, tmp_path):
    program = tmp_path / "lock"
    program.touch(0o700)
    act = action("--when absent", [str(program)])
    act(event("absent"), 0)
    program.write_text("#!/bin/sh\n")
    act(event("absent"), 2)
    assert [process.wait() for process in started] == [0]


def test_a_locker_in_the_foreground_is_neither_doubled_nor_in_the_way(runs_at, started):
    script = [("absent", 200), ("verified", 1), ("absent", 40)]
    assert runs_at(GUARD, script, ["sleep", "60"], ends=False) == [30, 230]
    assert started[0].poll() is None


def test_commands_that_hang_do_not_pile_up(runs_at):
    script = [("absent", 1), ("verified", 1)] * 40
    assert len(runs_at("--when absent", script, ["sleep", "60"], ends=False)) == MAX_RUNNING


def test_the_event_is_in_the_environment_and_never_in_the_arguments(
    started, action, tmp_path, monkeypatch
):
    monkeypatch.setenv("NOTIFY_SOCKET", "ours")
    name, told = "$(echo x); `y` \"'", tmp_path / "told"
    script = "import json, os, sys; json.dump([sys.argv, dict(os.environ)], open(sys.argv[1], 'w'))"
    command = [sys.executable, "-c", script, str(told), "$GAZEWARD_USER; *"]
    action(GUARD, command)(event("rejected", name), 31)
    started[0].wait()
    arguments, environment = json.loads(told.read_text())
    assert arguments[2:] == ["$GAZEWARD_USER; *"]
    assert environment["GAZEWARD_USER"] == json.loads(environment["GAZEWARD_EVENT"])["user"] == name
    assert (environment["GAZEWARD_STATE"], environment["GAZEWARD_LASTED_S"]) == ("rejected", "31")
    assert "NOTIFY_SOCKET" not in environment


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--after", "30"], "need a command"),
        (["--user", "ada"], "need a command"),
        (["--", "loginctl lock-session"], "separate words"),
        (["--after", "nan", "true"], "0 to 86400"),
        (["--after", "-1", "true"], "0 to 86400"),
        (["--every", "0", "true"], "1 s or more"),
        (["--user", "", "true"], "empty"),
        (["--when", "verifed", "true"], "verified"),
        (["--once", "--every", "5", "true"], "not both"),
        (["--trust-unlock"], "for the screen lock"),
        (["--absent-after", "5", "--once", "true"], "for the screen lock"),
        (["--offline-after", "nan", "true"], "--offline-after a delay of 0 to 86400"),
        (["--mqtt"], "set host"),
    ],
)
def test_a_watch_that_could_never_act_is_refused_at_once(gazeward, arguments, said):
    result = gazeward("watch", *arguments)
    assert result.exit_code == 2
    assert said in result.stderr


def test_one_person_after_another_is_a_new_verified(runs_at):
    script = [("verified", 40, "ada"), ("verified", 40, "bob")]
    assert runs_at("--when verified --once", script) == [0, 40]
