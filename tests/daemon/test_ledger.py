import logging

import pytest

from gazeward_agent.daemon.ledger import Ledger
from gazeward_protocol.tally import Tally


@pytest.fixture
def reopen(home):
    faults = Tally(logging.getLogger(__name__))
    return lambda enrolled=True: Ledger(home, lambda user: enrolled, faults)


@pytest.fixture
def ledger(reopen):
    ledger = reopen()
    ledger.tries("ada", "monday").spend(1000)
    ledger.save()
    return ledger


def test_tries_belong_to_one_enrolment(ledger, reopen):
    assert reopen().tries("ada", "monday").unverified_s == 1000
    assert reopen().tries("ada", "friday").unverified_s == 0


def test_rest_wears_tries_down(ledger):
    ledger.rest(3600)
    assert 0 < ledger.tries("ada", "monday").unverified_s < 1000


def test_a_removed_user_leaves_no_name(ledger, reopen, home):
    reopen(enrolled=False).save()
    assert (home / "tries.json").read_text() == "{}"


def test_a_damaged_file_is_reported_and_stops_nothing(reopen, home, caplog):
    (home / "tries.json").write_bytes(b"\xff{")
    assert reopen().tries("ada", "monday").unverified_s == 0
    assert "tries.json" in caplog.text
