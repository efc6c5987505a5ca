import itertools
import tracemalloc

import numpy as np
import pytest
from _disguises import DISGUISES, Disguise, alarms, steps_of
from hypothesis import given
from hypothesis import strategies as st

from gazeward_agent.liveness.guard import TAPE_S, Enrolled, History, LivenessGuard
from gazeward_agent.liveness.movement import MovementBuffer
from gazeward_agent.signal.trace import Trace, trace_of
from gazeward_bridge.files import read_recording
from gazeward_bridge.simulator import simulate
from gazeward_protocol.events import Reason
from gazeward_trainer.evaluation.liveness.artificial import red_noise

AT_2_S = 3  # the step that ends then
AT_3_S = 5  # the first that can be `verified`
# The first three get past the guard; the matcher is what refuses the others.
UNNOTICED = {
    "spliced every 0.25 s",
    "seamless pieces of 0.25 s",
    "seamless pieces of 1 s, noise of 0.1 deg",
    "backwards",
    "turned by 30 deg",
}
NOTICED = [name for name in DISGUISES if name not in UNNOTICED]


def gaze(person, seconds, **options):
    return trace_of(simulate(person, seconds, **options))


def trace_from(x_deg, y_deg, rate_hz=1000.0):
    time_ms = np.arange(len(x_deg)) * (1000 / rate_hz)
    return Trace(rate_hz, time_ms, np.array(x_deg), np.array(y_deg), time_ms == 0)


def joined(*traces):
    x_deg, y_deg = np.hstack([(trace.x_deg, trace.y_deg) for trace in traces])
    return trace_from(x_deg, y_deg, traces[0].rate_hz)


@pytest.fixture(scope="module")
def enrolment():
    return gaze(1, 60)


@pytest.fixture(scope="module")
def reading(data):
    return trace_of(read_recording(min((data / "gazebase").glob("S_2*"))))


@pytest.mark.parametrize("name", NOTICED)
@pytest.mark.parametrize("start_s", [0.0, 17.313, 41.007])
def test_a_real_enrolment_played_back_is_noticed_and_stays_so(reading, name, start_s):
    said = alarms([reading], DISGUISES[name].play(reading, start_s, 12))
    by = 7 if DISGUISES[name].noise_deg > 0.1 else AT_3_S if DISGUISES[name].piece_s else AT_2_S
    assert set(said[by:]) == {Reason.ENROLMENT_REPLAYED}


@pytest.mark.parametrize("rate_hz", [250, 1000, 2000])
def test_any_enrolled_recording_is_noticed_at_any_rate(enrolment, rate_hz):
    playback = Disguise(rate_hz=rate_hz, shift_deg=1, noise_deg=0.03).play(enrolment, 21.3, 8)
    said = alarms([gaze(1, 10, take=1, rate_hz=500), enrolment], playback)
    assert set(said[AT_2_S:]) == {Reason.ENROLMENT_REPLAYED}


def test_a_playback_is_noticed_in_mid_stream_and_the_owner_gets_back(enrolment):
    owner = gaze(1, 20, take=1)
    said = alarms([enrolment], joined(owner[:10_000], enrolment[30_000:40_000], owner[10_000:]))
    assert not any(said[:20])
    assert set(said[20 + AT_2_S : 40]) == {Reason.ENROLMENT_REPLAYED}
    assert not any(said[52:])


def test_an_alarm_outlasts_a_loss_of_the_eye(enrolment):
    playback = joined(enrolment[:16_000])
    playback.x_deg[4000:12_000] = playback.y_deg[4000:12_000] = np.nan
    assert all(alarms([enrolment], playback)[AT_2_S:])


@pytest.mark.parametrize("how", ["lost", "left out", "marked as breaks"])
def test_dropping_samples_hides_nothing(enrolment, how):
    t = joined(enrolment[5000:13_000])
    some = np.arange(len(t)) % 25 < 3
    if how == "lost":
        t.x_deg[some] = t.y_deg[some] = np.nan
    elif how == "left out":
        t = Trace(t.rate_hz, t.time_ms[~some], t.x_deg[~some], t.y_deg[~some], t.breaks[~some])
    else:
        t.breaks[some] = True
    assert all(alarms([enrolment], t)[AT_2_S:])


@pytest.mark.parametrize("period_s", [0.4, 0.9, 7.0, TAPE_S - 10])
def test_a_loop_is_noticed_the_second_time_round(period_s):
    source = gaze(2, period_s + 1, rate_hz=250)[250:]
    said = alarms([], Disguise(noise_deg=0.02).play(source, 0, period_s + 60))
    assert not any(said[: int(2 * period_s)])
    assert set(said[int(2 * period_s) + AT_2_S + 1 :]) == {Reason.LOOPED_GAZE}


@pytest.mark.parametrize("period_s", [0.5, 1.0, 2.0])
@pytest.mark.parametrize("start_s", [3, 17, 41])
def test_a_short_loop_is_noticed_before_it_could_be_verified(reading, period_s, start_s):
    piece = Disguise().play(reading, start_s, period_s)
    assert set(alarms([], Disguise().play(piece, 0, 8))[AT_3_S:]) == {Reason.LOOPED_GAZE}


