import os
import re
import shutil
import subprocess
import sys

import pytest

from gazeward_agent.daemon.choices import Choices
from gazeward_agent.lock.policy import Cause, LockPolicy
from gazeward_agent.settings import AgentSettings
from gazeward_cli.services import NAMES, manager, plan
from gazeward_cli.watching import follow
from gazeward_protocol.events import ANYONE, NOBODY
from gazeward_protocol.home import Home
from support.peers import eventually

LOCK = "--bridge", "none", "--lock"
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


def after_the_watcher(unit, result, folder):
    line = re.search("^ExecStopPost=(.*)", unit, re.M)[1].replace("$$", r"\$")
    env = os.environ | {"SERVICE_RESULT": result}
    line = line.replace("%t", str(folder))
    subprocess.run(line, shell=True, env=env, check=True, capture_output=True)  # waits for a locker


@pytest.mark.parametrize(
    ("result", "hint", "locks"), [("success", False, 0), ("signal", False, 1), ("signal", True, 0)]
)
def test_a_watcher_that_fails_locks_an_open_screen(
    ada, gazeward, systemctl, desktop, tmp_path, result, hint, locks
):
    desktop.log_in_over_ssh()
    desktop.change(LockedHint=hint)
    unit = gazeward("service", "install", *LOCK, "--dry-run").stdout
    after_the_watcher(unit, result, tmp_path)
    assert [line for line in systemctl() if "lock" in line] == ["lock-session 2"] * locks
    assert gazeward("history").stdout.count("The lock's service failed") == locks
    assert re.findall("^RestartSec=(.*)", unit, re.M)[-1] == "2"
    assert manager.installed() == []


def test_if_gazeward_cannot_start_at_all_the_shell_locks_every_session(
    ada, gazeward, systemctl, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "executable", "/bin/false")
    (tmp_path / "bin/sleep").symlink_to("/bin/true")
    unit = gazeward("service", "install", *LOCK, "--dry-run").stdout
    after_the_watcher(unit, "exit-code", tmp_path)
    assert systemctl()[-1] == "lock-session 2 9"


def test_removing_a_person_tells_of_the_services_traces(ada, gazeward):
    gazeward("service", "install", *LOCK)
    said = gazeward("users", "remove", "ada", "--yes").stdout
    assert "gazeward-lock.service holds the name" in said
    assert "journal" in said


@pytest.mark.parametrize(
    ("options", "policy"),
    [
        ("--lock", LockPolicy.of("ada")),  # as `verify --summary` and the evaluation imagine it
        ("--lock-after 30", LockPolicy.of("ada", 30)),
        ("--lock-after 60", LockPolicy.of("ada", 60, every_s=60)),
        ("--lock --unsure-after 30", LockPolicy.of("ada", 30)),
        (
            "--lock --stranger-after 2 --offline-after 300 --trust-unlock",
            LockPolicy.of("ada", None, {Cause.STRANGER: 2, Cause.OFFLINE: 300}, trust_unlock=True),
        ),
    ],
)
def test_the_units_watch_has_the_lock_that_was_asked_for(
    ada, gazeward, monkeypatch, options, policy
):
    followed = []
    monkeypatch.setattr(follow, "follow", lambda _, rule, *more, **__: followed.append(rule))
    unit = gazeward("service", "install", "--bridge=none", *options.split(), "--dry-run").stdout
    gazeward(*re.search("^ExecStart=.* (watch .*)", unit, re.M)[1].split())
    assert followed == [policy]


@pytest.mark.parametrize(
    ("arguments", "gate"),
    [
        (["eyelink-own"], "service at-desk "),
        (["eyelink-own", "--headless"], ""),
        (["eyelink"], "service at-desk --or-away "),  # which only listens
    ],
)
def test_a_bridge_is_kept_to_its_users_time_at_the_desk(everything, gazeward, arguments, gate):
    unit = gazeward("service", "install", "--no-agent", "--dry-run", "--bridge", *arguments).stdout
    assert f"gazeward_cli {gate}bridge eyelink" in unit


def test_the_locks_status(ada, gazeward, systemctl, monkeypatch):
    assert (manager.lock_status(), systemctl()) == ("none", [])
    gazeward("service", "install", *LOCK)
    assert manager.lock_status() == "running"
    monkeypatch.setenv("FAILING", "is-active")
    assert manager.lock_status() == "stopped"


def test_the_locks_own_command_line_locks(ada, gazeward, systemctl):
    unit = gazeward("service", "install", *LOCK, "--lock-after", 5, "--dry-run").stdout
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
        ("", [*LOCK[:-1], "--lock-after", 1, "--any-user"], "glance"),
        ("", [*LOCK, "--any-user", "--absent-after", 1], "glance"),
        ("", ["--trust-unlock"], "go with --lock"),
        ("", [*LOCK, "--any-user", "--", "no-such-locker"], "no program"),
        ("", [*LOCK, "--any-user", "--", "echo", "a\nExecStart=b"], "cannot go in a unit"),
        ('[agent]\nuser = "../ada"', LOCK[:2], "user's name"),
        ('[core]\nmodel = "nowhere"', LOCK[:2], "Cannot read a model"),
        ('[endpoints]\nevents = "booth:5000"', LOCK[:2], "no endpoint"),
        ('[endpoints]\nevents = "tcp://booth:5000"', [*LOCK, "--any-user", "--no-agent"], "No key"),
        ("", ["--", "true"], "go with --lock"),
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
    assert "watch -- " in gazeward("service", "install", *LOCK, "--dry-run").stdout
    gazeward("users", "remove", "ada", "--yes")
    assert "Nobody is enrolled" in gazeward("service", "install", *LOCK).stderr


@pytest.mark.parametrize(("kept", "exit_code"), [(ANYONE, 0), (NOBODY, 2)], ids=str)
def test_no_lock_is_armed_for_somebody_whom_the_agent_has_left_off(ada, gazeward, kept, exit_code):
    Choices(Home.locate(), AgentSettings(user="ada")).keep(kept)
    assert gazeward("service", "install", *LOCK).exit_code == exit_code
