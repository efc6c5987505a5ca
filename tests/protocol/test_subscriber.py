import asyncio
import math
import subprocess
import sys
import time

import msgpack
import msgspec
import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from gazeward_protocol import Reason, State, Subscriber
from gazeward_protocol.errors import WireError
from gazeward_protocol.home import Home
from gazeward_protocol.reasons import explain
from gazeward_protocol.transport import clock, outlet, wire
from gazeward_protocol.transport.clock import MAX_DRIFT, RemoteClock
from gazeward_protocol.transport.control import note_unlock
from gazeward_protocol.transport.outlet import open_outlet
from support.peers import (
    PATIENCE_S,
    event_fields,
    eventually,
    free_endpoint,
    serve_until,
    verifying_agent,
)


@pytest.fixture
def pair(endpoint):
    with (
        open_outlet("events", endpoint, Home.locate()) as agent,
        Subscriber(endpoint, features=True) as subscriber,
    ):
        serve_until(agent, lambda: {wire.IDENTITY, wire.FEATURES} <= agent.topics)
        yield agent, subscriber


def tell(agent, subscriber, **changes):
    """Send an event until the subscriber holds it, and return what it holds."""
    fields = event_fields(**changes)

    def held():
        agent.send(wire.IDENTITY, fields)
        event = subscriber.current()
        return event.time == fields["time"] and event

    return serve_until(agent, held)


def test_the_stand_in_has_stretches_and_hears_of_unlocks(agent):
    with Subscriber() as app:
        agent.set("unsure")
        first = eventually(lambda: app.current().stretch)
        agent.set("unsure", stretch="next", follows=first)
        eventually(lambda: (app.current().stretch, app.current().follows) == ("next", first))
        agent.set("absent")
        eventually(lambda: app.current().state == "absent" and not app.current().stretch)
    note_unlock()
    assert agent.unlocks == 1


def test_importing_the_package_loads_no_numpy():
    program = "from gazeward_protocol import *; import sys; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_without_an_agent_the_state_is_offline_and_iteration_goes_on(endpoint):
    with Subscriber(endpoint) as subscriber:
        events = iter(subscriber)
        for event in (subscriber.current(), next(events), next(events)):
            assert (event.state, event.reason) == (State.OFFLINE, Reason.NO_AGENT)


def test_verified_is_about_one_user(pair):
    agent, subscriber = pair
    eventually(lambda: tell(agent, subscriber) and subscriber.is_verified("ada"))
    assert not subscriber.is_verified("bob")
    subscriber.close()
    assert not subscriber.is_verified("ada")


def test_a_subscriber_outlives_agents(endpoint):
    with Subscriber(endpoint) as subscriber:
        for _ in range(2):
            with verifying_agent(endpoint):
                eventually(lambda: subscriber.is_verified("ada"))
            eventually(lambda: subscriber.current().reason is Reason.NO_AGENT)


def test_the_lease_counts_from_sending(pair):
    agent, subscriber = pair
    tell(agent, subscriber, state="unsure")
    sent_s = clock.steady_s() - 0.5
    agent.send(wire.IDENTITY, event_fields(sent_s=sent_s, valid_for_s=1.0))
    eventually(lambda: subscriber.current().state is not State.UNSURE)
    time.sleep(max(0, sent_s + 1.0 - clock.steady_s()))
    assert subscriber.current().state is State.OFFLINE


def test_a_blocked_reader_is_woken_when_the_lease_ends(pair):
    agent, subscriber = pair
    tell(agent, subscriber)
    lapse = next(event for event in subscriber if event.state is not State.VERIFIED)
    assert lapse.reason is Reason.NO_AGENT


def test_a_suspend_ends_the_lease_even_for_a_queued_event(pair, monkeypatch):
    agent, subscriber = pair
    events = iter(subscriber)
    tell(agent, subscriber, state="unsure")
    next(events)
    tell(agent, subscriber)
    awake_s = clock.steady_s
    monkeypatch.setattr(clock, "steady_s", lambda: awake_s() + 3600)
    assert subscriber.current().state is State.OFFLINE
    assert next(events).state is State.OFFLINE


@pytest.mark.parametrize("step_s", [-86400, 86400])
def test_the_time_of_day_plays_no_part(pair, monkeypatch, step_s):
    agent, subscriber = pair
    assert tell(agent, subscriber, time=time.time() + step_s).state is State.VERIFIED
    steady_s = clock.steady_s
    monkeypatch.setattr(clock, "steady_s", lambda: steady_s() + 2)
    assert subscriber.current().state is State.OFFLINE


