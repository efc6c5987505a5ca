"""Fitting CEM-B: the main sequence's rate, and the fusions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import minimize_scalar

from gazeward_agent.matchers import fusion
from gazeward_agent.matchers.cemb import (
    FEATURES,
    LIVE,
    LIVE_NAMES,
    PART,
    CembPart,
    Feature,
    FeatureSet,
    with_vigor,
)
from gazeward_agent.matchers.distributions import Statistic
from gazeward_agent.model import Fitted
from gazeward_agent.signal import columns as c
from gazeward_agent.signal.equations import main_sequence
from gazeward_agent.signal.ivt import RIGAS
from gazeward_agent.signal.tables import Floats, Rows, between
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry
from gazeward_trainer.fitting.fusion import (
    export_forest,
    export_mixture,
    fit_forest,
    fit_mixtures,
    rank1_weights,
)
from gazeward_trainer.fitting.trials import Trials, galleries, genuine_and_impostor

_STATISTIC: Statistic = "ks"
_B_RANGE_DEG = (0.5, 30.0)
_SACCADES_FOR_B = 10
# Every similarity is lower in a short window, so the fusions have to see those too.
_WINDOWS_MS = (5_000.0, 10_000.0, 20_000.0)


def fit_cemb(recordings: Sequence[tuple[Entry, Rows]], seed: int) -> Fitted:
    """Everything that CembMatcher needs, from the rows of CembExtractor."""
    by_person: dict[str, list[Rows]] = defaultdict(list)
    for entry, rows in recordings:
        by_person[entry.person].append(rows)
    b_avg_deg = average_b([fit_b(np.vstack(own)) for own in by_person.values()])

    rng = np.random.default_rng(seed)
    live = [FEATURES[i] for i in LIVE]
    trials = []
    for templates, probes in galleries(recordings, seed):
        mates, windows = zip(
            *((mate, window) for mate, rows in probes for window in _windows(rows, rng)),
            strict=True,
        )
        similarities = all_pairs(windows, templates, b_avg_deg, live, _STATISTIC)
        trials.append(Trials(similarities, np.array(mates)))
    genuine_and_impostor(trials)  # refuses too few

    genuine, impostor = fit_mixtures(trials, seed)
    weights = tuple(rank1_weights(trials).tolist())
    return Fitted(
        {PART: CembPart(RIGAS, LIVE_NAMES, weights, _STATISTIC, b_avg_deg)},
        {
            fusion.FOREST_FILE: export_forest(fit_forest(trials, seed)),
            fusion.GENUINE_FILE: export_mixture(genuine),
            fusion.IMPOSTOR_FILE: export_mixture(impostor),
        },
    )


def fit_main_sequence(amplitude_deg: Floats, peak_deg_s: Floats) -> tuple[float, float]:
    """Eq. 3 by least squares: a in deg/s, and b in degrees. Given b, a has a closed form."""

    def fit_at(b_deg: float) -> tuple[float, float]:
        shape = main_sequence(np.abs(amplitude_deg), 1.0, b_deg)
        a_deg_s = float(shape @ peak_deg_s / (shape @ shape))
        return a_deg_s, float(np.sum((peak_deg_s - a_deg_s * shape) ** 2))

    b_deg = float(minimize_scalar(lambda b: fit_at(b)[1], bounds=_B_RANGE_DEG).x)
    return fit_at(b_deg)[0], b_deg


def fit_b(rows: Rows) -> Floats:
    """One person's b in degrees, horizontal and vertical; NaN where too few saccades move."""
    saccades = rows[rows[:, c.KIND] == c.SACCADE]
    b_deg = np.full(2, np.nan)
    for axis in range(2):
        amplitudes = saccades[:, c.AMPLITUDE_X + axis]
        if np.count_nonzero(amplitudes) >= _SACCADES_FOR_B:
            b_deg[axis] = fit_main_sequence(amplitudes, saccades[:, c.PEAK_VELOCITY_X + axis])[1]
    return b_deg


def average_b(per_person: Sequence[Floats]) -> tuple[float, float]:
    """b_avg, from what `fit_b` gave for each person."""
    b_deg = np.reshape(per_person, (-1, 2))
    if np.isnan(b_deg).all(axis=0).any():
        raise GazewardError(
            "Too few saccades to fit a main sequence: check the recordings with `gazeward inspect`."
        )
    horizontal, vertical = np.nanmean(b_deg, axis=0).tolist()
    return horizontal, vertical


def all_pairs(
    probes: Sequence[Rows],
    templates: Sequence[Rows],
    b_avg_deg: tuple[float, float],
    features: Sequence[Feature],
    statistic: Statistic,
) -> Floats:
    """Similarities of shape (probes, templates, features), from the rows of CembExtractor."""
    chosen = FeatureSet(features, statistic)
    probed, gallery = (
        [chosen.distributions(with_vigor(rows, b_avg_deg)) for rows in side]
        for side in (probes, templates)
    )
    return np.array([chosen.similarities(probe, gallery) for probe in probed])


def _windows(rows: Rows, rng: np.random.Generator) -> Iterator[Rows]:
    """The whole recording, and one stretch of each shorter length."""
    yield rows
    for length_ms in _WINDOWS_MS:
        if len(rows) and (last_start_ms := rows[-1, c.DONE_MS] - length_ms) > rows[0, c.DONE_MS]:
            start_ms = rng.uniform(rows[0, c.DONE_MS], last_start_ms)
            yield between(rows, start_ms, start_ms + length_ms)
