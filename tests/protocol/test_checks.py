"""The client's checks and helpers, against the stand-in agent."""

import asyncio
import threading
import time

import pytest

from gazeward_protocol import CheckReason, GazewardError, Subscriber, checking
from gazeward_protocol.checks import CheckRequest
from support.peers import eventually


@pytest.fixture
def app(agent):
    agent.set("verified")
    with Subscriber() as identity:
        yield identity


@pytest.mark.parametrize(
    ("state", "user", "reason"),
    [
        ("verified", "ada", "match"),
        ("verified", "bob", "no_match"),
        ("rejected", "ada", "no_match"),
        ("absent", "ada", "too_little_gaze"),
        ("offline", "ada", "no_tracker"),
    ],
)
def test_the_stand_in_answers_by_its_state(agent, app, state, user, reason):
    agent.set(state, user)
    result = app.check("ada")
    assert (result.reason, result.passed, bool(result)) == (reason, *[reason == "match"] * 2)


def test_dots_are_drawn_in_the_callers_thread(agent, app):
    drawn = []
    agent.answer_checks("not_live")
    result = app.check("a/b é", 3, lambda x, y: drawn.append(threading.current_thread()))
    assert (result.reason, drawn) == ("not_live", [threading.current_thread()] * 3)
    assert agent.checks == [CheckRequest("a/b é", 3, dots=True)]


def test_under_asyncio_draw_may_be_a_coroutine_and_the_loop_goes_on(app):
    drawn = []

    async def draw(x, y):
        await asyncio.sleep(0)
        drawn.append((x, y))

    async def both():
        return await asyncio.gather(app.check_async("ada", draw=draw), app.check_async("bob"))

    assert [each.passed for each in asyncio.run(both())] == [True, False]
    assert len(set(drawn)) == 3


@pytest.mark.parametrize("fault", ["hang", "stop"])
def test_silence_fails_a_check(agent, app, monkeypatch, fault):
    monkeypatch.setattr(checking, "_SILENCE_S", 0.3)
    getattr(agent, fault)()
    assert app.check("ada").reason is CheckReason.NO_AGENT


@pytest.mark.parametrize(
    ("user", "timeout_s"),
    [("", 5), ("a\n", 5), (None, 5), ("a", 0), ("a", 61), ("a", float("nan"))],
)
def test_a_bad_request_is_the_callers_error(app, user, timeout_s):
    with pytest.raises(GazewardError):
        app.check(user, timeout_s)


def test_live_only_believes_no_simulated_gaze(agent):
    agent.set("verified")
    with Subscriber(live_only=True) as app:
        assert app.wait_until("unsure", timeout_s=30).reason == "not_live"
        assert app.check("ada").reason == "not_live"
        agent.set("verified", source="live")
        assert app.wait_until("verified", "ada", 30)
        assert app.check("ada")


def test_waiting_ends_with_none_when_time_runs_out(app):
    assert app.wait_until("verified", "ada", 30).user == "ada"
    assert app.wait_until("verified", "bob", 0.1) is None


def test_a_callback_hears_each_change_despite_its_own_errors_and_last_offline(agent, app):
    heard = []

    def hear(event):
        heard.append(f"{event.state} {event.user}")
        raise RuntimeError

    app.wait_until("verified")
    app.on_change(hear)
    eventually(lambda: heard == ["verified ada"])
    agent.set("verified", "bob")
    eventually(lambda: "verified bob" in heard)
    app.close()
    eventually(lambda: heard[-1] == "offline None")


def test_after_expect_no_earlier_verified_is_given(app):
    app.wait_until("verified")
    app.expect("bob")
    assert (app.current().state, app.current().user) == ("unsure", "bob")


def test_under_asyncio_a_pass_that_has_waited_is_no_pass(app, monkeypatch):
    monkeypatch.setattr(checking, "MAX_AGE_S", 0.1)

    async def blocked():
        asking = asyncio.create_task(app.check_async("ada"))
        await asyncio.sleep(0)
        app.check("ada")  # by when the first has its answer too
        time.sleep(0.5)
        return await asking

    assert asyncio.run(blocked()).reason is CheckReason.NO_AGENT


@pytest.mark.parametrize("function", [asyncio.sleep, False])
def test_a_function_that_would_never_run_is_refused(agent, app, function):
    with pytest.raises(GazewardError, match="async for"):
        app.on_change(function)
    with pytest.raises(GazewardError, match="check_async"):
        app.check("ada", draw=function)
    assert agent.checks == []


def test_closing_lets_callbacks_hear_offline_before_the_program_ends(app):
    heard = []

    def hear(event):
        time.sleep(0.05)
        heard.append(event.state)

    app.wait_until("verified")
    app.on_change(hear)
    eventually(lambda: heard)
    app.close()
    assert heard == ["verified", "offline"]


def test_a_callback_may_close(app):
    closed = threading.Event()
    app.on_change(lambda event: (app.close(), closed.set()))
    assert closed.wait(30)


def test_closing_calls_a_check_off_and_none_passes_afterwards(app):
    assert app.check("ada", draw=lambda x, y: app.close()).reason is CheckReason.CANCELLED
    assert app.check("ada").reason is CheckReason.CANCELLED


@pytest.mark.parametrize(("state", "reason"), [("rejected", "looped_gaze"), ("unsure", "not_live")])
def test_the_stand_in_tells_a_playback_from_a_stranger(agent, app, state, reason):
    agent.set(state, reason=reason)
    assert app.check("ada").reason is CheckReason.NOT_LIVE
