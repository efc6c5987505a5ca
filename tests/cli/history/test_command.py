import csv
import json
import logging
import shutil
import subprocess
import sys

import pytest

from gazeward_agent.logbook.audit import AuditLog
from gazeward_bridge.simulator import simulate
from gazeward_protocol.checks import CheckReason
from gazeward_protocol.errors import Tally
from support.stored import STORED

OLD_LOG = """\
{"time":"2026-01-05T09:00:00Z","what":"start","run_id":"a","allow_replay":true}
{"time":"2026-01-05T09:00:00Z","what":"state","user":"ada","state":"verified","source":"replay"}
{"time":"2026-01-05T09:10:00Z","what":"state","user":"ada","state":"rejected","source":"live"}
{"time":"2026-01-05T09:11:00Z","what":"stop","faults":{}}
"""


@pytest.fixture
def log(home):
    return AuditLog(home / "logs", Tally(logging.getLogger(__name__)))


def records(gazeward, *options):
    return list(map(json.loads, gazeward("history", "--json", *options).stdout.splitlines()))


def test_every_change_to_people_and_calibration_is_a_moment(gazeward, store, tmp_path):
    gaze, file = [simulate(1, 1)], tmp_path / "ada.gaze"
    store.create("ada", gaze)
    store.add("ada", gaze, onto=store.load("ada"))
    store.create("ada", gaze, replace=True)
    for _ in range(2):  # the second of each is refused
        gazeward("users", "export", "ada", file)
    for _ in range(2):
        gazeward("users", "import", file, "--as", "bob", "--allow-duplicate")
    store.calibrate(gaze * 5)
    store.undo_calibration()
    store.clear_calibration()
    left = gazeward("users", "remove", "bob", "--yes").stdout
    gazeward("users", "remove", "bob", "--yes")
    assert "changes.jsonl holds the name" in left
    assert [each["text"] for each in records(gazeward)] == [
        "Enrolled ada",
        "Added gaze to ada",
        "Replaced the enrolment of ada",
        "Exported ada",
        "Imported bob from the export of ada",
        "Calibrated on 5 colleagues",
        "Undid the calibration",
        "Erased the calibration",
        "Removed bob",
    ]


def test_locks_checks_and_unknown_kinds_are_shown_as_text(gazeward, log):
    log.note("lock", cause="stranger")
    log.note("snooze", user="ada", seconds=600.0)
    log.note("snooze", user="ada", seconds=0)
    log.note("check", user="ada", passed=False, reason="mismatch", dots=True)
    log.note("=1+1", user="@x", colour="\x1b[31m")
    log.note("lock")
    table = list(csv.DictReader(gazeward("history", "--csv").stdout.splitlines()))
    assert [row["text"] for row in table] == [
        "The screen locked (a stranger)",
        "ada snoozed the lock for 10 min 0 s",
        "The snooze was ended",
        "A check of ada with dots failed (mismatch)",
        r"'=1+1 user=@x colour=\x1b[31m",
        "lock",
    ]
    assert (table[4]["what"], table[4]["user"]) == ("'=1+1", "'@x")


def test_an_old_log_reads_past_a_damaged_file(gazeward, store, home):
    (home / "logs/audit.jsonl.1").write_bytes(b'\0\xff\n[1]\n{"time":1,"what":"x"}\n' + b"[" * 9999)
    (home / "logs/audit.jsonl").write_text(OLD_LOG)
    result = gazeward("history")
    assert result.exit_code == 0
    assert "10 min 0 s  ada, verified 100% [replay]" in result.stdout
    assert "audit.jsonl.1 has 4 damaged line" in result.stderr
    assert "no signs of life" in result.stderr
    ada, stranger, *rest = records(gazeward, "--since", "2026-01-05T09:08Z")
    assert (ada["user"], ada["seconds"], ada["source"]) == ("ada", 120, "replay")
    assert (stranger["what"], stranger["user"], stranger["seconds"]) == ("stranger", None, 60)
    assert [each["what"] for each in rest] == ["stop", "unwatched"]


def test_it_loads_nothing_heavy():
    program = (
        "import sys; from gazeward_cli.main import cli; cli(['history'], standalone_mode=False);"
        "print({'numba', 'numpy', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_quiet_period_is_not_called_an_empty_log(gazeward, home):
    (home / "logs").mkdir(0o700, parents=True, exist_ok=True)
    (home / "logs/changes.jsonl").write_text('{"time":"2026-01-05T09:00:00Z","what":"gather"}\n')
    assert "nothing for that period" in gazeward("history", "--since", "1h").stderr


def test_the_csv_is_utf_8_whatever_the_code_page(log, monkeypatch):
    log.note("refresh", user="李")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [sys.executable, "-m", "gazeward_cli", "history", "--csv"]
    assert "李" in subprocess.run(command, capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize("reason", CheckReason)
def test_a_failed_check_is_told_in_words(gazeward, log, reason):
    log.note("check", user="ada", dots=False, passed=False, reason=reason, source="live")
    (record,) = records(gazeward)
    assert "_" not in record["text"]
    assert record["details"]["reason"] == reason


def test_a_stored_log_of_locks_reads(gazeward, home):
    (home / "logs").mkdir()
    shutil.copy(STORED / "audit-0.5.jsonl", home / "logs/audit.jsonl")
    assert [each["text"] for each in records(gazeward)] == [
        "The lock command ran, and nothing confirmed a lock (an empty chair)",
        "The screen failed to lock (nobody was verified)",
        "The lock's service failed, and asked for the screen to lock",
        "The screen locked (the lock's service failed)",
        "The screen locker crashed, and left the screen open",
        "The screen locked (not at gazeward's request)",
        "The screen's lock ended, by the password or by a crash",
    ]
