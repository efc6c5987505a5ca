"""Fitting the fusions of CEM-B, and exporting the two that need a graph."""

from collections.abc import Sequence
from typing import Any, assert_never

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.mixture import GaussianMixture

from gazeward_agent.matchers.fusion import Fusion, weighted_mean, where_complete
from gazeward_agent.settings import FusionName
from gazeward_agent.signal.tables import Floats
from gazeward_trainer.fitting.trials import Trials, genuine_and_impostor
from gazeward_trainer.metrics import ranks

# With these the exported forest stays under 0.7 MB, however much it is fitted on.
_TREES, _LEAVES = 100, 64
_IMPOSTORS_PER_GENUINE = 10
_MOST_COMPONENTS = 4
_ROWS_PER_FEATURE_AND_COMPONENT = 10
# A few dozen genuine vectors leave a full covariance near singular; this adds an SD of 0.03.
_VARIANCE_FLOOR = 1e-3


def fit_fusion(name: FusionName, trials: Sequence[Trials], seed: int) -> Fusion:
    """A fusion of whichever features `trials` holds, in memory."""
    match name:
        case "sm":
            return weighted_mean(np.ones(trials[0].similarities.shape[2]))
        case "wm":
            return weighted_mean(rank1_weights(trials))
        case "rf":
            forest = fit_forest(trials, seed)
            return where_complete(lambda similarities: forest.predict_proba(similarities)[:, 1])
        case "lr":
            genuine, impostor = fit_mixtures(trials, seed)
            return where_complete(lambda s: genuine.score_samples(s) - impostor.score_samples(s))
        case _:
            assert_never(name)


def rank1_weights(trials: Sequence[Trials]) -> Floats:
    """WM: each feature's Rank-1 identification rate, scaled to a sum of 1."""
    hits = np.zeros(trials[0].similarities.shape[2])
    for similarities, mates in trials:
        hits += [np.sum(ranks(one, mates) == 1) for one in np.moveaxis(similarities, 2, 0)]
    return hits / hits.sum() if hits.any() else np.full(len(hits), 1 / len(hits))


def fit_forest(trials: Sequence[Trials], seed: int) -> RandomForestClassifier:
    genuine, impostor = _thinned(trials, seed)
    forest = RandomForestClassifier(
        _TREES, max_leaf_nodes=_LEAVES, class_weight="balanced", random_state=seed
    )
    labels = np.repeat([1, 0], [len(genuine), len(impostor)])
    return forest.fit(np.vstack([genuine, impostor]), labels)


def fit_mixtures(trials: Sequence[Trials], seed: int) -> tuple[GaussianMixture, GaussianMixture]:
    """The densities of genuine and of impostor vectors."""
    genuine, impostor = _thinned(trials, seed)
    return _fit_mixture(genuine, seed), _fit_mixture(impostor, seed)


def export_forest(forest: RandomForestClassifier) -> bytes:
    return _export(forest, {"zipmap": False}, "probabilities")


def export_mixture(mixture: GaussianMixture) -> bytes:
    return _export(mixture, {"score_samples": True}, "score_samples")


def _thinned(trials: Sequence[Trials], seed: int) -> tuple[Floats, Floats]:
    genuine, impostor = genuine_and_impostor(trials)
    order = np.random.default_rng(seed).permutation(len(impostor))
    return genuine, impostor[order[: _IMPOSTORS_PER_GENUINE * len(genuine)]]


def _fit_mixture(vectors: Floats, seed: int) -> GaussianMixture:
    """The lowest BIC among as many components as the vectors can support."""
    supported = len(vectors) // (_ROWS_PER_FEATURE_AND_COMPONENT * vectors.shape[1])
    candidates = [
        GaussianMixture(n, reg_covar=_VARIANCE_FLOOR, max_iter=300, random_state=seed).fit(vectors)
        for n in range(1, np.clip(supported, 1, _MOST_COMPONENTS) + 1)
    ]
    return min(candidates, key=lambda mixture: mixture.bic(vectors))


def _export(estimator: Any, options: dict[str, bool], output: str) -> bytes:
    # These are slow to import, and an evaluation exports nothing.
    from onnx.utils import Extractor
    from skl2onnx import to_onnx

    example = np.zeros((1, estimator.n_features_in_), np.float32)
    # The default name is random, and the same fit should give the same bytes.
    graph = to_onnx(
        estimator,
        example,
        name=type(estimator).__name__,
        options=options,
        target_opset={"": 17, "ai.onnx.ml": 3},
    )
    # onnxruntime would compute the other outputs at every step, asked for or not.
    graph = Extractor(graph).extract_model(["X"], [output])
    graph.opset_import.sort(key=lambda opset: opset.domain)
    return bytes(graph.SerializeToString())
