from pathlib import Path

import pytest

from gazeward_agent.store import DamagedEnrolmentError
from gazeward_protocol.errors import GazewardError
from support.storing import files_in, noise, seeds


def test_undoing_swaps_calibrations_and_only_clearing_erases(store, home):
    with pytest.raises(GazewardError, match="no calibration to undo"):
        store.undo_calibration()
    store.calibrate([noise(1)])
    for expected in ([], [1]):
        store.undo_calibration()
        assert seeds(store.site()) == expected
    store.gather(noise(2))
    store.calibrate([*store.gathered(), noise(3)], gathered=True)
    assert (seeds(store.site()), store.gathered()) == ([2, 3], [])
    for expected in ([1], [2, 3], [1]):
        store.undo_calibration()
        assert seeds(store.site()) == expected
    store.gather(noise(4))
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

    def replace(path, target):
        if next(calls) == fatal:
            raise KeyboardInterrupt
        return real(path, target)

    store.calibrate([noise(1)])
    store.calibrate([noise(2)])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace)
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


def test_damage_among_waiting_colleagues_is_no_reason_to_clear_the_calibration(store, home):
    (home / "site" / "gathered.gaze").write_bytes(b"junk")
    with pytest.raises(DamagedEnrolmentError, match="delete it and record"):
        store.gather(noise(1))
