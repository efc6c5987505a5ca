import logging
import math
from unittest.mock import Mock

import pytest

from gazeward_agent.daemon.agent import Agent
from gazeward_agent.daemon.tries import SavedTries
from gazeward_agent.decision.tries import Tries
from gazeward_protocol.errors import Tally
from gazeward_protocol.transport import clock
from support.peers import block


@pytest.fixture
def reopen(home):
    faults = Tally(logging.getLogger(__name__))
    return lambda enrolled=True: SavedTries(home, lambda user: enrolled, faults)


@pytest.fixture
def saved_tries(reopen):
    saved_tries = reopen()
    saved_tries.of_user("ada", "monday").unverified_s = 1000
    saved_tries.save()
    return saved_tries


def test_tries_belong_to_one_enrolment(saved_tries, reopen):
    assert reopen().of_user("ada", "monday").unverified_s == 1000
    assert reopen().of_user("ada", "friday").unverified_s == 0
    assert reopen().of_user("bob", "monday").unverified_s == 0


def test_no_switch_between_a_name_and_anyone_hands_out_fresh_tries(saved_tries, reopen):
    seat = saved_tries.of_seat()
    assert seat.unverified_s == 1000
    seat.unverified_s = 2000
    saved_tries.save()
    for each in (saved_tries, reopen()):
        assert [each.of_user(user, "monday").unverified_s for user in ("ada", "bob")] == [2000] * 2


def test_forgiving_one_user_forgives_no_other(saved_tries, reopen):
    saved_tries.of_seat()
    saved_tries.of_user("ada", "monday")
    saved_tries.forgive("ada")
    assert reopen().of_user("ada", "monday").unverified_s == 0
    assert reopen().of_seat().unverified_s == 1000
    saved_tries.forgive(None)
    assert reopen().of_seat().unverified_s == 0


def test_rest_wears_tries_down(saved_tries):
    counts = saved_tries.of_seat(), saved_tries.of_user("ada", "monday")
    saved_tries.rest(3600)
    assert all(0 < each.unverified_s < 1000 for each in counts)


def test_a_removed_user_leaves_no_name(saved_tries, reopen, home):
    reopen(enrolled=False).save()
    assert (home / "tries.json").read_text() == "{}"


def test_the_file_of_an_earlier_release_is_no_damage(reopen, home):
    (home / "tries.json").write_text('{"ada":{"enrolled":"monday","tries":{"unverified_s":7.5}}}')
    assert reopen().of_user("ada", "monday").unverified_s == 7.5


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff{",
        b'{"ada":{"enrolled":"monday","tries":{"unverified_x":900}}}',
        b'{"ada":{"enrolled":"monday","tries":{"unverified_s":-900}}}',
        None,
    ],
)
def test_a_count_that_is_lost_is_taken_for_the_worst(reopen, home, caplog, content):
    file = home / "tries.json"
    file.mkdir() if content is None else file.write_bytes(content)
    reopen().save()
    assert "tries.json" in caplog.text
    assert reopen().of_user("ada", "monday") == reopen().of_seat() == Tries.spent()


@pytest.mark.parametrize(("eye", "rested_s"), [(False, 600), (True, 0)])
def test_an_empty_chair_is_rest_although_samples_keep_coming(eye, rested_s):
    live = Mock(**{"push.return_value": []})
    agent = Agent(live, Mock(), Mock(), Mock(), Mock(), Mock(), Mock())
    start_s = clock.steady_s()
    for second in range(601):
        samples = block(start_ms=1000.0 * second)
        if not eye and 0 < second < 600:
            samples.gaze_deg[:] = math.nan
        agent.take(samples, start_s + second)
    assert sum(call.args[0] for call in live.rest.call_args_list) == pytest.approx(rested_s)


def test_forgiving_mends_a_file_that_was_damaged_since_the_start(home, reopen):
    saved_tries = reopen()
    (home / "tries.json").write_text("{")
    saved_tries.forgive(None)
    assert (home / "tries.json").read_text() == "{}"
