import json
import logging
import stat
from contextlib import closing
from pathlib import Path

import pytest

from gazeward_agent.daemon import audit
from gazeward_protocol.tally import Tally


@pytest.fixture
def faults():
    return Tally(logging.getLogger(__name__))


def test_the_log_rotates_within_a_bound_and_stays_private(home, faults, monkeypatch):
    monkeypatch.setattr(audit, "MAX_FILE_BYTES", 1000)
    with closing(audit.AuditLog(home, faults)) as log:
        for number in range(200):
            log.note("state", user='100% "ada"\n', number=number)
    files = list(home.iterdir())
    assert len(files) == 1 + audit.OLD_FILES
    assert all(file.stat().st_size <= 1000 for file in files)
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    last = json.loads((home / audit.FILE_NAME).read_text().splitlines()[-1])
    assert (last["user"], last["number"]) == ('100% "ada"\n', 199)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_counted_and_logged_once(home, faults, caplog):
    (home / audit.FILE_NAME).symlink_to("/dev/full")
    with closing(audit.AuditLog(home, faults)) as log:
        for _ in range(5):
            log.note("state")
    assert faults.counts == {"unwritten audit entries": 5}
    assert len(caplog.records) == 1
