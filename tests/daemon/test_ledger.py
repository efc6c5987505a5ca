import logging
import math
from unittest.mock import Mock

import pytest

from gazeward_agent.daemon.agent import Agent
from gazeward_agent.daemon.ledger import Ledger
from gazeward_protocol import clock
from gazeward_protocol.tally import Tally
from peers import block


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


@pytest.mark.parametrize(("eye", "rested_s"), [(False, 600), (True, 0)])
def test_an_empty_chair_is_rest_although_samples_keep_coming(eye, rested_s):
    subject = Mock(**{"push.return_value": []})
    agent = Agent(subject, Mock(), Mock(), Mock())
    start_s = clock.steady_s()
    for second in range(601):
        samples = block(start_ms=1000.0 * second)
        if not eye and 0 < second < 600:
            samples.gaze_deg[:] = math.nan
        agent.take(samples, start_s + second)
    assert sum(call.args[0] for call in subject.rest.call_args_list) == pytest.approx(rested_s)
