import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gazeward_agent.enrolment.colleagues import MAX_COLLEAGUE_S, MAX_COLLEAGUES
from gazeward_agent.store import DamagedEnrolmentError
from gazeward_protocol.errors import GazewardError
from support.stored import STORED
from support.storing import files_in, noise, seeds


def test_undoing_swaps_calibrations_and_only_clearing_erases(store, home):
    with pytest.raises(GazewardError, match="no calibration to undo"):
        store.undo_calibration()
    store.calibrate([noise(1)])
    for expected in ([], [1]):
        store.undo_calibration()
        assert seeds(store.site()) == expected
    store.calibrate([noise(2), noise(3)])
    for expected in ([1], [2, 3], [1]):
        store.undo_calibration()
        assert seeds(store.site()) == expected
    store.clear_calibration()
    assert files_in(home) == []


def test_calibrating_discards_the_only_copy_of_gaze_only_on_request(store):
    for count in (1, 2, 3):  # as colleagues sit one by one
        store.calibrate([noise(seed) for seed in range(count)])
    store.undo_calibration()
    with pytest.raises(GazewardError, match="would erase"):
        store.calibrate([noise(7)])
    store.undo_calibration()
    assert seeds(store.site()) == [0, 1, 2]
    store.calibrate([noise(7)])
    store.calibrate([noise(8)], discard=True)
    store.undo_calibration()
    assert seeds(store.site()) == [7]


@pytest.mark.parametrize("fatal", range(3))
def test_an_undo_that_is_cut_short_loses_neither_calibration(store, monkeypatch, fatal):
    real, calls = Path.replace, iter(range(3))

    def failing(path, target):
        if next(calls) == fatal:
            raise KeyboardInterrupt
        return real(path, target)

    store.calibrate([noise(1)])
    store.calibrate([noise(2)])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", failing)
        store.undo_calibration()
    found = seeds(store.site())
    store.undo_calibration()
    assert sorted(found + seeds(store.site())) == [1, 2]


def test_undo_sets_a_damaged_calibration_aside_and_never_puts_one_in_use(store, home):
    store.calibrate([noise(1)])
    store.calibrate([noise(2)])
    (home / "site" / "calibration.gaze").write_bytes(b"junk")
    with pytest.raises(DamagedEnrolmentError, match="--undo"):
        store.site()
    store.undo_calibration()
    with pytest.raises(DamagedEnrolmentError, match=r"earlier\.gaze"):
        store.undo_calibration()
    assert seeds(store.site()) == [1]
    assert (home / "site" / "earlier.gaze").read_bytes() == b"junk"
    assert store.would_discard([noise(3)])


@pytest.fixture
def released(store, home):
    """Colleagues 1 and 2, with 1 as the way back, and 3 recorded live since."""
    shutil.copytree(STORED / "site-v1", home / "site", dirs_exist_ok=True)
    (home / "site").chmod(0o700)


def test_a_released_site_opens_whole_and_loses_nobody_when_it_changes(store, home, released):
    for found, seed in zip(store.site(), (1, 2, 3), strict=True):
        np.testing.assert_array_equal(found.gaze_deg, noise(seed).gaze_deg)
    assert store.colleague_count() == 3
    store.undo_calibration()
    assert seeds(store.site()) == [1, 3]
    store.undo_calibration()
    store.calibrate([noise(4)])
    assert (seeds(store.site()), store.colleague_count()) == ([4], 1)
    store.undo_calibration()
    assert seeds(store.site()) == [1, 2, 3]


def test_damage_among_live_colleagues_of_a_released_site_costs_only_those(
    store, home, released, caplog
):
    (home / "site" / "gathered.gaze").write_bytes(b"junk")
    assert seeds(store.site()) == [1, 2]
    assert "delete it and record" in caplog.text
    store.calibrate([noise(4)])
    assert (home / "site" / "gathered.gaze").read_bytes() == b"junk"


def test_the_last_colleague_can_be_taken_out_and_brought_back(store):
    store.calibrate([noise(1)])
    store.calibrate([])
    assert store.site() == []
    store.undo_calibration()
    assert seeds(store.site()) == [1]


def test_a_colleague_who_came_meanwhile_is_not_overruled(store):
    stamp = store.site_stamp()
    store.calibrate([noise(1)])
    with pytest.raises(GazewardError, match="meanwhile"):
        store.calibrate([noise(2)], stamp=stamp)
    assert seeds(store.site()) == [1]


def test_a_site_holds_all_of_its_colleagues_gaze_though_one_person_may_not(store):
    longest = noise(1, round(20 * MAX_COLLEAGUE_S), rate_hz=20.0)
    everyone = [replace(longest, gaze_deg=np.zeros_like(longest.gaze_deg))] * MAX_COLLEAGUES
    store.calibrate(everyone)
    assert list(map(len, store.site())) == [len(longest)] * MAX_COLLEAGUES
    with pytest.raises(GazewardError, match="60 minutes"):
        store.create("ada", everyone)


@pytest.mark.parametrize("ending", ["remove", "replace", "clear"])
def test_that_gaze_was_a_persons_own_is_forgotten_with_them_or_with_the_site(store, home, ending):
    store.create("ada", [noise(1)])
    store.calibrate([noise(2)], same={"ada": [noise(3)]})
    assert store.among_colleagues() == ["ada"]
    {
        "remove": lambda: store.remove("ada"),
        "replace": lambda: store.create("ada", [noise(4)], replace=True),
        "clear": store.clear_calibration,
    }[ending]()
    assert list(home.glob("site/same/*")) == []


def test_counting_the_colleagues_reads_no_gaze(store, monkeypatch):
    store.calibrate([noise(1), noise(2)])
    monkeypatch.delattr(Path, "read_bytes")
    assert store.colleague_count() == 2
