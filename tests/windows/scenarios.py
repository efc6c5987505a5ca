"""The commands on Windows' own CPython. `run.sh` runs this under Wine. The gaze is simulated."""

import ctypes
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from functools import partial

import pytest

from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_protocol import Publisher
from support import waiting

assert sys.platform == "win32"

OWNER, STRANGER = 7, 4
PATIENCE_S = 600
eventually = partial(waiting.eventually, patience_s=PATIENCE_S, every_s=0.2)
INIT = "init", "--width-mm", 474, "--height-mm", 297, "--distance-mm", 550, "--route", "none"
# Wine has no access lists, so a read-only install is played: the folder looks writable, as it does
# to os.access on Windows, and making a file in it is refused.
READ_ONLY = """
import os, sys
def refuse(event, arguments):
    if event == "open" and "__pycache__" in str(arguments[0]) and arguments[2] & os.O_CREAT:
        raise PermissionError(13, "Access is denied")
sys.addaudithook(refuse)
import gazeward_agent.signal.ivt
from gazeward_cli.main import main
main()
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("GAZEWARD_HOME", str(tmp_path))
    return tmp_path


@pytest.fixture
def spawn(home):
    """Starts a command, and returns a function that gives its output so far."""
    with ExitStack() as cleanup:

        def start(*arguments):
            log = home / f"{arguments[0]}.log"
            file = cleanup.enter_context(log.open("w"))
            command = [sys.executable, "-m", "gazeward_cli", *map(str, arguments)]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
            cleanup.callback(lambda: print(log.read_text()))
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            return log.read_text

        yield start


def gazeward(*arguments, program=("-m", "gazeward_cli")):
    command = [sys.executable, *program, *map(str, arguments)]
    done = subprocess.run(command, input="", capture_output=True, text=True, timeout=PATIENCE_S)
    print(done.stdout, done.stderr)
    return done


def publish(people, done):
    """The last of `people`, in real time, as an experiment would."""
    with Publisher() as tracker:
        tracker.begin(rate_hz=1000, eyes="L")
        start_s, sent, take = time.monotonic(), 0, 10
        while True:
            person, take = people[-1], take + 1
            for block in simulate(person, 10, take=take).split(50):
                if done.wait(max(start_s + sent / 1000 - time.monotonic(), 0)):
                    return
                if person != people[-1]:
                    break
                for x_deg, y_deg in block.gaze_deg[:, 0].tolist():
                    tracker.push(sent := sent + 1, x_deg, y_deg)


def test_the_demo_at_its_first_run(home, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(home))  # so that it compiles, in further processes
    done = gazeward("demo")
    assert done.returncode == 0
    assert "verified" in done.stdout


def test_init_in_a_read_only_install_recommends_what_windows_has():
    done = gazeward(*INIT, "--user", "ada", "--yes", program=("-c", READ_ONLY))
    assert done.returncode == 0
    assert "service" not in done.stdout
    assert "LockWorkStation" in done.stdout


def test_an_experiment_feeds_the_agent_and_apps_follow_it(home, spawn, request):
    assert gazeward(*INIT, "--user", "ada", "--yes").returncode == 0
    record([simulate(OWNER, 60, take=0)], home / "ada.csv")
    assert gazeward("enroll", "ada", home / "ada.csv").returncode == 0
    agent = spawn("agent")
    eventually(lambda: "Ready" in agent())
    people, done = [OWNER], threading.Event()
    (feeding := threading.Thread(target=publish, args=(people, done))).start()
    request.addfinalizer(feeding.join)
    request.addfinalizer(done.set)

    eventually(lambda: gazeward("status").stdout.startswith("verified ada"))
    assert any(gazeward("check", "ada", "--timeout", 30).returncode == 0 for _ in range(3))
    locked = home / "locked"
    locker = os.environ["COMSPEC"], "/c", "mkdir", locked
    watch = spawn("watch", "--user", "ada", "--after", 300, "--", *locker)
    eventually(lambda: "verified ada" in watch())
    assert not locked.exists()
    people.append(STRANGER)
    eventually(locked.exists)
    eventually(lambda: "nothing says that the screen locked" in watch())
    kinds = {json.loads(line)["what"] for line in gazeward("history", "--json").stdout.splitlines()}
    assert {"verified", "check", "lock_unconfirmed"} <= kinds
    assert "lock" not in kinds
    assert "Traceback" not in agent() + watch()


def test_a_window_warns_before_the_lock(spawn):
    spawn("watch", "--after", 2, "--", os.environ["COMSPEC"], "/c", "exit")
    eventually(lambda: ctypes.windll.user32.FindWindowW(None, "The screen locks in 1 s"))
