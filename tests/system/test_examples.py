import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pytest

from gazeward_protocol import GazewardError, Subscriber
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock, wire
from gazeward_protocol.transport.outlet import open_outlet
from support.peers import event_fields, eventually, serve_until

EXAMPLES = Path(__file__).parents[2] / "examples"


@contextmanager
def running(command, output):
    """Yields a function that gives the program's lines so far."""
    with output.open("w") as file, subprocess.Popen(command, stdout=file) as app:
        try:
            yield lambda: output.read_text().split()
        finally:
            app.kill()


@pytest.fixture(scope="module")
def node_example(tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("needs Node.js and npm")
    folder = shutil.copytree(EXAMPLES / "node", tmp_path_factory.mktemp("node") / "example")
    subprocess.run(["npm", "install", "--no-audit", "--no-fund"], cwd=folder, check=True)
    return ["node", folder / "subscribe.js"]


@pytest.mark.parametrize(
    "example",
    ["subscribe.py", "subscribe_asyncio.py", pytest.param("node", marks=pytest.mark.full)],
)
def test_each_example_shows_only_while_ada_is_verified(example, agent, request, tmp_path):
    command = [sys.executable, EXAMPLES / example]
    if example == "node":
        command = request.getfixturevalue("node_example")
    faults = [lambda: agent.set("rejected"), lambda: agent.set("verified", "bob")]
    with running(command, tmp_path / "output") as lines:
        for fault in [*faults, agent.stop, agent.hang]:
            agent.set("verified")
            eventually(lambda: lines()[-1:] == ["show"])
            fault()
            eventually(lambda: lines()[-1:] == ["hide"])


@pytest.mark.full
def test_the_node_example_believes_no_old_or_broken_event(node_example, tmp_path):
    with (
        open_outlet("events", None, Home.locate()) as outlet,
        running(node_example, tmp_path / "output") as lines,
    ):
        serve_until(outlet, lambda: outlet.topics)
        for wrong in ({"sent_s": clock.steady_s() - 5}, {"sent_s": 1e11}, {"v": 2}):
            outlet.send(wire.IDENTITY, event_fields(**wrong))
            outlet.send(wire.IDENTITY, event_fields(state="absent"))
        outlet.socket.send_multipart([wire.IDENTITY, b"\xc1"])
        outlet.send(wire.IDENTITY, event_fields())
        eventually(lambda: lines()[-2:] == ["show", "hide"])  # which takes the whole lease
        assert lines().count("show") == 1


def test_the_fixture_serves_an_apps_own_tests_without_numpy(tmp_path):
    shutil.copy(EXAMPLES / "test_my_app.py", tmp_path)
    program = "import sys; sys.modules['numpy'] = None; import pytest; sys.exit(pytest.main())"
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert "3 passed" in done.stdout, done.stdout + done.stderr


def test_the_fixture_plays_a_log_with_fresh_leases(agent, tmp_path):
    logged = [
        event_fields(state=state, time=second, valid_for_s=0.0, run_id="old", seq=0)
        for second, state in enumerate(["unsure", "verified", "rejected"])
    ]
    (tmp_path / "log").write_bytes(msgspec.json.Encoder().encode_lines(logged))
    script = [sys.executable, EXAMPLES / "subscribe.py"]
    with running(script, tmp_path / "output") as lines:
        agent.play_log(tmp_path / "log")
        eventually(lambda: lines() == ["hide", "show", "hide"])


def test_the_fixture_fails_a_test_that_is_wrong(agent):
    with pytest.raises(ValueError, match="verifed"):
        agent.set("verifed")
    with pytest.raises(GazewardError, match="nobody"):
        agent.set("verified", None)
    with pytest.raises(pytest.fail.Exception):
        agent.until(lambda: False, timeout_s=0)


@pytest.mark.full
def test_the_fixture_plays_the_verdicts_on_simulated_gaze(agent, gazeward, tmp_path):
    files = [tmp_path / f"{take}.csv" for take in (0, 1)]
    for take, file in enumerate(files):
        gazeward("bridge", "simulate", "--take", take, "--seconds", 30, "--out", file)
    with Subscriber() as identity:
        # The enrolment itself is the one recording whose verdict does not depend on the model.
        agent.play_recording(files[0], enrolment=files[0], speed=50)
        agent.until(lambda: identity.current().reason == "enrolment_replayed")
        agent.play_recording(files[1], enrolment=files[0], speed=50)
        agent.until(lambda: identity.current().evidence_s > 0)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("gazeward doc", "doctor"), ("gazeward watch --when rej", "rejected")],
)
def test_bash_completes_commands_and_their_values(typed, offered, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=":")
    script = f"""
        eval "$(_GAZEWARD_COMPLETE=bash_source gazeward)"
        COMP_WORDS=({typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _gazeward_completion gazeward; echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == [offered]
