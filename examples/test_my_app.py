"""Testing an app with no tracker and no agent: pytest examples/test_my_app.py"""

import pytest

from gazeward_protocol import Subscriber

pytest_plugins = ["gazeward_protocol.testing"]


@pytest.fixture
def page(fake_agent):  # asking for fake_agent first makes Subscriber() find it
    """The app under test: a page that only Ada may see."""
    with Subscriber() as identity:
        yield lambda: "records" if identity.is_verified("ada") else "locked"


def test_a_takeover_hides_the_records(fake_agent, page):
    fake_agent.play([("unsure", 0.2), ("verified", 0.2)])
    fake_agent.until(lambda: page() == "records")
    fake_agent.set("rejected")
    fake_agent.until(lambda: page() == "locked")


def test_a_recording_releases_nothing(fake_agent):
    fake_agent.answer_checks("not_live")
    with Subscriber() as identity:
        assert not identity.check("ada", draw=lambda x, y: None).passed
    assert fake_agent.checks[0].dots


def test_a_hung_agent_hides_the_records(fake_agent, page):
    fake_agent.set("verified")
    fake_agent.until(lambda: page() == "records")
    fake_agent.hang()
    fake_agent.until(lambda: page() == "locked")
