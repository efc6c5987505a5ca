import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from gazeward_agent.matchers.cemp import (
    FEATURES,
    CempExtractor,
    CempMatcher,
    differences,
    features,
    hull_area_deg2,
    summary,
)
from gazeward_agent.model import Model, ModelError
from gazeward_agent.signal import columns as c
from gazeward_agent.signal.tables import between
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.fitting.cemp import fit_cemp, forward_search

NAMES = [feature.name for feature in FEATURES]


def scanpath(points, fixation_ms=200):
    """Rows for these fixations. A saccade of A deg takes 20 + 2A ms and peaks at 100 sqrt(A)."""
    rows = np.zeros((2 * len(points) - 1, c.WIDTH))
    fixations, saccades = rows[::2], rows[1::2]
    fixations[:, [c.CENTROID_X, c.CENTROID_Y]] = points
    fixations[:, c.DURATION_MS] = fixation_ms
    vectors = np.diff(points, axis=0)
    amplitudes = np.hypot(*vectors.T)
    saccades[:, c.KIND] = c.SACCADE
    saccades[:, [c.AMPLITUDE_X, c.AMPLITUDE_Y]] = vectors
    saccades[:, c.DURATION_MS] = 20 + 2 * amplitudes
    saccades[:, c.PEAK_SPEED] = 100 * np.sqrt(amplitudes)
    saccades[:, c.MEAN_SPEED] = 50 * np.sqrt(amplitudes)
    return rows


@pytest.fixture(scope="module")
def recordings(simulated_rows):
    return simulated_rows(CempExtractor)


@pytest.fixture(scope="module")
def model(recordings):
    return Model.of(*fit_cemp(recordings, 0), fitted_on=[])


def test_all_14_features_worked_out_on_paper():
    # Right by 9, up by 4, back left by 9, right by 1: 23 degrees, in 1000 + 80 + 46 ms.
    rows = scanpath([(0, 0), (9, 0), (9, 4), (0, 4), (1, 4)])
    assert dict(zip(NAMES, features(rows), strict=True)) == pytest.approx(
        {
            "fixations_per_s": 5 / 1.126,
            "mean_fixation_duration_ms": 200,
            "mean_amplitude_deg": 23 / 4,
            "mean_amplitude_x_deg": 19 / 4,
            "mean_amplitude_y_deg": 1,
            "mean_velocity_deg_s": 50 * (3 + 2 + 3 + 1) / 4,
            "mean_peak_velocity_deg_s": 100 * (3 + 2 + 3 + 1) / 4,
            "duration_slope_ms_deg": 2,
            "main_sequence_slope": 0.5,
            "waveform_q": 2,
            "scanpath_deg_per_s": 23 / 1.126,
            "hull_area_deg2": 36,
            "regions_of_interest": 4,
            "inflections_per_s": 1 / 1.126,
        }
    )


@given(st.integers(0, 2**32), st.integers(8, 200))
def test_the_hull_agrees_with_qhull(seed, count):
    points = np.random.default_rng(seed).normal(0, 8, (count, 2)).round()
    assert hull_area_deg2(points) == pytest.approx(ConvexHull(points).volume)


def test_a_scanpath_on_a_line_has_finite_features():
    values = features(scanpath([(0, 0), (5, 0)] * 4))
    assert np.isfinite(values).all()
    assert values[NAMES.index("hull_area_deg2")] == 0


def test_a_short_window_is_like_a_long_enrolment_of_the_same_gaze():
    """Line after line of reading, in which area and regions grow with every line."""
    rows = scanpath([(3 * word, -3 * line) for line in range(32) for word in range(8)])
    whole, part = summary(rows), summary(rows[128:192])
    area = NAMES.index("hull_area_deg2")
    assert whole["values"][area] > 8 * part["values"][area]
    gap = differences(part, [whole])[0]
    assert np.abs(gap / part["values"]).max() < 0.15
    assert differences(whole, [part])[0] == pytest.approx(-gap)


def test_forward_search_keeps_what_helps_and_drops_what_does_not():
    rng = np.random.default_rng(0)
    impostor = rng.normal(0, [1, 1000, 1], (3000, 3))
    genuine = rng.normal([1.5, 0, 1.5], [1, 1000, 1], (3000, 3))
    first, useless, equal = forward_search(genuine, impostor)
    assert useless == 0
    assert 0.5 < equal / first < 2


def test_scores_run_from_nan_for_too_little_to_one_for_the_same_gaze(model, recordings):
    matcher = CempMatcher(model)
    rows = [matcher.encode(own) for _, own in recordings]
    templates = [
        matcher.template(own) for own in (rows[0], np.vstack(rows[2:4]), rows[0][:3], rows[0][:0])
    ]
    same, other, *unusable = matcher.compare(matcher.template(rows[0]), templates)
    assert same == pytest.approx(1)
    assert 0 < other < 0.9
    assert np.isnan(unusable).all()
    assert np.isfinite(
        matcher.compare(matcher.template(between(rows[0], 0, 5000)), templates[:2])
    ).all()
    assert np.isnan(matcher.compare(matcher.template(rows[0][:0]), templates)).all()


def test_a_fit_without_pairs_is_refused(recordings):
    with pytest.raises(GazewardError, match="Too few"):
        fit_cemp(recordings[::2], 0)


@pytest.mark.parametrize("change", [{"sigmas": [1.0]}, {"features": NAMES[::-1]}])
def test_a_model_that_the_code_cannot_honour_is_refused(model, change):
    with pytest.raises(ModelError):
        CempMatcher(Model.of({"cemp": model.manifest.parts["cemp"] | change}, {}, []))
