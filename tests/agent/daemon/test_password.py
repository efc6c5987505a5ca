"""Learning from the password, from the request to the store. The people are simulated."""

import functools
from datetime import UTC, datetime, timedelta

import pytest

from gazeward_agent.scoring.gallery import Gallery
from gazeward_bridge.simulator import simulate
from support.daemon import Daemon
from support.gaze import first_verified_s, lost
from support.thresholds import weighing_at_most

ADA, STRANGER = 1, 2


@functools.cache
def gaze(person, take=1, seconds=120):
    return simulate(person, seconds, take=take, rate_hz=250.0)


@pytest.fixture
def start(store, monkeypatch):
    """A day on which Ada's gaze never quite reaches the threshold."""

    def daemon(keep_fresh=True):
        created = datetime.now(UTC) - timedelta(days=2)
        store.create("ada", [gaze(ADA, 0, 60)], created=created, keep_fresh=keep_fresh)
        monkeypatch.setattr(Gallery, "weigh", weighing_at_most(-0.1))
        return Daemon(monkeypatch)

    return daemon


def test_the_long_stretch_after_the_password_joins_and_can_be_erased(start, store, gazeward):
    daemon = start()
    daemon.play(gaze(STRANGER, seconds=12))  # who is why the screen locked
    daemon.agent.note_password()  # while the tracker is paused
    daemon.now_s += 3
    assert 20 < first_verified_s(daemon.play(lost(gaze(ADA), 0, 3))) < 70
    assert not store.load("ada").later
    daemon.leave()
    [later] = store.load("ada").later
    assert 20 <= len(later.recording) / 250 <= 60
    assert daemon.noted("refresh") == [{"user": "ada", "password": True}]
    assert gazeward("enroll", "ada", "--no-keep-fresh", "--yes").exit_code == 0
    assert list(map(len, store.load("ada").recordings)) == [len(gaze(ADA, 0, 60))]


@pytest.mark.parametrize(
    ("keep_fresh", "wait_s", "sitting"),
    [
        (False, 0, lambda: gaze(ADA)),
        (True, 11, lambda: gaze(ADA)),
        (True, 0, lambda: lost(gaze(ADA), 3, 9)),
        (True, 0, lambda: gaze(STRANGER)),
    ],
    ids=["no consent", "too late", "the next stretch", "a stranger"],
)
def test_the_password_vouches_for_no_other_gaze(start, store, keep_fresh, wait_s, sitting):
    daemon = start(keep_fresh)
    daemon.agent.note_password()
    daemon.now_s += wait_s
    assert {each.user for each in daemon.play(sitting())} == {None}
    daemon.leave()
    assert not store.load("ada").later
