"""The lease's arithmetic, on a clock that the test moves."""

from types import SimpleNamespace

import msgspec
import pytest

from gazeward_agent.daemon.announcer import Announcer, Arrival
from gazeward_agent.verdict import Verdict
from gazeward_protocol import Quality, Reason, State
from gazeward_protocol.events import Choice
from gazeward_protocol.transport import clock
from support.peers import block

VERIFIED = Verdict(9.0, 9000.0, State.VERIFIED, Reason.MATCH, Quality(), 5.0, 0.99, 9.0)


@pytest.fixture
def rig(monkeypatch):
    rig = SimpleNamespace(now_s=100.0, events=[])
    monkeypatch.setattr(clock, "steady_s", lambda: rig.now_s)
    outlet = SimpleNamespace(run_id="run", send=lambda topic, fields: rig.events.append(fields))
    rig.announcer = Announcer(outlet, SimpleNamespace(note=lambda what, **details: None))
    rig.announcer.withdraw(Choice("ada"), Reason.GATHERING)
    return rig


@pytest.mark.parametrize(
    ("sent_s", "eye_s", "believed_until_s"),
    [(100.0, 100.0, 101.8), (99.0, 99.0, 100.8), (100.0, 98.6, 100.6)],
    ids=["fresh", "delayed", "in a blink"],
)
def test_no_repeat_extends_verified(rig, sent_s, eye_s, believed_until_s):
    rig.announcer.announce(VERIFIED, Arrival(block().stream, sent_s, eye_s))
    while rig.now_s < 103:
        assert 0 < rig.announcer.due_s - rig.now_s < 0.5
        rig.now_s = rig.announcer.due_s
        rig.announcer.repeat()
    ends_s = [e["sent_s"] + e["valid_for_s"] for e in rig.events if e["state"] is State.VERIFIED]
    assert len(ends_s) > 1
    assert ends_s == pytest.approx([believed_until_s] * len(ends_s))
    assert rig.events[-1]["state"] is State.OFFLINE


def test_a_verdict_that_was_held_up_is_never_sent(rig):
    rig.announcer.announce(VERIFIED, Arrival(block().stream, 98.0, 98.0))
    assert rig.events[-1]["state"] is State.OFFLINE


def test_a_new_stream_ends_verified_at_once(rig):
    stream = block().stream
    rig.announcer.announce(VERIFIED, Arrival(stream, 100.0, 100.0))
    rig.announcer.follow(stream, 9020.0, 100.0)
    assert rig.events[-1]["state"] is State.VERIFIED
    rig.announcer.follow(msgspec.structs.replace(stream, stream_id="next"), 0.0, 100.0)
    assert (rig.events[-1]["state"], rig.events[-1]["stream_id"]) == (State.UNSURE, "next")


def test_one_users_verdict_is_never_repeated_for_the_next(rig):
    rig.announcer.announce(VERIFIED, Arrival(block().stream, 100.0, 100.0))
    rig.announcer.withdraw(Choice("bob"), Reason.GATHERING)
    rig.announcer.repeat()
    about_bob = [
        (e["state"], e["score"], e["confidence"]) for e in rig.events if e["user"] == "bob"
    ]
    assert about_bob == [(State.UNSURE, None, 0)] * 2
