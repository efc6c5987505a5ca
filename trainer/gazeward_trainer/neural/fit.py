"""Fitting the learned matcher, and exporting it."""

import io
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import nn

from gazeward_agent.matchers.base import Floats, Rows
from gazeward_agent.matchers.learned import matcher
from gazeward_agent.matchers.learned.waveforms import LAYOUT, WIDTH
from gazeward_trainer.datasets import Entry
from gazeward_trainer.extraction import Workers
from gazeward_trainer.fitting import Fitted
from gazeward_trainer.neural.network import Ensemble
from gazeward_trainer.neural.projection import discriminant, pooled
from gazeward_trainer.neural.training import train_member

MEMBERS = 2
_MIN_SACCADES = 16
_MAX_COHORT, _RIVAL_SHARE = 256, 0.15


def fit_learned(
    recordings: Sequence[tuple[Entry, Rows]],
    workers: Workers,
    steps: int,
    seed: int,
    checkpoints: Path | None = None,
) -> Fitted:
    """Everything that LearnedMatcher needs, from the rows of WaveformExtractor."""
    entries = [entry for entry, rows in recordings if len(rows) >= _MIN_SACCADES]
    tables = [rows.astype(np.float32) for _, rows in recordings if len(rows) >= _MIN_SACCADES]
    people = np.unique([entry.person for entry in entries], return_inverse=True)[1]
    job = partial(train_member, tables, people, steps, checkpoints)
    seeds = [seed * MEMBERS + each for each in range(MEMBERS)]
    ensemble = Ensemble(list(workers.map(job, seeds, "Training networks"))).eval()

    with torch.no_grad():
        outputs = [ensemble(torch.from_numpy(rows)).numpy().astype(np.float64) for rows in tables]
    centre, matrix = discriminant(outputs, people)
    ensemble.projection = _affine(centre, matrix)
    embeddings = (np.array([pooled(each) for each in outputs]) - centre) @ matrix
    cohort = _cohort(entries, embeddings, seed)
    part = matcher.LearnedPart(
        LAYOUT,
        rivals=max(2, round(_RIVAL_SHARE * len(cohort))),
        spread=float(np.median((embeddings**2).sum(axis=1))),
    )
    files = {
        matcher.NETWORK_FILE: export(ensemble),
        matcher.COHORT_FILE: msgspec.json.encode(cohort.round(4).tolist()),
    }
    return Fitted({matcher.PART: part}, files)


def export(ensemble: Ensemble) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the newer exporter needs a further package
        torch.onnx.export(
            ensemble,
            (torch.ones(2, WIDTH),),
            content,  # type: ignore[arg-type]
            input_names=["rows"],
            output_names=[matcher.OUTPUT],
            dynamic_axes={"rows": {0: "saccades"}, matcher.OUTPUT: {0: "saccades"}},
            opset_version=17,
            dynamo=False,
        )
    return content.getvalue()


def _affine(centre: Floats, matrix: Floats) -> nn.Linear:
    layer = nn.Linear(*matrix.shape)
    layer.load_state_dict(
        {"weight": torch.tensor(matrix.T), "bias": torch.tensor(-centre @ matrix)}
    )
    return layer


def _cohort(entries: Sequence[Entry], embeddings: Floats, seed: int) -> Floats:
    """Unit vectors of the training people, one for each task and data set that they were in."""
    groups = defaultdict(list)
    for entry, embedding in zip(entries, embeddings, strict=True):
        groups[entry.person, entry.dataset, entry.task].append(embedding)
    means = np.array([np.mean(each, axis=0) for each in groups.values()])
    means = np.random.default_rng(seed).permutation(means)[:_MAX_COHORT]
    return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))