def test_a_loop_far_longer_than_the_tape_is_noticed():
    first, between = gaze(2, 10, rate_hz=250), gaze(2, 6 * TAPE_S, take=1, rate_hz=250)
    said = alarms([], joined(first, between, first))
    assert not any(said[:-20])
    assert set(said[-20 + AT_2_S :]) == {Reason.LOOPED_GAZE}


def test_an_earlier_stream_is_a_source_but_is_not_on_trial(enrolment):
    history, owner = History(), gaze(1, 10, take=1)

    def said(enrolled, trace):
        guard = LivenessGuard(Enrolled(enrolled), history)
        return [guard.push(step) for step in steps_of(trace)]

    assert not any(said([], enrolment))
    assert not any(said([enrolment], owner))
    assert set(said([enrolment], owner)[AT_2_S:]) == {Reason.LOOPED_GAZE}


@pytest.mark.parametrize(("hum_hz", "hum_deg"), [(8, 0.03), (25, 0.03), (50, 0.2), (60, 0.1)])
def test_a_hum_or_a_tremor_is_no_copy(hum_hz, hum_deg):
    def humming(trace):
        phase = 2 * np.pi * hum_hz * trace.time_ms / 1000
        return trace_from(
            trace.x_deg + hum_deg * np.sin(phase), trace.y_deg + hum_deg * np.cos(phase)
        )

    assert not any(alarms([humming(gaze(3, 60))], humming(gaze(3, 60, take=1))))


@pytest.mark.parametrize("grain_deg", [0.02, 0.1])
def test_coarsely_rounded_gaze_is_no_copy(reading, grain_deg):
    rounded = trace_from(
        *(np.array([reading.x_deg, reading.y_deg]) / grain_deg).round() * grain_deg
    )
    assert not any(alarms([rounded[:25_000]], rounded[25_000:]))


@pytest.mark.parametrize(("noise_deg", "likeness"), [(0, 0), (0.034, 0), (0.02, 0.7), (0.2, 0)])
@pytest.mark.parametrize("rate_hz", [250.0, 1000.0])
def test_an_artificial_eye_is_still(noise_deg, likeness, rate_hz):
    noise = red_noise(int(20 * rate_hz), likeness ** (1000 / rate_hz), np.random.default_rng(0))
    said = alarms([], trace_from(*(3 + noise_deg * noise).T, rate_hz))
    assert set(said[AT_2_S:]) == {Reason.STILL_EYE}


def test_a_steady_eye_that_twitches_there_and_back_is_live():
    x_deg, y_deg = np.random.default_rng(0).normal(0, 0.02, (2, 20_000))
    x_deg += 0.5 * (np.arange(20_000) % 900 < 25)
    assert alarms([], trace_from(x_deg, y_deg)).count(Reason.STILL_EYE) == 0


def test_staring_and_smooth_pursuit_are_live():
    rng, time_s = np.random.default_rng(0), np.arange(60_000) / 1000
    x_deg, y_deg = (0.1 * red_noise(60_000, 0.999, rng) + 0.01 * red_noise(60_000, 0.5, rng)).T
    assert not any(alarms([], trace_from(x_deg, y_deg)))
    assert not any(alarms([], trace_from(x_deg + 10 * np.sin(2 * time_s), y_deg)))


def test_no_eye_and_no_samples_raise_no_alarm(enrolment):
    lost = trace_from(*np.full((2, 5000), np.nan))
    assert not any(alarms([enrolment, lost, lost[:0]], lost))
    assert LivenessGuard(Enrolled([]), History()).push(lost[:0]) is None


@pytest.mark.parametrize("task", ["reading", "dots"])
def test_a_simulated_owner_is_live(task):
    assert not any(alarms([gaze(3, 60, task=task)], gaze(3, 120, take=1, task=task)))


@pytest.mark.parametrize("person", [303, 305, 307, 309, 312, 316, 321, 323])
def test_following_the_same_dots_twice_is_no_playback(data, person):
    folder = data / "bioeye" / "RAN_30min_dv"
    first, second = (trace_of(read_recording(folder / f"ID_{person}_{n}.txt.xz")) for n in (1, 2))
    assert not any(alarms([first], second))
    assert not any(alarms([], joined(first, second)))


@given(st.lists(st.integers(0, 4000), min_size=1, max_size=200))
def test_block_sizes_never_change_the_tape(enrolment, cuts):
    trace, tape = enrolment[:4000], MovementBuffer(10)
    for start, stop in itertools.pairwise([0, *sorted(cuts), len(trace)]):
        tape.append(trace[start:stop])
    np.testing.assert_equal(tape.tape, MovementBuffer.of([trace]).tape)


def test_memory_stays_flat_and_a_loop_is_noticed_after_the_history_has_turned_over(enrolment):
    steps, guard = steps_of(enrolment), LivenessGuard(Enrolled([]), History())
    guard.push(steps[-1])
    tracemalloc.start()
    quiet = sum(guard.push(step) is None for _ in range(20) for step in steps)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(steps) - 1 <= quiet <= len(steps) + AT_2_S
    assert held < 50_000
