"""The product as a user gets it. These need a package index."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.peers import verifying_agent

ROOT = Path(__file__).resolve().parents[2]
pytestmark = pytest.mark.full


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def new_environment(folder, python=sys.executable):
    run(python, "-m", "venv", folder)
    return folder / "bin"


def test_a_wheel_and_a_git_url_each_run_the_demo_outside_the_checkout(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    programs = new_environment(tmp_path / "venv")
    pip = programs / "pip"
    run(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    # The second install replaces gazeward and keeps its dependencies, which take most of the time.
    for source in (next(tmp_path.glob("gazeward-*.whl")), f"git+{ROOT.as_uri()}"):
        run(pip, "install", "--no-compile", source)
        shown = run(programs / "gazeward", "demo", "--speed", 50, cwd=tmp_path)
        assert "Simulated people" in shown
        assert "dropped for good" in shown
        run(pip, "uninstall", "--yes", "gazeward")


def oldest_python():
    for python in (
        shutil.which("python3.10"),
        *Path.home().glob(".pyenv/versions/3.10*/bin/python"),
    ):
        if python and subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            return python
    pytest.skip("needs Python 3.10")


def test_the_client_library_works_alone_on_python_3_10(tmp_path):
    programs = new_environment(tmp_path / "venv", oldest_python())
    run(programs / "pip", "install", ROOT / "protocol")
    program = """
import importlib.util, itertools
from gazeward_protocol import Publisher, Subscriber
assert not importlib.util.find_spec("numpy")
with Publisher() as gaze, Subscriber() as identity:
    gaze.begin(1000)
    gaze.push(0, 1.0, 2.0)
    print(next(event.state for event in itertools.islice(identity, 60) if event.user == "ada"))
"""
    with verifying_agent():
        assert run(programs / "python", "-c", program, cwd=tmp_path) == "verified\n"
