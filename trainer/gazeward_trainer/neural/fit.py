"""Fitting the learned matcher, and exporting it."""

import io
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from gazeward_agent.matchers.learned import matcher
from gazeward_agent.matchers.learned.twins import COPIES, copied
from gazeward_agent.matchers.learned.waveforms import LAYOUT, WIDTH
from gazeward_agent.model import Fitted
from gazeward_agent.signal.tables import Floats, Rows
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.neural.ensemble import Ensemble
from gazeward_trainer.neural.lessons import FineLesson, HardyLesson, Lesson
from gazeward_trainer.neural.projection import discriminant, pooled
from gazeward_trainer.neural.training import train_member

# Each kind of network, how many of it there are, and how many axes the projection keeps of them
_KINDS: list[tuple[type[Lesson], int, int]] = [(HardyLesson, 1, 48), (FineLesson, 2, 64)]
_MIN_SACCADES = 16
_CENTRE_SACCADES = 24  # of each recording, for the centre of each kind of twin


def fit_learned(
    recordings: Sequence[tuple[Entry, Rows]],
    workers: Workers,
    steps: int,
    seed: int,
    checkpoints: Path | None = None,
) -> Fitted:
    """Everything that LearnedMatcher needs, from the rows of WaveformExtractor."""
    entries = [entry for entry, rows in recordings if len(rows) >= _MIN_SACCADES]
    tables = [rows for _, rows in recordings if len(rows) >= _MIN_SACCADES]
    people = np.unique([entry.person for entry in entries], return_inverse=True)[1]
    job = partial(
        train_member, [rows.astype(np.float32) for rows in tables], people, steps, checkpoints
    )
    members = [(kind, seed * count + each) for kind, count, _ in _KINDS for each in range(count)]
    ensemble = Ensemble(list(workers.map(job, members, "Training networks"))).eval()

    def outputs_of(rows: Rows) -> Floats:
        with torch.no_grad():
            found = ensemble(torch.tensor(rows, dtype=torch.float32))
        return np.asarray(found.numpy(), np.float64)

    outputs = [outputs_of(rows) for rows in tables]
    random = np.random.default_rng(seed)
    few = np.vstack([random.permutation(rows)[:_CENTRE_SACCADES] for rows in tables])
    centres = np.array([pooled(outputs_of(copied(few, copy))) for copy in COPIES])
    mirrored = centres[[copy.stretch == 1 for copy in COPIES]]
    centre, matrix = discriminant(outputs, people, mirrored, list(_blocks()))
    ensemble.projection = _affine(centre, matrix)
    embeddings = (np.array([pooled(each) for each in outputs]) - centre) @ matrix
    shifts = ((centres - centres[0]) @ matrix).round(4).tolist()
    part = matcher.LearnedPart(
        LAYOUT,
        matcher.focus_of(embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)),
        list(map(matcher.Twin, COPIES[1:], shifts[1:])),
    )
    return Fitted({matcher.PART: part}, {matcher.NETWORK_FILE: export(ensemble)})


def _blocks() -> Iterator[tuple[slice, int]]:
    start = 0
    for kind, count, axes in _KINDS:
        yield slice(start, start := start + count * kind.network.embedding), axes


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
