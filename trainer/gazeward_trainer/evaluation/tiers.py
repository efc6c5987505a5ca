"""Holland's second experiment: accuracy as the tracker gets worse, for any matcher."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import msgspec
import numpy as np

from gazeward_agent.matchers.extraction import Extracted
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.alterations import downsample
from gazeward_trainer.datasets.pairing import Condition, Setting
from gazeward_trainer.datasets.workers import Arrays, Workers
from gazeward_trainer.evaluation.model.held_out import Recipe
from gazeward_trainer.evaluation.model.windows import score_block
from gazeward_trainer.evaluation.papers import holland, rigas
from gazeward_trainer.evaluation.papers.halves import EXTRACTORS, PairedEvents, events_of
from gazeward_trainer.evaluation.scores import Scores
from gazeward_trainer.evaluation.settings import EvaluationSettings
from gazeward_trainer.evaluation.statistics import Accuracy, Curves, SplitResult

HARDWARE_ACCURACY_DEG = 0.5


class Tier(msgspec.Struct, frozen=True):
    """How a worse tracker would have made a recording."""

    kind: Literal["accuracy_deg", "rate_hz"]
    value: float

    def __str__(self) -> str:
        return f"{self.value:g} Hz" if self.kind == "rate_hz" else f"{self.value:.1f}°"

    def reachable_from(self, rate_hz: float) -> bool:
        return self.kind == "accuracy_deg" or self.value <= rate_hz * 1.01

    def apply(self, recording: SampleBlock, seed: int) -> SampleBlock:
        if self.kind == "rate_hz":
            return downsample(recording, self.value)
        return dither(recording, self.value, seed)


TIERS = (
    *(Tier("accuracy_deg", value) for value in (0.5, 1.0, 1.5, 2.0, 2.5, 3.0)),
    *(Tier("rate_hz", value) for value in (1000.0, 500.0, 250.0, 120.0, 75.0, 30.0)),
)


def dither(recording: SampleBlock, accuracy_deg: float, seed: int) -> SampleBlock:
    """Add uniform error to each sample and axis, up to what the tier adds to the hardware's."""
    # Seeded by the gaze too, or all recordings would share their noise.
    random = np.random.default_rng([seed, zlib.crc32(recording.gaze_deg.tobytes())])
    reach_deg = accuracy_deg - HARDWARE_ACCURACY_DEG
    error_deg = random.uniform(-reach_deg, reach_deg, recording.gaze_deg.shape)
    return replace(recording, gaze_deg=recording.gaze_deg + error_deg.astype(np.float32))


class TierResult(msgspec.Struct, frozen=True):
    setting: Setting
    matcher: str
    people: int
    tier: Tier
    accuracy: Accuracy
    curves: Curves


def tiers_of(condition: Condition, rates_hz: Mapping[Entry, float]) -> list[Tier]:
    """Every tier, except rates above that of the slowest recording."""
    rate_hz = min(rates_hz[entry] for entry in condition.entries)
    return [tier for tier in TIERS if tier.reachable_from(rate_hz)]


def paper_tier(
    condition: Condition, tier: Tier, settings: EvaluationSettings, workers: Workers
) -> Iterator[TierResult]:
    """CEM-B (C4) and CEM-P, fitted anew on the degraded recordings of each split."""
    matchers = [name for name in EXTRACTORS if name in (settings.matchers or EXTRACTORS)]
    if not matchers:
        return
    label = f"{condition.setting} at {tier}"
    extract = partial(_degraded_events, tier, settings.seed)
    events = workers.extract(condition.entries, extract, label).results
    for matcher in matchers:
        paired = PairedEvents.of(condition.blocks[0], events, matcher)
        halves = paired.halves(settings.splits, settings.seed)
        outcomes = list(workers.map(partial(_refitted, matcher, settings), halves, label))
        yield _result(condition, matcher, tier, outcomes)


def model_tier(
    condition: Condition, tier: Tier, recipe: Recipe, seed: int, workers: Workers
) -> TierResult:
    """The model as it is, on whole recordings of people that it has not seen."""
    extract = partial(_degraded_observation, recipe, tier, seed)
    extracted = workers.extract(
        condition.entries, extract, f"{condition.setting} at {tier}"
    ).results
    (table,) = score_block(recipe, condition.blocks[0], extracted, [None], workers)
    return _result(condition, "fused", tier, [SplitResult.of(table)])


def _degraded_events(tier: Tier, seed: int, recording: SampleBlock) -> Arrays:
    return events_of(tier.apply(recording, seed))


def _degraded_observation(
    recipe: Recipe, tier: Tier, seed: int, recording: SampleBlock
) -> Extracted:
    return recipe.scorer.extract(tier.apply(recording, seed))


def _refitted(
    matcher: str, settings: EvaluationSettings, halves: tuple[PairedEvents, PairedEvents]
) -> SplitResult:
    cell = ("C4", settings.core.fusion)
    try:
        if matcher == "cemb":
            return SplitResult.of(rigas.score_split(*halves, [cell], settings)[1][cell])
        return SplitResult.of(holland.score_split(*halves)[1][holland.FUSED])
    except GazewardError:  # the noise left no events to fit on, and so no scores
        people = halves[1].people
        return SplitResult.of(Scores.square(np.full((len(people), len(people)), np.nan), people))


def _result(
    condition: Condition, matcher: str, tier: Tier, outcomes: Sequence[SplitResult]
) -> TierResult:
    people = len(condition.blocks[0].probes)
    return TierResult(
        condition.setting, matcher, people, tier, Accuracy.of(outcomes), Curves.of(outcomes)
    )
