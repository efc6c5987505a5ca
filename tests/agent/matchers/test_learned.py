from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeward_agent.matchers.learned import LearnedMatcher
from gazeward_agent.matchers.learned.twins import Copy, copied
from gazeward_agent.matchers.learned.waveforms import (
    BEFORE,
    LAYOUT,
    POINTS,
    TREMOR,
    TREMOR_LAGS,
    VELOCITY,
    WaveformExtractor,
    displacement_deg,
    take_out_pursuit,
)
from gazeward_agent.signal.trace import Trace, trace_of
from support.gaze import OWNER, described, gaze, lost, paused


def rows_of(recording):
    return WaveformExtractor(recording.stream.rate_hz).push(trace_of(recording))


def one_saccade(rate_hz, peak_ms=701.3):
    """A logistic step of 4 degrees across and -1 up; its peak is 4 / (4 * 8 ms) = 125 deg/s."""
    time_ms = np.arange(0, 1200, 1000 / rate_hz)
    share = 1 / (1 + np.exp(-(time_ms - peak_ms) / 8))
    return Trace(rate_hz, time_ms, 4 * share, -share, time_ms == 0)


@pytest.mark.parametrize("rate_hz", [250.0, 500.0, 1000.0, 2000.0])
def test_every_rate_gives_the_waveform_of_the_formula(rate_hz):
    (row,) = WaveformExtractor(rate_hz).push(one_saccade(rate_hz))
    edges_ms = (np.arange(POINTS + 1) - BEFORE - 0.5) * 4
    expected = np.diff(4 / (1 + np.exp(-edges_ms / 8))) / 0.004
    assert row[VELOCITY] == pytest.approx(np.r_[expected, -expected / 4], abs=2)
    assert displacement_deg(row) == pytest.approx((3.85, -0.96), abs=0.03)


@pytest.mark.parametrize("rate_hz", [250.0, 300.0, 1000.0, 2000.0])
def test_every_rate_gives_the_tremor_of_the_formula(rate_hz):
    trace = one_saccade(rate_hz)
    wave_deg = 0.02 * np.sin(2 * np.pi * 0.04 * trace.time_ms)  # 40 Hz
    trembling = replace(trace, x_deg=trace.x_deg + wave_deg, y_deg=trace.y_deg - 2 * wave_deg)
    (row,) = WaveformExtractor(rate_hz).push(trembling)
    power = (0.02 * 4 * np.sin(np.pi * 0.04 * 4 * np.array(TREMOR_LAGS)) ** 2) ** 2 / 2
    assert row[TREMOR] == pytest.approx(np.r_[power, 4 * power, -2 * power], rel=0.1)


def test_a_network_may_read_rows_with_or_without_tremor_and_no_others():
    changes = [{}, {"columns": 103}, {"columns": 104}, {"columns": 103, "grid_ms": 2.0}]
    layouts = [msgspec.structs.replace(LAYOUT, **change) for change in changes]
    assert [layout.is_extracted for layout in layouts] == [True, True, False, False]


def test_rows_hold_no_screen_position():
    recording = gaze(OWNER, 10)
    moved = replace(recording, gaze_deg=recording.gaze_deg + np.float32([9, -6]))
    assert rows_of(moved) == pytest.approx(rows_of(recording), abs=0.5)


@pytest.mark.parametrize(
    "spoil", [lambda r, s: lost(r, s, s + 0.002), lambda r, s: paused(r, s, 1)]
)
def test_no_waveform_reaches_across_a_loss_or_a_gap(spoil):
    recording = gaze(OWNER, 10)
    whole = rows_of(recording)
    peak_s = (whole[10, 0] - 147) / 1000
    assert len(rows_of(spoil(recording, peak_s + 0.05))) == len(whole) - 1


def dropped(trace, places, how):
    gone = np.isin(np.arange(len(trace)), places)
    if how == "lost":
        x_deg, y_deg = np.where(gone, np.nan, [trace.x_deg, trace.y_deg])
        return replace(trace, x_deg=x_deg, y_deg=y_deg)
    kept = replace(trace, breaks=trace.breaks | np.roll(gone, 1))
    return kept[~gone]


@pytest.mark.parametrize("how", ["lost", "never sent"])
@pytest.mark.parametrize("rate_hz", [250.0, 1000.0])
def test_a_single_dropped_sample_leaves_the_saccade_as_it_was(rate_hz, how):
    trace = one_saccade(rate_hz)
    (whole,) = WaveformExtractor(rate_hz).push(trace)
    (row,) = WaveformExtractor(rate_hz).push(dropped(trace, round(0.708 * rate_hz), how))
    assert row == pytest.approx(whole, abs=1)


@given(st.lists(st.integers(0, 6000), max_size=30), st.sampled_from(["lost", "never sent"]))
def test_block_sizes_never_change_a_row(cuts, how):
    trace, extractor = trace_of(lost(gaze(OWNER, 6), 2, 2.3)), WaveformExtractor(1000.0)
    trace = dropped(trace, [cut + i % 4 - 2 for i, cut in enumerate(cuts)], how)
    edges = [0, *sorted(cuts), len(trace)]
    rows = np.vstack([extractor.push(trace[piece]) for piece in map(slice, edges, edges[1:])])
    np.testing.assert_array_equal(rows, WaveformExtractor(1000.0).push(trace))


def test_a_twin_is_the_saccade_mirrored_and_stretched_at_the_same_size():
    (row,) = rows = WaveformExtractor(1000.0).push(one_saccade(1000.0))
    (twin,) = copied(rows, Copy(-1.0, 1.0, 1.25))
    assert displacement_deg(twin) == pytest.approx((-3.7, -0.93), abs=0.05)
    assert twin[1 + BEFORE] == pytest.approx(-row[1 + BEFORE] / 1.25)


def test_a_right_eye_is_read_as_its_mirror_image(scorer):
    left = gaze(OWNER, 10)
    right = described(replace(left, gaze_deg=left.gaze_deg * np.float32([-1, 1])), eyes="R")
    np.testing.assert_array_equal(scorer.extract(right).eyes["R"]["fused"], rows_of(left))


def test_an_empty_window_has_no_score(model):
    matcher, rows = LearnedMatcher(model), rows_of(gaze(OWNER, 10))
    some, none = (matcher.template(matcher.encode(r)) | matcher.twins(r) for r in (rows, rows[:0]))
    assert np.isnan(matcher.compare(some, [some, none])).tolist() == [False, True]
    assert np.isnan(matcher.compare(none, [some, none])).all()


@pytest.mark.parametrize(("pursuit_deg_s", "left_deg_s"), [(1, 1), (10, 0)])
def test_pursuit_is_taken_out_from_under_a_saccade_and_drift_is_not(pursuit_deg_s, left_deg_s):
    still = one_saccade(1000.0)
    following = replace(still, y_deg=still.y_deg + still.time_ms / 1000 * pursuit_deg_s)
    expected, rows = (WaveformExtractor(1000.0).push(each) for each in (still, following))
    take_out_pursuit(rows, 2.0, 4.0)
    assert (rows - expected)[0, VELOCITY][POINTS:].mean() == pytest.approx(left_deg_s, abs=0.4)
