import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from gazeward_agent.daemon.choices import Choices
from gazeward_agent.daemon.settings import AgentSettings
from gazeward_cli.services import NAMES, manager, plan
from gazeward_cli.watching.lock.locker import Locker, locker_file
from gazeward_protocol.choice import ANYONE, NOBODY
from gazeward_protocol.home import Home
from support.peers import eventually

LOCK = "--bridge", "none", "--lock-after", 30
AWKWARD = ["50%h", "$HOME ${HOME}", 'a "b" \\n', "it's", ";", "", "x #é", "end\\"]


@pytest.fixture
def everything(ada, home, monkeypatch):
    monkeypatch.setitem(plan._LIBRARIES, "eyelink", "json")  # as if pylink were installed
    with (home / "config.toml").open("a") as file:
        file.write('[mqtt]\nhost = "127.0.0.1"\n[bridge.eyelink]\nroute = "listen"\n')


def analyze(tmp_path, *names, log_level="info"):
    """What systemd makes of the units. This reads files, and talks to no manager."""
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    (runtime := tmp_path / "run").mkdir(0o700)
    env = os.environ | {"XDG_RUNTIME_DIR": str(runtime), "SYSTEMD_LOG_LEVEL": log_level}
    command = ["systemd-analyze", "--user", "--generators=no", "verify"]
    done = subprocess.run(
        [*command, *map(manager.unit_file, names)], env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_all_four_units_start_in_order_and_satisfy_systemd(
    everything, gazeward, systemctl, tmp_path
):
    assert gazeward("service", "install", "--lock-after", 30).exit_code == 0
    steps = [f"{verb} gazeward-{name}.service" for name in NAMES for verb in ("restart", "enable")]
    assert systemctl()[2:] == steps
    assert "gazeward" not in analyze(tmp_path, *NAMES).stderr
    bridge, agent, _, lock = (manager.unit_file(name).read_text() for name in NAMES)
    assert "bridge eyelink --wait\n" in bridge
    assert "RestrictAddressFamilies=AF_UNIX\n" in agent
    assert "watch --user=ada --after=30 -- " in lock
    assert not re.search("^(After|Requires|BindsTo|PartOf)=", lock, re.M)


@pytest.mark.parametrize("arguments", [[], ["--bridge", "eyelink"], ["--lock-after", 30]])
def test_no_route_to_the_tracker_is_assumed(ada, gazeward, arguments):
    result = gazeward("service", "install", *arguments)
    assert (result.exit_code, manager.installed()) == (2, [])
    assert "Choose how to reach the tracker" in result.stderr
    assert "--bridge lsl" in result.stderr
    assert "--bridge none" in result.stderr


@pytest.mark.parametrize("route", ["own", "listen", "shared"])
def test_a_chosen_route_reaches_the_unit(everything, home, gazeward, route):
    config = home / "config.toml"
    arguments = "service", "install", "--bridge", f"eyelink-{route}", "--no-agent", "--dry-run"
    assert ("width_px" in gazeward(*arguments).stderr) == (route == "shared")
    pixels = "[bridge.screen]\nwidth_px = 1920\nheight_px = 1080"
    config.write_text(config.read_text().replace("[bridge.screen]", pixels))
    assert f"bridge eyelink --{route} --wait\n" in gazeward(*arguments).stdout


def test_systemd_reads_awkward_text_as_it_was_given(ada, gazeward, tmp_path, monkeypatch):
    folder = tmp_path / "a %n \"b\" $c \\ 'd'"
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    assert (
        gazeward("service", "install", *LOCK, "--no-start", "--", "echo", *AWKWARD).exit_code == 0
    )
    dump = analyze(tmp_path, "lock", log_level="debug").stdout
    assert f"Environment: XDG_DATA_HOME={folder}\n" in dump
    lines = re.findall(r"Command Line: (.* \S*/echo .*)", dump)
    assert len(lines) == 2
    for line in lines:  # systemd quotes them for a shell, and halves each $$ only when it runs them
        words = subprocess.check_output(["sh", "-fc", f"printf '%s\\n' {line}"], text=True)
        given = [word.replace("$", "$$") for word in AWKWARD]
        assert words.splitlines()[-len(given) :] == given


def after_the_watcher(unit, result, hint="no", **options):
    line = re.search("^ExecStopPost=(.*)", unit, re.M)[1].replace("$$", r"\$")
    env = os.environ | {"SERVICE_RESULT": result, "LOCKED_HINT": hint}
    subprocess.run(line, shell=True, env=env, check=True, **options)


@pytest.mark.parametrize(
    ("result", "hint", "locks"), [("success", "no", 0), ("signal", "no", 1), ("signal", "yes", 0)]
)
def test_a_watcher_that_fails_locks_an_open_screen(ada, gazeward, systemctl, result, hint, locks):
    unit = gazeward("service", "install", *LOCK, "--dry-run").stdout
    after_the_watcher(unit, result, hint, capture_output=True)  # which waits for the locker
    assert systemctl().count("lock-session") == locks
    assert manager.installed() == []


def test_a_watcher_that_keeps_failing_starts_one_locker_which_the_next_one_knows(ada, gazeward):
    unit = gazeward("service", "install", *LOCK, "--dry-run", "--", "sleep", 60).stdout
    locker = Locker(Home.locate(), ["sleep", "60"])
    pids = set()
    try:
        for _ in range(2):
            after_the_watcher(unit, "signal")
            pids.add(int(locker_file(Home.locate(), locker.command).read_text().split()[0]))
        locker.poll(0)
        assert (len(pids), locker.is_holding) == (1, True)
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
    eventually(lambda: not (locker.poll(0) or locker.is_holding))


def test_the_locks_options_reach_the_unit(ada, gazeward):
    options = "--unsure-after", 60, "--stranger-after", 2, "--trust-unlock", "--dry-run"
    unit = gazeward("service", "install", *LOCK, *options).stdout
    times = "--after=60 --stranger-after=2 --absent-after=30 --offline-after=30"
    assert f"watch --user=ada {times} --trust-unlock -- " in unit


@pytest.mark.parametrize(
    ("arguments", "waits"),
    [(["eyelink-own"], True), (["eyelink-own", "--headless"], False), (["eyelink"], False)],
)
def test_a_bridge_that_takes_the_tracker_waits_for_the_desk(everything, gazeward, arguments, waits):
    unit = gazeward("service", "install", "--no-agent", "--dry-run", "--bridge", *arguments).stdout
    assert ("service at-desk bridge eyelink" in unit) == waits


def test_the_locks_status(ada, gazeward, systemctl, monkeypatch):
    assert (manager.lock_status(), systemctl()) == ("none", [])
    gazeward("service", "install", *LOCK)
    assert manager.lock_status() == "running"
    monkeypatch.setenv("FAILING", "is-active")
    assert manager.lock_status() == "stopped"


def test_the_locks_own_command_line_locks(ada, gazeward, systemctl):
    unit = gazeward("service", "install", *LOCK[:-1], 5, "--dry-run").stdout
    line = re.findall("^ExecStart=(.*)", unit, re.M)[-1]
    with subprocess.Popen(f"exec {line}", shell=True) as watch:
        try:
            assert eventually(systemctl) == ["lock-session"]
        finally:
            watch.kill()


def test_another_locker_may_still_check_a_password(ada, gazeward):
    def lock_unit(*command):
        return gazeward("service", "install", *LOCK, "--no-agent", "--dry-run", *command).stdout

    assert "NoNewPrivileges" in lock_unit()
    assert "NoNewPrivileges" not in lock_unit("--", "true")


def test_a_given_configuration_and_its_network_reach_the_service(gazeward, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.toml").write_text('[endpoints]\nevents = "tcp://127.0.0.1:5000"')
    unit = gazeward("--config", "c.toml", "service", "install", *LOCK[:2], "--dry-run").stdout
    assert f"--config {tmp_path}/c.toml agent" in unit
    assert "AF_INET" in unit


@pytest.mark.parametrize(
    ("config", "arguments", "said"),
    [
        ("", [], "width_mm"),
        ("", LOCK, "nobody to verify"),
        ('[agent]\nuser = "bob"', LOCK, "Nobody is enrolled as bob"),
        ('[agent]\nuser = "ada"\nallow_replay = true', LOCK, "allow_replay"),
        ("", [*LOCK[:-1], 1, "--any-user"], "glance"),
        ("", [*LOCK, "--any-user", "--absent-after", 1], "glance"),
        ("", ["--trust-unlock"], "--lock-after"),
        ("", [*LOCK, "--any-user", "--", "no-such-locker"], "no program"),
        ("", [*LOCK, "--any-user", "--", "echo", "a\nExecStart=b"], "cannot go in a unit"),
        ('[agent]\nuser = "../ada"', LOCK[:2], "user's name"),
        ('[core]\nmodel = "nowhere"', LOCK[:2], "Cannot read a model"),
        ('[endpoints]\nevents = "booth:5000"', LOCK[:2], "no endpoint"),
        ('[endpoints]\nevents = "tcp://booth:5000"', [*LOCK, "--any-user", "--no-agent"], "No key"),
        ("", ["--", "true"], "--lock-after"),
        ("", ["--bridge", "none", "--no-agent"], "nothing to install"),
    ],
)
def test_what_could_not_work_installs_nothing(ada, home, gazeward, config, arguments, said):
    (home / "config.toml").write_text(config)
    result = gazeward("service", "install", *arguments)
    assert (result.exit_code, manager.installed()) == (2, [])
    assert said in result.stderr


def test_a_program_path_that_systemd_rejects_is_refused(gazeward, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/home/o'neil/bin/python")
    assert "no quote" in gazeward("service", "install", "--bridge", "none").stderr


def test_without_a_manager_nothing_is_written(ada, gazeward, monkeypatch):
    monkeypatch.setenv("FAILING", "daemon-reload")
    result = gazeward("service", "install", *LOCK)
    assert (result.exit_code, manager.installed()) == (2, [])
    assert "login session" in result.stderr


def test_an_agent_that_cannot_start_arms_no_lock(ada, gazeward, systemctl, monkeypatch):
    monkeypatch.setenv("FAILING", "restart")
    result = gazeward("service", "install", *LOCK)
    assert result.exit_code == 2
    assert "journalctl --user -u gazeward-agent" in result.stderr
    assert not any("lock" in line for line in systemctl())


def test_installing_again_keeps_the_lock_and_removing_ends_it_first(ada, gazeward, systemctl):
    gazeward("service", "install", *LOCK)
    assert "Kept gazeward-lock" in gazeward("service", "install", "--bridge", "none").stdout
    assert gazeward("service", "remove").exit_code == 0
    stopped = [line.split()[-1] for line in systemctl() if line.startswith("disable --now")]
    assert stopped == ["gazeward-lock.service", "gazeward-agent.service"]
    assert manager.installed() == []


def test_a_unit_of_the_users_own_is_left_alone(ada, gazeward):
    (own := manager.unit_file("agent")).parent.mkdir(parents=True)
    own.write_text("[Service]\n")
    for arguments in (["install", *LOCK], ["remove"]):
        assert gazeward("service", *arguments).exit_code == 2
    assert (own.read_text(), manager.installed()) == ("[Service]\n", ["agent"])


def test_under_anyone_the_lock_names_nobody_and_needs_somebody_enrolled(ada, home, gazeward):
    (home / "config.toml").write_text("[agent]\nanyone = true")
    assert "watch --after=30" in gazeward("service", "install", *LOCK, "--dry-run").stdout.replace(
        '"', ""
    )
    gazeward("users", "remove", "ada", "--yes")
    assert "Nobody is enrolled" in gazeward("service", "install", *LOCK).stderr


@pytest.mark.parametrize(("kept", "exit_code"), [(ANYONE, 0), (NOBODY, 2)], ids=str)
def test_no_lock_is_armed_for_somebody_whom_the_agent_has_left_off(ada, gazeward, kept, exit_code):
    Choices(Home.locate(), AgentSettings(user="ada")).keep(kept)
    assert gazeward("service", "install", *LOCK).exit_code == exit_code
