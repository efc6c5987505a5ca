"""Fixtures for the commands that meet the desktop."""

import pytest

from gazeward_agent.store import Store
from gazeward_protocol.home import Home
from support.peers import block


@pytest.fixture(autouse=True)
def systemctl(tmp_path, monkeypatch):
    """Stands in for systemctl and loginctl, in an empty home. Call it for what they were asked."""
    programs, log = tmp_path / "bin", tmp_path / "asked"
    programs.mkdir()
    log.touch()
    (tmp_path / "environment").touch()  # the manager's
    for name in ("systemctl", "loginctl"):
        (programs / name).write_text(
            f'#!/bin/sh\necho "$*" >> "{log}"\n'
            f'[ "$2" != show-environment ] || cat "{tmp_path}/environment"\n'
            '[ "$1" != show-user ] || echo 2 9\n'
            '[ "$2" != "$FAILING" ] || [ -z "$FAILING" ] || { echo "it broke" >&2; exit 1; }\n'
        )
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs), prepend=":")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("HOME", str(tmp_path))
    return lambda: log.read_text().replace("--user ", "").splitlines()


@pytest.fixture
def ada(home):
    """Enrolled at 1000 Hz on the left eye, and named in the configuration."""
    Store(Home.locate()).create("ada", [block(2000)])
    screen = "[bridge.screen]\nwidth_mm = 531\nheight_mm = 299\ndistance_mm = 700\n"
    (home / "config.toml").write_text(f'{screen}[agent]\nuser = "ada"\n')


@pytest.fixture
def recorder(tmp_path):
    """A command that notes what it was told, and a function that gives the notes so far."""
    notes = tmp_path / "notes"
    notes.touch()
    script = 'echo "$GAZEWARD_STATE|$GAZEWARD_USER|$GAZEWARD_REASON" >> "$0"'
    return ["sh", "-c", script, str(notes)], lambda: notes.read_text().splitlines()
