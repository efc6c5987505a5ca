from itertools import groupby

import numpy as np
import pytest

from gazeward_agent.enrolment.dots import Dots, accuracy_of
from support.peers import block
from support.sitter import TO_DEG, Sitter

SHOWN = np.array([(x, y) for x in (0.25, 0.5, 0.75) for y in (0.25, 0.5, 0.75)])
# atan(118.5 / 550) and atan(74.25 / 550): a quarter of the screen, with y upwards
EXACT_DEG = np.array([(x, y) for x in (-12.159, 0, 12.159) for y in (7.688, 0, -7.688)])


def test_an_offset_shows_only_when_the_screen_is_known():
    shifted = EXACT_DEG + np.array([3.0, 4.0])
    known, unknown = accuracy_of(SHOWN, shifted, TO_DEG), accuracy_of(SHOWN, shifted, None)
    assert (known.error_deg, known.good) == (pytest.approx(5.0, abs=0.01), False)
    assert (unknown.error_deg, unknown.good) == (pytest.approx(0.0, abs=0.01), True)
    assert "calibrate the tracker" in str(known)
    assert "offset and scale" in str(unknown)


@pytest.mark.parametrize("seen_deg", [0 * EXACT_DEG, -EXACT_DEG, EXACT_DEG[:, ::-1]])
def test_gaze_that_is_still_mirrored_or_elsewhere_did_not_follow(seen_deg):
    assert accuracy_of(SHOWN, seen_deg, None).error_deg is None


def follow(dots, *, looking, seconds=30):
    sitter, places = Sitter(1), []
    while sitter.time_ms < 1000 * seconds:
        places.append(dots.place)
        dots.push(sitter.look(dots.place if looking else None))
    return [place for place, _ in groupby(places)]


def test_dots_are_new_each_time_and_tell_following_from_reading():
    followed, ignored = Dots(), Dots()
    first, second = follow(followed, looking=True), follow(ignored, looking=False)
    assert len(first) > 15
    assert set(first) & set(second) == {(0.5, 0.5)}
    assert followed.accuracy(TO_DEG).good
    assert not ignored.accuracy(TO_DEG).good


def test_the_dots_of_a_sitting_jump_from_half_a_degree_to_fifteen_in_every_direction():
    dots, twentieth, shown = Dots(), block(50), []
    for _ in range(20 * 31):
        shown.append(dots.place)
        dots.push(twentieth)
    places = np.array([place for place, _ in groupby(shown)])
    across_deg, up_deg = np.diff(TO_DEG(places), axis=0).T
    sizes_deg = np.hypot(across_deg, up_deg)
    directions = np.round(np.arctan2(up_deg, across_deg) / (np.pi / 4)) % 8
    for least_deg, most_deg in ((0.45, 0.7), (1.5, 2.5), (4, 6), (13.5, 16.5)):
        assert set(directions[(sizes_deg > least_deg) & (sizes_deg < most_deg)]) == set(range(8))
    assert np.abs(places - 0.5).max() <= 0.33
