"""Everything that an evaluation finds."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from gazeward_trainer.datasets.pairing import Setting
from gazeward_trainer.evaluation.model.outcomes import StreamFigures
from gazeward_trainer.evaluation.model.streams import StreamResult
from gazeward_trainer.evaluation.model.windows import PairedTest, WindowResult
from gazeward_trainer.evaluation.papers.holland import HollandEffects, HollandResult
from gazeward_trainer.evaluation.papers.rigas import RigasResult
from gazeward_trainer.evaluation.papers.saccades import Saccades
from gazeward_trainer.evaluation.scores import Scores
from gazeward_trainer.evaluation.settings import EvaluationSettings
from gazeward_trainer.evaluation.tiers import TierResult


class ModelUse(msgspec.Struct, frozen=True):
    fingerprint: str
    people_left_out: int  # because the model was fitted on them
    people_unseen: int


class Figures(msgspec.Struct, kw_only=True):
    """What results.json holds. Rates are fractions, and NaN is written as null."""

    gazeward_version: str
    settings: EvaluationSettings
    recordings: int
    people: int
    skipped: dict[str, str] = {}  # each bad recording, and what is wrong with it
    too_few_events: list[str] = []  # readable recordings that the papers' matchers cannot score
    notes: list[str] = []  # such as why a study is missing
    model: ModelUse | None = None
    rigas: list[RigasResult] = []
    holland: list[HollandResult] = []
    holland_effects: HollandEffects | None = None
    windows: list[WindowResult] = []
    given: list[WindowResult] = []  # of scores that were made elsewhere
    paired: list[PairedTest] = []
    streams: list[StreamResult] = []
    labs: list[StreamResult] = []
    over_labs: dict[str, dict[str, StreamFigures]] = {}  # by matcher, and then by scenario
    sittings: list[StreamResult] = []
    tiers: list[TierResult] = []
    liveness: dict[str, Any] | None = None

    def to_json(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=str)


@dataclass(frozen=True)
class Evaluation:
    figures: Figures
    # A table for each split of a paper's protocol, or for each block of the window benchmark.
    scores: dict[str, list[Scores]] = field(default_factory=dict)
    saccades: dict[Setting, list[Saccades]] = field(default_factory=dict)
