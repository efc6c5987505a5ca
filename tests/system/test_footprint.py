"""The agent shares its computer with an experiment."""

import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

import gazeward_agent
from gazeward_agent.model import SHIPPED
from gazeward_bridge.simulator import simulate
from support.peers import PATIENCE_S, eventually
from support.workstation import COMPILING_S, cast

HEAVY = ("numpy", "numba", "onnxruntime", "pyarrow", "scipy")


@pytest.mark.parametrize("command", ["--help", "status"])
def test_quick_commands_load_nothing_heavy(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "gazeward_cli", command]
    lines = subprocess.run(arguments, capture_output=True, text=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "click" in loaded
    assert loaded.isdisjoint(HEAVY)


@pytest.mark.full
def test_nothing_is_compiled_or_loaded_once_the_agent_is_ready(station, gazeward):
    station.start_agent(
        "--allow-replay",
        prelude="import sys; from numba.core.dispatcher import Dispatcher as D; real = D.compile\n"
        "D.compile = lambda *a: print('kernel', a[0].py_func, file=sys.stderr) or real(*a)",
    )
    station.enrol()
    gazeward("expect", "ada")
    owner = cast().owner
    both_eyes = replace(
        owner,
        stream=msgspec.structs.replace(owner.stream, eyes="LR"),
        gaze_deg=np.repeat(owner.gaze_deg, 2, axis=1),
    )
    paused = replace(owner, time_ms=owner.time_ms + 3000 * (owner.time_ms > 10_000))
    slow, fast = (simulate(1, 10, take=3, rate_hz=rate_hz) for rate_hz in (250, 2000))
    for recording in (owner, both_eyes, paused, slow, fast, cast().enrolment, cast().other):
        station.play(recording)
    gazeward("expect", "--anyone")
    station.play(both_eyes)
    starting, running = station.log.split("Ready")
    assert "kernel" in starting
    assert "kernel" not in running


@pytest.mark.full
def test_with_nothing_cached_the_agent_leaves_compiling_to_another_process(station, tmp_path):
    station.start_agent(
        "--user=ada",
        "--allow-replay",
        f"--model={SHIPPED}",
        prelude="import sys; from numba.core.dispatcher import _FunctionCompiler as C\n"
        "C.compile = lambda *a: sys.exit('compiled in the agent')",
        NUMBA_CACHE_DIR=str(tmp_path),
    )
    assert "Compiling" in station.log
    station.seat_ada()


@pytest.mark.full
@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_stopping_an_agent_that_is_compiling_leaves_nothing_behind(spawn, tmp_path, stop):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    agent = spawn("agent", env=environment, stderr=subprocess.PIPE)
    assert "Compiling" in agent.stderr.readline()
    eventually(lambda: any(tmp_path.rglob("*.nbi")), COMPILING_S)
    agent.send_signal(stop)
    assert "Traceback" not in agent.communicate(timeout=PATIENCE_S)[1]
    assert agent.returncode == 0
    # Had the compiler run on, it would have held stderr open until every kernel was cached.
    cached = len(list(tmp_path.rglob("*.nbi")))
    again = spawn("agent", env=environment, stderr=subprocess.PIPE)
    assert "Compiling" in again.stderr.readline()
    eventually(lambda: len(list(tmp_path.rglob("*.nbi"))) > cached, COMPILING_S)
    again.terminate()
    again.communicate(timeout=PATIENCE_S)


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's cache folder")
def test_compiled_code_is_cached_although_the_install_folder_cannot_be_written(tmp_path):
    installed = tmp_path / "site" / "gazeward_agent"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(gazeward_agent.__file__).parent, installed, ignore=ignore)
    for folder in {source.parent for source in installed.rglob("*.py")}:
        (folder / "__pycache__").touch()  # unlike a mode, this stops root too
    program = """
from gazeward_agent.signal import trace
from gazeward_bridge.simulator import simulate
trace.trace_of(simulate(1, 0.1))
print(trace.__file__, len(trace._follow.stats.cache_hits))
"""
    environment = os.environ | {
        "PYTHONPATH": str(installed.parent),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "NUMBA_CACHE_DIR": "",
    }
    for is_first in (True, False):
        command = [sys.executable, "-c", program]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        assert run.stdout == f"{installed / 'signal' / 'trace.py'} 1\n"
        assert ("Compiling" in run.stderr) == is_first
    assert any((tmp_path / "cache").rglob("*.nbi"))
