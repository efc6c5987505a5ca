"""gazeward in a notebook: the agent's own events, features and scores, and the evaluation.

Tables are dicts of columns, which `pandas.DataFrame` and `polars.DataFrame` take as they are.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from gazeward_agent import recogniser
from gazeward_agent.enrolment.drafts import DoubtError
from gazeward_agent.matchers import cemb, cemp
from gazeward_agent.matchers.base import Matcher
from gazeward_agent.model import Fitted, load_model
from gazeward_agent.registry import register
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.signal import columns
from gazeward_agent.signal.tables import Floats
from gazeward_agent.signal.trace import Trace, trace_of
from gazeward_bridge.files import read_blocks, read_recording
from gazeward_bridge.settings import DEFAULTS, BridgeSettings
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer import metrics
from gazeward_trainer.datasets import Entry, discover
from gazeward_trainer.datasets.pairing import grouped
from gazeward_trainer.datasets.workers import Workers, feature_cache, on_cluster
from gazeward_trainer.evaluation.papers.halves import events_of
from gazeward_trainer.evaluation.run import evaluate, evaluate_scores
from gazeward_trainer.evaluation.settings import EvaluationSettings
from gazeward_trainer.export.files import export
from gazeward_trainer.export.tables import Table, Tabulator, event_table
from gazeward_trainer.fitting.saving import save_model
from gazeward_trainer.report.files import check_destination, write_report
from gazeward_trainer.report.page import as_text
from gazeward_trainer.risk.attack import assess_risk
from gazeward_trainer.training import TrainingSettings, train

__all__ = [
    "BridgeSettings",
    "CoreSettings",
    "DoubtError",
    "Entry",
    "EvaluationSettings",
    "Fitted",
    "Matcher",
    "Recogniser",
    "Trace",
    "TrainingSettings",
    "Workers",
    "as_text",
    "assess_risk",
    "cemb_features",
    "cemp_features",
    "check_destination",
    "discover",
    "evaluate",
    "evaluate_scores",
    "events",
    "export",
    "feature_cache",
    "metrics",
    "on_cluster",
    "read_recording",
    "register",
    "save_model",
    "score",
    "tables",
    "trace_of",
    "train",
    "write_report",
]

_USUAL = CoreSettings()


class Recogniser(recogniser.CoreRecogniser):
    """Enrols, verifies and identifies people from files, which it reads as the commands do."""

    def __init__(
        self,
        settings: CoreSettings = _USUAL,
        home: Path | str | None = None,
        files: BridgeSettings = DEFAULTS,
    ) -> None:
        super().__init__(settings, home, partial(read_blocks, settings=files))


def events(recording: SampleBlock, matcher: Literal["cemb", "cemp"] = "cemb") -> Table:
    """The better eye's fixations and saccades, by that matcher's velocity threshold."""
    return event_table(events_of(recording)[matcher])


def tables(recording: SampleBlock, core: CoreSettings = _USUAL) -> dict[str, Table]:
    """What `export` writes, for every eye: "events", "features" and "embeddings"."""
    found = grouped(Tabulator(load_model(core.model)).pieces([recording]), lambda piece: piece[0])
    return {
        name: {key: np.concatenate([table[key] for _, table in pieces]) for key in pieces[0][1]}
        for name, pieces in found.items()
    }


def cemb_features(recording: SampleBlock, core: CoreSettings = _USUAL) -> dict[str, Floats]:
    """Each of the 18 features' values in time order. Vigor uses the model's main sequence."""
    rows = cemb.CembMatcher(load_model(core.model), "sm").encode(events_of(recording)["cemb"])
    return {f.name: rows[rows[:, columns.KIND] == f.kind, f.column] for f in cemb.FEATURES}


def cemp_features(recording: SampleBlock) -> dict[str, float]:
    """The 14 features of the scanpath; all NaN if it has too few events."""
    values = cemp.features(events_of(recording)["cemp"]).tolist()
    return {feature.name: value for feature, value in zip(cemp.FEATURES, values, strict=True)}


def score(
    gallery: Sequence[SampleBlock],
    probe: SampleBlock,
    seconds: float | None = None,
    core: CoreSettings = _USUAL,
) -> tuple[Floats, Floats]:
    """Each window's start in seconds, and log-likelihood ratios of shape (windows, gallery).

    Without `seconds` the whole probe is one window. NaN marks a window that holds too little.
    """
    scorer = Scorer(load_model(core.model), core)
    profiles = [scorer.profile([recording]) for recording in gallery]
    return scorer.window_scores(scorer.extract(probe), profiles, seconds)
