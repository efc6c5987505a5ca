import json
import signal
import subprocess
from contextlib import ExitStack

import pytest

from gazeward_protocol import Subscriber
from gazeward_protocol.home import Home
from gazeward_protocol.testing import FakeAgent
from peers import PATIENCE_S, eventually, verifying_agent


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
