import msgspec
import numpy as np
import pytest
from scipy.stats import ks_2samp

from gazeward_agent.matchers import fusion
from gazeward_agent.matchers.cemb import FEATURES, LIVE, CembExtractor, CembMatcher
from gazeward_agent.model import Model, ModelError
from gazeward_agent.signal import columns as c
from gazeward_agent.signal.ivt import HOLLAND
from gazeward_agent.signal.tables import between
from gazeward_agent.signal.trace import trace_of
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import discover
from gazeward_trainer.fitting import fusion as fitting
from gazeward_trainer.fitting.cemb import fit_cemb, fit_main_sequence
from gazeward_trainer.fitting.trials import Trials
from gazeward_trainer.metrics import eer

FUSIONS = ["sm", "wm", "rf", "lr"]


@pytest.fixture(scope="module")
def recordings(simulated_rows):
    return simulated_rows(CembExtractor)


@pytest.fixture(scope="module")
def model(recordings):
    return Model.of(*fit_cemb(recordings, 0), fitted_on=[])


def encoded(matcher, recordings):
    return [matcher.encode(rows) for _, rows in recordings]


def test_each_similarity_is_one_less_scipys_d(model, recordings):
    matcher = CembMatcher(model, "sm")
    a, b = encoded(matcher, recordings[:2])
    expected = [
        1 - ks_2samp(*(r[r[:, c.KIND] == f.kind, f.column] for r in (a, b))).statistic
        for f in FEATURES
    ]
    templates = [matcher.template(b)]
    assert len(expected) == 18
    assert matcher.similarities(matcher.template(a), templates)[0] == pytest.approx(expected)
    assert matcher.compare(matcher.template(a), templates) == pytest.approx(
        [np.mean(np.take(expected, LIVE))]
    )


@pytest.mark.parametrize("name", FUSIONS)
def test_a_score_does_not_depend_on_when_the_window_was(model, recordings, name):
    matcher = CembMatcher(model, name)
    enrolment, window = encoded(matcher, recordings[:2])
    templates = [matcher.template(enrolment)]
    later = window.copy()
    later[:, [c.DONE_MS, c.START_MS]] += 3_600_000
    assert matcher.compare(matcher.template(later), templates) == matcher.compare(
        matcher.template(window), templates
    )


@pytest.mark.parametrize("name", FUSIONS)
def test_too_little_on_either_side_scores_nan(model, recordings, name):
    matcher = CembMatcher(model, name)
    rows = encoded(matcher, recordings)[0]
    templates = [matcher.template(own) for own in (rows, rows[:4], rows[:0])]
    assert np.isnan(
        matcher.compare(matcher.template(between(rows, 0, 5000)), templates)
    ).tolist() == [0, 1, 1]
    assert np.isnan(matcher.compare(matcher.template(rows[:4]), templates)).all()
    assert np.isnan(matcher.compare(matcher.template(rows[:0]), templates)).all()
    assert matcher.compare(matcher.template(rows), []).shape == (0,)


def test_onnx_agrees_with_scikit_learn_and_stays_small():
    rng = np.random.default_rng(0)
    similarities = rng.uniform(0.4, 0.9, (900, 12, 16)).astype(np.float32).astype(float)
    mates = np.arange(900) % 12
    similarities[np.arange(900), mates] += rng.choice([1 / 32, 1 / 8], (900, 1))
    trials = [Trials(similarities, mates)]
    genuine, impostor = fitting.fit_mixtures(trials, 0)
    files = {
        fusion.FOREST_FILE: fitting.export_forest(fitting.fit_forest(trials, 0)),
        fusion.GENUINE_FILE: fitting.export_mixture(genuine),
        fusion.IMPOSTOR_FILE: fitting.export_mixture(impostor),
    }
    assert sum(map(len, files.values())) < 1_000_000
    model, pairs = Model.of({}, files, []), rng.uniform(0.4, 1, (200, 16))
    for name, exported in (("rf", fusion.random_forest), ("lr", fusion.likelihood_ratio)):
        expected = fitting.fit_fusion(name, trials, 0)(pairs)
        assert np.ptp(expected) > 0.3
        assert exported(model)(pairs) == pytest.approx(expected, abs=1e-4)


def test_wm_weights_follow_rank_1_rates():
    right, half, none = np.eye(2), np.array([[1.0, 0], [1, 0]]), 1 - np.eye(2)
    trials = [Trials(np.dstack([right, half, none]), np.arange(2))]
    assert fitting.rank1_weights(trials) == pytest.approx([2 / 3, 1 / 3, 0])


def test_the_main_sequence_fit_recovers_its_curve():
    amplitudes = np.linspace(-20, 20, 50)
    peaks = 480 * (1 - np.exp(-np.abs(amplitudes) / 6.5))
    assert fit_main_sequence(amplitudes, peaks) == pytest.approx((480, 6.5), rel=1e-4)


def test_the_same_seed_gives_the_same_model(model, recordings):
    assert Model.of(*fit_cemb(recordings, 0), fitted_on=[]).fingerprint == model.fingerprint


@pytest.mark.parametrize("chosen", [slice(0, 0), slice(0, 2), slice(0, None, 2)])
def test_a_fit_without_pairs_is_refused(recordings, chosen):
    with pytest.raises(GazewardError, match="Too few"):
        fit_cemb(recordings[chosen], 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"detection": msgspec.to_builtins(HOLLAND)}, "other detection settings"),
        ({"features": [FEATURES[i].name for i in reversed(LIVE)]}, "other features"),
        ({"weights": [1.0]}, "damaged"),
        ({"weights": [0.0] * len(LIVE)}, "damaged"),
        ({"b_avg_deg": [0.0, 5.0]}, "damaged"),
        ({"statistic": "t"}, "damaged"),
        ({"smoothing": 3}, "damaged"),
    ],
)
def test_a_model_that_the_code_cannot_honour_is_refused(model, change, message):
    changed = Model.of({"cemb": model.manifest.parts["cemb"] | change}, model.files, [])
    with pytest.raises(ModelError, match=message):
        CembMatcher(changed, "sm")


def test_a_missing_graph_is_named(model):
    with pytest.raises(ModelError, match=fusion.FOREST_FILE):
        CembMatcher(Model.of(model.manifest.parts, {}, []), "rf")


@pytest.mark.full
def test_the_simple_mean_reaches_the_papers_eer(data, model):
    """b_avg comes from simulated people, so nothing was fitted on those who are tested."""
    matcher = CembMatcher(model, "sm")
    entries = [entry for entry in discover([data / "gazebase"]) if entry.day == "2"]
    rows = [matcher.encode(CembExtractor(1000).push(trace_of(entry.load()))) for entry in entries]
    assert [entry.person for entry in entries[::2]] == [entry.person for entry in entries[1::2]]
    templates = [matcher.template(own) for own in rows[::2]]
    scores = np.array([matcher.compare(matcher.template(probe), templates) for probe in rows[1::2]])
    own = np.eye(len(scores), dtype=bool)
    assert eer(scores[own], scores[~own]) <= 0.096
    short = [
        matcher.compare(matcher.template(between(probe, 20_000, 25_000)), templates[:1])
        for probe in rows
    ]
    assert np.isnan(short).mean() < 0.02
