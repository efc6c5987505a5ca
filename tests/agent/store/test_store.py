import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gazeward_agent.store import Store
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home
from support.storing import cached, files_in, noise, seeds


def test_gaze_comes_back_exactly(store):
    given = noise(1)
    store.create("ada", [given, noise(2)])
    first, _ = store.load("ada").recordings
    assert first.stream == given.stream
    for field in ("time_ms", "gaze_deg", "breaks"):
        np.testing.assert_array_equal(getattr(first, field), getattr(given, field), strict=True)
    assert store.describe("ada").gaze_s == pytest.approx(0.2)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
def test_everything_is_private_whatever_the_umask(home):
    before = os.umask(0)
    try:
        store = Store(Home.at(home))
        store.create("ada", [noise(1)])
        store.calibrate([noise(2)])
        cached(store)
    finally:
        os.umask(before)
    assert len(files_in(home)) == 3
    assert [path for path in home.rglob("*") if path.stat().st_mode & 0o077] == []


def test_an_enrolment_is_replaced_only_on_request(store):
    store.create("ada", [noise(1)])
    with pytest.raises(GazewardError, match="already enrolled"):
        store.create("ada", [noise(2)])
    old = store.load("ada")
    store.create("ada", [noise(3)], replace=True)
    with pytest.raises(GazewardError, match="afresh"):
        store.add("ada", [noise(4)], onto=old)
    assert seeds(store.load("ada").recordings) == [3]


def test_too_much_gaze_is_refused_and_loses_nothing(store):
    store.create("ada", [noise(1)])
    with pytest.raises(GazewardError, match="60 minutes"):
        store.add("ada", [noise(2, samples=72_000, rate_hz=20.0)], onto=store.load("ada"))
    assert seeds(store.load("ada").recordings) == [1]


def test_concurrent_writers_all_count(store, home):
    store.create("ada", [noise(0)])
    onto = store.load("ada")

    def add(seed):
        Store(Home.at(home)).add("ada", [noise(seed, samples=5000)], onto=onto)
        return len(store.load("ada").recordings)

    with ThreadPoolExecutor(6) as pool:
        assert max(pool.map(add, range(1, 13))) == 13
    assert sorted(seeds(store.load("ada").recordings)) == list(range(13))


def test_the_stamp_follows_this_user_and_the_site(store):
    stamps = [store.stamp("ada")]
    for change in (
        lambda: store.create("ada", [noise(1)]),
        lambda: store.create("ada", [noise(1)], replace=True),
        lambda: store.calibrate([noise(2)]),
        lambda: store.remove("ada"),
        lambda: store.create("bob", [noise(3)]),  # who is then known at the site
    ):
        change()
        stamps.append(store.stamp("ada"))
    assert len(set(stamps)) == len(stamps)
    cached(store, "bob")
    assert store.stamp("ada") == stamps[-1]
