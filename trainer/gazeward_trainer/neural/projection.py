"""Linear discriminant analysis of the ensemble's embeddings."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from gazeward_agent.signal.tables import Floats
from gazeward_trainer.neural.ensemble import TYPES

_BAG_SIZE = 16  # about five seconds of reading
# The network has learnt its own people's recordings, so they differ less than a stranger's will.
_RECORDING_STRESS = 4.0
_SHRINKAGE = 0.2
# The wrong eye's label, or a y that points down, mirrors everyone alike.
_MIRROR_STRESS = 20.0


def pooled(outputs: Floats) -> Floats:
    """The weighted mean embedding of rows of (weight, embedding)."""
    return np.asarray(outputs[:, 0] @ outputs[:, 1:] / outputs[:, 0].sum())


def discriminant(
    outputs: Sequence[Floats],
    people: NDArray[np.intp],
    mirrored: Floats,
    blocks: Sequence[tuple[slice, int]],
) -> tuple[Floats, Floats]:
    """The centre, and the matrix that leaves what differs between people and not within them.

    `mirrored` is everyone's mean embedding in each mirror. The matrix first takes out what is usual
    for a saccade's type, since any two people at one task would have that in common.

    Each of `blocks` is some columns of the embedding, and how many axes to keep of them. In one
    analysis, the network that has learnt the training people best would crowd out the others.
    """
    unusual = _less_types(outputs)
    whole = np.array([pooled(each) for each in outputs])
    means = whole @ unusual
    own = np.array([means[people == person].mean(axis=0) for person in people])
    momentary = [
        pooled(bag) - mean
        for each, mean in zip(outputs, whole, strict=True)
        for bag in np.array_split(each, max(1, len(each) // _BAG_SIZE))
    ] @ unusual
    within = _RECORDING_STRESS * np.cov(means - own, rowvar=False) + np.cov(momentary, rowvar=False)
    between = np.cov(means, rowvar=False)
    mirrors = _MIRROR_STRESS * np.cov(mirrored @ unusual, rowvar=False, bias=True)
    matrices = []
    for columns, count in blocks:
        noise = within[columns, columns]
        noise = noise + _SHRINKAGE * np.trace(noise) / len(noise) * np.eye(len(noise))
        axes = scipy.linalg.eigh(between[columns, columns], noise + mirrors[columns, columns])[1]
        matrices.append(unusual[:, columns] @ axes[:, ::-1][:, :count])
    return whole.mean(axis=0), np.hstack(matrices)


def _less_types(outputs: Sequence[Floats]) -> Floats:
    """The matrix from an embedding and its types to what the types do not predict of it."""
    moments = np.sum([(each[:, :1] * each[:, -TYPES:]).T @ each[:, 1:] for each in outputs], axis=0)
    # A type that nobody made counts as having a mean of zero.
    usual = np.linalg.solve(moments[:, -TYPES:] + np.eye(TYPES), moments[:, :-TYPES])
    return np.vstack([np.eye(usual.shape[1]), -usual])
