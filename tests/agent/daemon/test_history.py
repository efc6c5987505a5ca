"""The guard's memory from one run of the agent to the next."""

import logging
import sys
from dataclasses import replace

import numpy as np
import pytest
from _disguises import Disguise, steps_of

from gazeward_agent.daemon.history import SPARE_PRINTS, SavedHistory
from gazeward_agent.liveness.guard import HISTORY_PRINTS, Enrolled, LivenessGuard, fingerprints
from gazeward_agent.signal.trace import trace_of
from gazeward_agent.store import NotEnrolledError, Store, archive
from gazeward_agent.store.journal import HEADER
from gazeward_bridge.simulator import simulate
from gazeward_protocol.errors import Tally
from gazeward_protocol.home import Home
from support.peers import block
from support.stored import STORED

AT_2_S = 3


def gaze(take):
    return trace_of(simulate(1, 10, take=take))


@pytest.fixture
def store(home):
    store = Store(Home.at(home))
    store.create("ada", [block()])
    return store


@pytest.fixture
def restart(store):
    return lambda: SavedHistory(store.journal(), Tally(logging.getLogger(__name__)))


@pytest.fixture
def file(home):
    return home / "prints" / "seat.prints"


def alarms(saved, trace):
    guard, said = LivenessGuard(Enrolled([]), saved.open()), []
    for step in steps_of(trace):
        said.append(guard.push(step) is not None)
        saved.save()
    return said


def is_known(saved, trace):
    said = alarms(saved, trace)
    assert all(said[AT_2_S:]) or not any(said)
    return said[-1]


def test_gaze_is_known_after_a_restart_and_fresh_gaze_is_not(restart, file):
    assert not is_known(restart(), gaze(1))
    assert not is_known(restart(), gaze(2))
    assert is_known(restart(), gaze(1))
    assert is_known(restart(), Disguise(shift_deg=2).play(gaze(2), 1.237, 8))
    assert sys.platform == "win32" or file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("noticed", [True, False])
def test_any_removal_erases_it_all_from_disk_and_memory(restart, store, file, noticed):
    saved = restart()
    store.create("bob", [block()])
    alarms(saved, gaze(1))
    store.remove("bob")
    assert not file.exists()
    if noticed:
        saved.save()
        assert file.read_bytes() == HEADER
    assert not is_known(saved, gaze(1))


def test_a_mistyped_removal_erases_nothing(restart, store):
    alarms(restart(), gaze(1))
    with pytest.raises(NotEnrolledError):
        store.remove("adda")
    assert is_known(restart(), gaze(1))


def test_the_file_tells_no_place_scale_direction_or_time(restart, store, file):
    def saved(trace):
        store.remove("ada")
        store.create("ada", [block()])
        alarms(restart(), trace)
        return np.frombuffer(file.read_bytes(), np.int8).astype(int)

    one = gaze(1)
    other = replace(
        one, time_ms=one.time_ms + 1e6, x_deg=5 - 2 * one.x_deg, y_deg=-3 - 2 * one.y_deg
    )
    first, second = saved(one), saved(other)
    assert len(first) > 20 * fingerprints.PRINT_BYTES
    assert np.abs(first - second).max() <= 1


def test_the_file_stays_small_and_keeps_the_latest(restart, file):
    saved = restart()
    history, random = saved.open(), np.random.default_rng(0)
    for _ in range(3 * HISTORY_PRINTS // 1000):
        new = random.integers(-20, 20, (fingerprints.PRINT_BYTES, 1000), np.int8)
        history.taken = fingerprints.keep(new, history.prints, history.taken)
        saved.save()
        most = len(HEADER) + (HISTORY_PRINTS + SPARE_PRINTS) * fingerprints.PRINT_BYTES
        assert file.stat().st_size <= most
    assert restart().open().latest(HISTORY_PRINTS) == history.latest(HISTORY_PRINTS)


def test_a_torn_or_garbled_end_costs_nothing_else(restart, file):
    alarms(restart(), gaze(1))
    file.write_bytes(file.read_bytes() + np.random.default_rng(0).bytes(6400 + 17))
    assert not is_known(restart(), gaze(2))
    assert is_known(restart(), gaze(1))
    assert is_known(restart(), gaze(2))


def test_an_unknown_file_is_reported_and_stops_nothing(restart, file, caplog):
    file.write_bytes(b"junk")
    assert not is_known(restart(), gaze(1))
    assert file.name in caplog.text
    assert is_known(restart(), gaze(1))


def test_what_a_full_disk_refused_is_saved_later(restart, file, caplog):
    resource = pytest.importorskip("resource")
    saved, trace = restart(), gaze(1)
    alarms(saved, gaze(2))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (file.stat().st_size + 100, before[1]))
    try:
        alarms(saved, trace)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert file.name in caplog.text
    saved.save()
    assert is_known(restart(), trace)


def test_version_1_prints_are_always_recognised(restart, file):
    """The fixture holds the prints of that enrolment's first 10 s. It is never to be rewritten."""
    [recording] = archive.read(STORED / "enrolment-v1.gaze", "").recordings
    file.write_bytes((STORED / "simulated-v1.prints").read_bytes())
    assert is_known(restart(), trace_of(recording[:2500]))
