import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from gazeward_agent.store import Store
from gazeward_bridge.simulator import simulate
from gazeward_protocol import Subscriber
from gazeward_protocol.home import Home
from gazeward_protocol.testing import FakeAgent
from support.peers import PATIENCE_S, eventually, verifying_agent


def test_with_no_agent_status_says_what_to_do_and_exits_1(gazeward):
    result = gazeward("status")
    assert result.exit_code == 1
    assert result.stdout.startswith("offline")
    assert "gazeward agent" in result.stdout
    assert json.loads(gazeward("status", "--json").stdout)["reason"] == "no_agent"


def test_status_exits_0_only_for_the_right_user(gazeward):
    with verifying_agent():
        eventually(lambda: gazeward("status").exit_code == 0)
        eventually(lambda: gazeward("status", "--user", "ada").stdout.startswith("verified ada\n"))
        assert gazeward("status", "--user", "bob").exit_code == 1
        eventually(lambda: "expects ada" in gazeward("status", "--user", "bob").stderr)


def test_a_name_is_the_same_in_either_unicode_spelling(gazeward):
    with ExitStack() as stack, Subscriber() as identity:
        agent = FakeAgent(Home.locate())
        stack.callback(agent.stop)
        agent.set("verified", user="zo\u00eb")
        eventually(lambda: identity.is_verified("zoe\u0308"))
        eventually(lambda: gazeward("status", "--user", "zoe\u0308").exit_code == 0)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["ada"], "No agent"),
        ([], "either"),
        (["ada", "--nobody"], "either"),
        ([""], "no user's"),
        (["ada", "--anyone"], "either"),
        (["--forgive"], "No agent"),
    ],
)
def test_expect_explains_what_is_wrong(gazeward, arguments, said):
    result = gazeward("expect", *arguments)
    assert result.exit_code == 2
    assert said in result.stderr


def test_watch_follows_an_agent_in_and_out(spawn):
    watch = spawn("watch", "--json", stdout=subprocess.PIPE)
    states = (json.loads(line)["state"] for line in watch.stdout)
    assert next(states) == "offline"
    with verifying_agent():
        assert "verified" in states
    assert "offline" in states
    watch.send_signal(signal.SIGINT)
    assert watch.wait(PATIENCE_S) == 0


def test_status_says_that_an_enrolment_has_aged_without_loading_numba():
    store = Store(Home.locate())
    store.create("ada", [simulate(1, 1)], created=datetime.now(UTC) - timedelta(days=400))
    command = [sys.executable, "-X", "importtime", "-m", "gazeward_cli", "status"]

    def said_if_verified():
        result = subprocess.run(command, capture_output=True, text=True)
        return result.returncode == 0 and result.stderr

    with verifying_agent():
        said = eventually(said_if_verified)
    assert "400 days old" in said
    assert "numba" not in said


def test_a_name_outside_the_consoles_code_page_is_escaped(home, spawn):
    Store(Home.at(home)).create("\u674e", [simulate(1, 1)])
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    listing = spawn("users", "list", stdout=subprocess.PIPE, env=narrow)
    assert "\\u674e" in listing.communicate()[0]
    assert listing.returncode == 0
