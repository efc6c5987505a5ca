"""`watch` as a real process, beside a stand-in agent."""

import os
import signal
import socket
import subprocess
from contextlib import suppress

import pytest

from support.peers import PATIENCE_S, eventually


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        pytest.param(lambda agent: agent.stop(), "offline||no_agent", marks=pytest.mark.full),
        (lambda agent: agent.hang(), "offline||no_agent"),
        (lambda agent: agent.set("verified", "bob"), "verified|bob|match"),
    ],
    ids=["dead", "hung", "another user"],
)
def test_it_locks_when_the_agent_stops_vouching(spawn, agent, recorder, fault, told):
    command, notes = recorder
    agent.set("verified")
    watch = spawn("watch", "--user", "ada", "--after", 3, "--", *command, stdout=subprocess.PIPE)
    assert any("verified ada" in line for line in watch.stdout)
    assert notes() == []
    fault(agent)
    assert eventually(notes) == [told]


def test_output_that_nobody_reads_holds_up_no_lock(spawn, recorder):
    command, notes = recorder
    unread, full = os.pipe()
    os.set_blocking(full, False)
    with suppress(BlockingIOError):
        while True:
            os.write(full, b"x" * 4096)
    os.set_blocking(full, True)
    spawn("watch", "--json", "--after", 0, "--every", 1, *command, stdout=full, stderr=full)
    eventually(lambda: len(notes()) >= 2)
    os.close(unread)  # and nor does a reader that has gone
    before = len(notes())
    eventually(lambda: len(notes()) >= before + 2)
    os.close(full)


def test_systemd_hears_from_it_and_a_stop_leaves_the_locker_running(spawn, home):
    pid_file = home / "pid"
    locker = "sh", "-c", 'echo $$ > "$0"; exec sleep 60', pid_file
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(home / "notify"))
        manager.settimeout(PATIENCE_S)
        env = os.environ | {"NOTIFY_SOCKET": str(home / "notify"), "WATCHDOG_USEC": "400000"}
        watch = spawn("watch", "--after", 0, *locker, env=env, start_new_session=True)
        assert [manager.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
    pid = int(eventually(lambda: pid_file.exists() and pid_file.read_text()))
    os.killpg(watch.pid, signal.SIGTERM)
    assert watch.wait(PATIENCE_S) == 0
    assert os.getpgid(pid) == pid
    os.kill(pid, signal.SIGKILL)


def test_it_tells_of_a_new_sitting_and_names_only_the_verified(spawn, agent):
    agent.set("verified", anyone=True, sitting="first")
    watch = spawn("watch", stdout=subprocess.PIPE)
    lines = (line for line in watch.stdout if "No agent" not in line)
    assert "verified ada" in next(lines)
    agent.set("offline", anyone=True)
    assert "offline: No fresh gaze" in next(lines)
    agent.set("unsure", anyone=True, sitting="second")
    assert "A new sitting" in next(line for line in lines if "offline" not in line)
    assert "unsure [simulated]" in next(lines)


@pytest.mark.parametrize("kind", [[], ["--once", "--after", 0]], ids=["the lock", "an action"])
def test_no_name_goes_to_the_journal(spawn, agent, recorder, home, kind):
    command, notes = recorder
    agent.set("verified", "bob")
    with (home / "journal").open("w") as journal:
        file = os.fstat(journal.fileno())
        env = os.environ | {"JOURNAL_STREAM": f"{file.st_dev}:{file.st_ino}"}
        arguments = "--user", "grace", *kind, "--", *command
        watch = spawn("watch", *arguments, env=env, stdout=journal, stderr=journal)
    eventually(notes)
    watch.terminate()
    watch.wait(PATIENCE_S)
    said = (home / "journal").read_text()
    assert "Will run" in said
    assert "bob" not in said
    assert "grace" not in said
