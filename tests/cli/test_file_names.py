"""No file's name reaches a terminal as a control sequence."""

import subprocess

import pytest

from gazeward_bridge.recorder import record
from support.gaze import gaze

TITLE = "\x1b]0;title\x07"  # which click lets through, unlike colours


@pytest.mark.parametrize("command", ["verify", "summary", "inspect", "export"])
@pytest.mark.parametrize("is_readable", [True, False])
def test_in_results_and_errors(gazeward, ada, tmp_path, command, is_readable):
    file = tmp_path / f"{TITLE}.csv"
    if is_readable:
        record([gaze(1, 3)], file)
    else:
        file.write_text("nonsense")
        (tmp_path / TITLE).mkdir()
        (tmp_path / TITLE / "events.csv").touch()
    arguments = {
        "verify": ["verify", "ada", file],
        "summary": ["verify", "ada", file, "--summary"],
        "export": ["export", file, "--out", tmp_path / TITLE],
    }
    said = gazeward(*arguments.get(command, [command, file])).output
    assert "\\x1b]0;title\\x07" in said
    assert "\x1b" not in said


def test_in_warnings(spawn, tmp_path):
    (file := tmp_path / f"{TITLE}.csv").write_text("nonsense")
    said = spawn("export", file, "--out", tmp_path / "out", stderr=subprocess.PIPE).communicate()[1]
    assert "Skipped" in said
    assert "\x1b" not in said
