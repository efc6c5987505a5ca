import pytest

from gazeward_agent.scoring.flaws import beat_flaw
from gazeward_agent.signal.trace import trace_of
from gazeward_trainer.datasets.alterations import noisier, padded
from support.gaze import OWNER, gaze, lost


@pytest.mark.parametrize("true_hz", [60, 90])
def test_noise_does_not_hide_interpolation(true_hz):
    recording = noisier(padded(gaze(OWNER, 60), true_hz, "linear"), 0.03)
    assert "slower tracker" in beat_flaw(trace_of(recording)).problem


@pytest.mark.parametrize("rate_hz", [250.0, 1000.0])
def test_true_samples_have_no_beat(rate_hz):
    assert beat_flaw(trace_of(noisier(gaze(OWNER, 60, rate_hz=rate_hz), 0.03))) is None


def test_no_gaze_has_no_beat():
    trace = trace_of(lost(gaze(OWNER, 5), 0, 5))
    assert [beat_flaw(trace[:length]) for length in (0, 3, 7, len(trace))] == [None] * 4