@pytest.mark.parametrize("uptime_s", [5.0, 1e7])
def test_another_machines_clock_is_learnt(monkeypatch, uptime_s):
    class OtherMachine:
        offset_s = uptime_s - clock.steady_s()
        steady_s = staticmethod(lambda: clock.steady_s() + OtherMachine.offset_s)

    monkeypatch.setattr(outlet, "clock", OtherMachine)
    endpoint = free_endpoint()
    with open_outlet("events", endpoint, Home.locate()) as agent, Subscriber(endpoint) as app:
        tell(agent, app, state="unsure")
        agent.send(wire.IDENTITY, event_fields(sent_s=OtherMachine.steady_s() - 2))
        eventually(lambda: app.faults.counts["late messages"])
        assert not app.is_verified("ada")
        assert tell(agent, app).state is State.VERIFIED


@given(
    offset_s=st.floats(-1e6, 1e6),
    drift=st.floats(-MAX_DRIFT / 2, MAX_DRIFT / 2),
    delay_s=st.floats(0, 5),
    sent_s=st.floats(0, 1000),
)
def test_a_remote_stamp_never_looks_newer_than_it_is(offset_s, drift, delay_s, sent_s):
    def remote_s(true_s):
        return true_s * (1 + drift) + offset_s

    remote = RemoteClock()
    remote.learn("far", 100.0, remote_s(100.0 + delay_s))
    earliest_s = remote.earliest_s("far", remote_s(sent_s))
    assert sent_s - delay_s - 2 * MAX_DRIFT * 1000 <= earliest_s <= sent_s + 1e-6
    assert remote.earliest_s("restarted", remote_s(sent_s)) is None


@pytest.mark.parametrize(("every_event", "expected"), [(False, [3]), (True, [1, 2, 3])])
def test_a_slow_reader_skips_to_the_newest_unless_it_wants_them_all(every_event, expected):
    with (
        open_outlet("events", None, Home.locate()) as agent,
        Subscriber(every_event=every_event) as subscriber,
    ):
        tell(agent, subscriber, score=0.0)
        events = (event.score for event in subscriber if event.score != 0)
        waiting = iter(subscriber)
        next(waiting)
        for score in (1.0, 2.0, 3.0):
            agent.send(wire.IDENTITY, event_fields(score=score))
        eventually(lambda: subscriber.current().score == 3)
        scores = (event.score for event in waiting if event.score != 0)
        assert [next(scores) for _ in expected] == expected
        assert next(events) == 3


@pytest.mark.parametrize(
    "changes",
    [
        {"valid_for_s": 2.1},
        {"valid_for_s": math.nan},
        {"confidence": 7.0},
        {"score": math.inf},
        {"time": 1e300},
        {"user": None},
        {"user": "\x1b[2J"},
        {"v": 2},
        {"state": "VERIFIED"},
    ],
)
def test_a_bad_event_verifies_nobody(changes):
    with open_outlet("events", None, Home.locate()) as agent, Subscriber() as subscriber:
        tell(agent, subscriber, state="unsure")
        agent.send(wire.IDENTITY, event_fields(**changes))
        eventually(lambda: subscriber.faults.counts["malformed messages"])
        assert subscriber.current().state is not State.VERIFIED


def test_asyncio_sees_the_agent_come_and_go(endpoint):
    async def until(subscriber, state):
        async for event in subscriber:
            if event.state is state:
                break
        return event

    async def follow():
        async with Subscriber(endpoint) as subscriber:
            with verifying_agent(endpoint):
                verified = await until(subscriber, State.VERIFIED)
            return verified, await until(subscriber, State.OFFLINE)

    verified, offline = asyncio.run(asyncio.wait_for(follow(), PATIENCE_S))
    assert (verified.user, offline.reason) == ("ada", Reason.NO_AGENT)


def test_similarities_are_of_the_current_user_only(pair):
    agent, subscriber = pair
    features = {"user": "ada", "stream_id": "s", "stream_s": 9.0, "similarities": {"vigor": 0.8}}
    agent.send(wire.FEATURES, features)
    tell(agent, subscriber)
    assert subscriber.similarities() == {"vigor": 0.8}
    tell(agent, subscriber, user="bob")
    assert subscriber.similarities() == {}


def test_plain_zeromq_and_msgpack_can_read_events():
    with verifying_agent(), zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.subscribe(b"identity")
        socket.connect(f"ipc://{Home.locate().sockets}/events")
        assert socket.poll(PATIENCE_S * 1000)
        message = msgpack.unpackb(socket.recv_multipart()[1])
    assert (message["v"], message["state"], message["user"]) == (1, "verified", "ada")
    assert 0 <= clock.steady_s() - message["sent_s"] < PATIENCE_S


@pytest.mark.parametrize("reason", Reason)
def test_every_reason_has_plain_words(reason):
    meaning, remedy = explain(reason)
    assert meaning
    assert remedy or reason is Reason.MATCH


def test_an_event_with_a_newer_agents_reason_still_counts():
    fields = event_fields(run_id="r", seq=0, state="rejected", reason="not_invented_yet")
    event = wire.decode_event(msgspec.msgpack.encode(fields))
    assert (event.state, event.reason) == (State.REJECTED, Reason.UNKNOWN)
    with pytest.raises(WireError):
        wire.decode_event(msgspec.msgpack.encode(fields | {"state": "not_invented_yet"}))
