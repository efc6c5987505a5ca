import numpy as np
import pytest

from gazeward_agent.signal.trace import trace_of
from gazeward_bridge.simulator import simulate
from gazeward_trainer.datasets.alterations import downsample
from gazeward_trainer.evaluation.tiers import dither


def test_dithering_adds_bounded_noise_of_its_own_to_each_recording():
    first, second = simulate(0, 2), simulate(1, 2)
    np.testing.assert_array_equal(dither(first, 0.5, 0).gaze_deg, first.gaze_deg)
    errors = [dither(each, 1.5, 0).gaze_deg - each.gaze_deg for each in (first, second)]
    assert np.nanmax(np.abs(errors)) == pytest.approx(1, abs=0.01)
    assert np.nanmean(np.abs(errors[0] - errors[1])) == pytest.approx(2 / 3, abs=0.05)


@pytest.mark.parametrize("rate_hz", [500, 120, 75, 30])
def test_downsampling_keeps_the_clock_and_the_breaks(rate_hz):
    recording = simulate(0, 2)
    recording.breaks[1001] = True
    slower = downsample(recording, rate_hz)
    assert (len(slower), slower.stream.rate_hz) == (2 * rate_hz, rate_hz)
    assert np.flatnonzero(trace_of(slower).breaks).tolist() == [0, rate_hz + 1]
