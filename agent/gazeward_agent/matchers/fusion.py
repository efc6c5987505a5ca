"""The weights of the two papers' features, and the four ways to fuse their similarities."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeAlias

import msgspec
import numpy as np

from gazeward_agent.model import Model, ModelError
from gazeward_agent.onnx_runner import Graph
from gazeward_agent.signal.ivt import Detection
from gazeward_agent.signal.tables import Floats

# Similarities of shape (pairs, features) to a score for each pair; NaN where any of them is.
Fusion: TypeAlias = Callable[[Floats], Floats]

FOREST_FILE = "cemb_forest.onnx"
GENUINE_FILE = "cemb_genuine.onnx"
IMPOSTOR_FILE = "cemb_impostor.onnx"

Positive = Annotated[float, msgspec.Meta(gt=0)]


class EventPart(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the manifest holds for either paper's matcher."""

    detection: Detection
    features: tuple[str, ...]
    weights: tuple[Annotated[float, msgspec.Meta(ge=0)], ...]

    def __post_init__(self) -> None:
        if len(self.weights) != len(self.features) or not any(self.weights):
            raise ValueError("each feature needs a weight, and not all of them zero")

    def require(self, name: str, detection: Detection, features: tuple[str, ...]) -> None:
        """Refuse a fit on other events or features: rows are cached and shared among models."""
        for what, same in (
            ("detection settings", self.detection == detection),
            ("features", self.features == features),
        ):
            if not same:
                raise ModelError(
                    f"The model's '{name}' part was fitted with other {what} than this version "
                    "of gazeward uses: train it again."
                )


def weighted_mean(weights: Sequence[float] | Floats) -> Fusion:
    """WM, the weighted mean. With equal weights it is SM, the simple mean."""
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
    """The same fusion, but NaN for a row with NaN, of which a fitted one would make a score."""

    def fuse(similarities: Floats) -> Floats:
        complete = np.isfinite(similarities.sum(axis=1))
        scores = np.full(len(similarities), np.nan)
        if complete.any():
            scores[complete] = fusion(similarities[complete])
        return scores

    return fuse
