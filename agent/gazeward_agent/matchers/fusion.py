"""The four ways in which Rigas et al. turn per-feature similarities into one score."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from gazeward_agent.model import Model
from gazeward_agent.onnx_runner import Graph
from gazeward_agent.signal.tables import Floats

# Similarities of shape (pairs, features) to a score for each pair; NaN where any of them is.
Fusion: TypeAlias = Callable[[Floats], Floats]

FOREST_FILE = "cemb_forest.onnx"
GENUINE_FILE = "cemb_genuine.onnx"
IMPOSTOR_FILE = "cemb_impostor.onnx"


def weighted_mean(weights: Sequence[float] | Floats) -> Fusion:
    """WM, and with equal weights SM."""
    shares = np.asarray(weights, np.float64) / np.sum(weights)
    return lambda similarities: similarities @ shares


def random_forest(model: Model) -> Fusion:
    """RF: the forest's probability that a pair is genuine."""
    forest = Graph(model.file(FOREST_FILE), "probabilities")
    return where_complete(lambda similarities: forest(similarities)[:, 1].astype(np.float64))


def likelihood_ratio(model: Model) -> Fusion:
    """LR (Nandakumar et al., 2008): the log ratio of two Gaussian mixtures' densities."""
    genuine = Graph(model.file(GENUINE_FILE), "score_samples")
    impostor = Graph(model.file(IMPOSTOR_FILE), "score_samples")
    return where_complete(lambda s: (genuine(s) - impostor(s))[:, 0].astype(np.float64))


def where_complete(fusion: Fusion) -> Fusion:
    """Keep NaN from a fitted fusion, which would make a score of it."""

    def fuse(similarities: Floats) -> Floats:
        complete = np.isfinite(similarities.sum(axis=1))
        count = np.count_nonzero(complete)
        if count and count == len(complete):
            return fusion(similarities)
        scores = np.full(len(similarities), np.nan)
        if count:
            scores[complete] = fusion(similarities[complete])
        return scores

    return fuse
