import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeward_agent.signal import columns as c
from gazeward_agent.signal.ivt import HOLLAND, RIGAS, EventDetector
from gazeward_agent.signal.trace import Trace, trace_of
from gazeward_bridge.simulator import simulate


def drawn(*legs, rate_hz=1000.0):
    """A horizontal path from legs of (ms, degrees moved) at constant speed."""
    ends_ms, ends_deg = np.cumsum([(0, 0), *legs], axis=0).T
    time_ms = np.arange(0, ends_ms[-1], 1000 / rate_hz)
    x_deg = np.interp(time_ms, ends_ms, ends_deg)
    return Trace(rate_hz, time_ms, x_deg, np.zeros(len(x_deg)), time_ms == 0)


def detect(trace, detection=RIGAS):
    return EventDetector(trace.rate_hz, detection).push(trace)


def saccades(trace, detection=RIGAS):
    rows = detect(trace, detection)
    return rows[rows[:, c.KIND] == c.SACCADE]


def amplitudes(trace, detection=RIGAS):
    return np.round(saccades(trace, detection)[:, c.AMPLITUDE_X]).tolist()


def test_every_column_of_a_saccade_worked_out_on_paper():
    # 240 deg/s for 40 ms. Eq. 2 ramps that up in steps of 40 deg/s from 298 to 303 ms, and down
    # again to 40 deg/s at 342 ms. Eq. 5 peaks at 240 deg/s over 8 ms. Of each lobe's area of 240
    # deg/s, (40 + 80 + 120 + 160) / 8 falls outside the saccade.
    path = drawn((300, 0), (40, 9.6), (300, 0))
    trace = Trace(1000.0, path.time_ms, -0.6 * path.x_deg + 2, 0.8 * path.x_deg, path.breaks)
    fixation, saccade = (dict(zip(c.COLUMNS, row, strict=True)) for row in detect(trace))
    assert saccade == pytest.approx(
        {
            "done_ms": 343 + 99 + 7,
            "kind": c.SACCADE,
            "start_ms": 298,
            "duration_ms": 45,
            "centroid_x_deg": 2 - 0.6 * 4.8,
            "centroid_y_deg": 0.8 * 4.8,
            "amplitude_x_deg": -0.6 * 9.6,
            "amplitude_y_deg": 0.8 * 9.6,
            "mean_velocity_x_deg_s": -0.6 * 9.6 / 0.045,
            "mean_velocity_y_deg_s": 0.8 * 9.6 / 0.045,
            "peak_velocity_x_deg_s": 0.6 * 240,
            "peak_velocity_y_deg_s": 0.8 * 240,
            "mean_acceleration_x_deg_s2": 0.6 * 2 * 190 / 0.045,
            "mean_acceleration_y_deg_s2": 0.8 * 2 * 190 / 0.045,
            "acceleration_ratio_x": 1,
            "acceleration_ratio_y": 1,
            "mean_speed_deg_s": 9.6 / 0.045,
            "peak_speed_deg_s": 240,
        }
    )
    assert [fixation[key] for key in ("start_ms", "duration_ms", "centroid_x_deg")] == [7, 291, 2]


def test_a_fast_start_and_a_slow_end_give_a_ratio_above_one():
    trace = drawn((300, 0), (20, 6), (20, 3), (300, 0))  # up by 300 deg/s, down by 150 twice
    assert saccades(trace)[:, c.ACCELERATION_RATIO_X] == pytest.approx([2])


def test_a_micro_saccade_joins_the_fixation_around_it():
    rows = detect(drawn((200, 0), (5, 0.4), (200, 0), (30, 5), (200, 0)))
    assert rows[:, c.KIND].tolist() == [c.FIXATION, c.SACCADE]
    assert rows[0, c.DURATION_MS] > 390


@pytest.mark.parametrize(("pause_ms", "expected"), [(90, [8]), (120, [5, 3])])
def test_a_micro_fixation_joins_the_saccade_around_it(pause_ms, expected):
    assert amplitudes(drawn((200, 0), (30, 5), (pause_ms, 0), (20, 3), (200, 0))) == expected


@pytest.mark.parametrize("artefact", [(10, 12), (150, 110)], ids=["too fast", "too large"])
def test_an_artefact_is_dropped(artefact):
    assert amplitudes(drawn((200, 0), artefact, (200, 0), (30, -5), (200, 0))) == [-5]


def test_the_two_papers_have_their_own_thresholds():
    trace = drawn((200, 0), (50, 2), (200, 0))  # 40 deg/s
    assert (amplitudes(trace, RIGAS), amplitudes(trace, HOLLAND)) == ([2], [])


@pytest.mark.parametrize("fault", ["break", "one lost sample", "blink"])
def test_a_jump_across_a_fault_is_no_saccade(fault):
    trace = drawn((299, 0), (1, 3), (400, 0), (30, 5), (200, 0))
    assert amplitudes(trace) == [3, 5]
    if fault == "break":
        trace.breaks[300] = True
    else:
        lost = slice(300, 301 if fault == "one lost sample" else 450)
        trace.x_deg[lost] = trace.y_deg[lost] = np.nan
    assert amplitudes(trace) == [5]
    assert np.isfinite(detect(trace)).all()


def test_the_lid_before_and_after_a_blink_makes_no_saccade():
    trace = drawn((200, 0), (20, 4), (200, 0), (20, -4), (200, 0))
    trace.x_deg[260:380] = trace.y_deg[260:380] = np.nan
    assert amplitudes(trace) == []


@pytest.mark.parametrize("rate_hz", [2000, 1000, 500, 250, 120, 75, 30])
def test_every_rate_finds_the_same_saccades(rate_hz):
    trace = drawn((400, 0), (40, 10), (400, 0), (30, -6), (400, 0), rate_hz=rate_hz)
    assert saccades(trace)[:, c.AMPLITUDE_X] == pytest.approx([10, -6], rel=0.1)


@given(
    rate_hz=st.sampled_from([250.0, 500.0, 1000.0, 2000.0]),
    sizes=st.lists(st.integers(0, 20) | st.integers(0, 900), min_size=1).filter(any),
    faults=st.lists(st.tuples(st.floats(0, 0.99), st.integers(0, 80)), max_size=4),
)
def test_block_sizes_never_change_the_result(rate_hz, sizes, faults):
    trace = trace_of(simulate(1, 3, rate_hz=rate_hz))
    for where, lost in faults:
        at = int(where * len(trace))
        trace.breaks[at] = not lost
        trace.x_deg[at : at + lost] = trace.y_deg[at : at + lost] = np.nan
    detector = EventDetector(rate_hz, RIGAS)
    cuts = np.cumsum([0, *sizes * (len(trace) // sum(sizes) + 1)])
    parts = [detector.push(trace[start:stop]) for start, stop in itertools.pairwise(cuts)]
    whole = detect(trace)
    assert len(whole) > 3
    assert (np.diff(whole[:, c.DONE_MS]) >= 0).all()
    np.testing.assert_array_equal(np.vstack(parts), whole)


def test_the_densest_events_fit_the_output():
    trace = drawn(*[(106, 0), (1, 1), (106, 0), (1, -1)] * 50, (200, 0))
    assert len(saccades(trace)) >= 99


def test_an_endless_fixation_takes_no_memory():
    trace, detector = drawn((500, 0)), EventDetector(1000.0, RIGAS)
    detector.push(trace)
    trace.breaks[0] = False
    tracemalloc.start()
    events = sum(len(detector.push(trace)) for _ in range(2000))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert events == 0
    assert held < 20_000
