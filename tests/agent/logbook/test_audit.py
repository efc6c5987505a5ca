import json
import logging
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from gazeward_agent.logbook import audit
from gazeward_agent.logbook.audit import DAMAGE, read_notes
from gazeward_protocol.errors import Tally
from gazeward_protocol.home import locked

WRITER = """
import logging, pathlib, sys
from gazeward_agent.logbook import audit
from gazeward_protocol.errors import Tally
audit.MAX_FILE_BYTES = 5000
log = audit.AuditLog(pathlib.Path(sys.argv[1]), Tally(logging.getLogger()))
print(flush=True)
sys.stdin.read()
for number in range(1000):
    log.note(sys.argv[2], number=number)
"""


@pytest.fixture
def faults():
    return Tally(logging.getLogger(__name__))


@pytest.fixture
def log(home, faults, monkeypatch):
    monkeypatch.setattr(audit, "MAX_FILE_BYTES", 1000)
    monkeypatch.setattr(audit, "OLD_FILES", 4)
    return audit.AuditLog(home, faults)


def notes(folder):
    return list(read_notes(folder, 0, pytest.fail))


def test_the_log_rotates_within_a_bound_and_stays_private(home, log):
    for number in range(200):
        log.note("state", user='100% "ada"\n', number=number)
    files = list(home.glob("audit*"))
    assert len(files) == 1 + audit.OLD_FILES
    assert all(file.stat().st_size <= 1000 for file in files)
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    last = json.loads((home / audit.FILE_NAME).read_text().splitlines()[-1])
    assert (last["user"], last["number"]) == ('100% "ada"\n', 199)
    numbers = [note.details["number"] for note in notes(home)]
    assert numbers == list(range(200 - len(numbers), 200))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_counted_and_logged_once(home, log, faults, caplog):
    (home / audit.FILE_NAME).symlink_to("/dev/full")
    for _ in range(5):
        log.note("state")
    assert faults.counts == {"unwritten audit entries": 5}
    assert len(caplog.records) == 1


def test_a_writer_that_is_stuck_while_rotating_holds_up_no_other(home, log):
    with locked(home / ".lock", ""):
        for number in range(100):
            log.note("state", number=number)
    assert len(notes(home)) == 100


def test_no_flood_of_states_pushes_out_an_enrolment(home, store, faults, log):
    from gazeward_bridge.simulator import simulate

    store.create("ada", [simulate(1, 1)])
    for number in range(200):
        audit.AuditLog(home / "logs", faults).note("state", number=number)
    first, second, *_ = notes(home / "logs")
    assert (first.what, first.details) == ("enrol", {"user": "ada"})
    assert second.details["number"] > 0


def test_the_entry_after_a_torn_line_is_not_lost(home, log):
    log.note("start")
    with (home / audit.FILE_NAME).open("a") as file:
        file.write('{"time":"2026-01-01T00:00:00Z","what":"sta')
    log.note("lock")
    warnings = []
    assert [note.what for note in read_notes(home, 0, warnings.append)] == ["start", DAMAGE, "lock"]
    assert "1 damaged line" in warnings[0]


@pytest.mark.full
def test_processes_that_write_rotate_and_read_at_once_lose_nothing(home):
    def numbers():
        found = {name: [] for name in "abcd"}
        for note in read_notes(home, 0, lambda _: None):  # a line may be half written just now
            if note.what != DAMAGE:
                found[note.what].append(note.details["number"])
        return list(found.values())

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, home, n], **pipes) for n in "abcd"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    while any(writer.poll() is None for writer in writers):
        assert all(own == sorted(set(own)) for own in numbers())
    assert numbers() == [list(range(1000))] * 4
    assert len(notes(home)) == 4000
    assert len(list(home.glob("audit*"))) > 5
