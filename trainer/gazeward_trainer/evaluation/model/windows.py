"""The window benchmark: short pieces of one recording against everyone's enrolment."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

import msgspec
import numpy as np
from scipy.special import expit

from gazeward_agent.matchers.extraction import Extracted
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.errors import GazewardError
from gazeward_trainer import metrics
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import Block, Condition, Setting
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.groups import GroupResult, by_group
from gazeward_trainer.evaluation.model.bootstrap import eer_difference, eer_interval
from gazeward_trainer.evaluation.model.held_out import ExtractionCache, Recipe
from gazeward_trainer.evaluation.scores import Scores, people_of, pooled, pooled_rank1
from gazeward_trainer.evaluation.settings import EvaluationSettings
from gazeward_trainer.evaluation.statistics import ROC_FAR, tpr_at

FARS = (0.1, 0.01, 0.001, 0.0001)
LEAST_PAIRED = 8  # people
_BATCH = 24  # probes in one job, which also carries every profile
_CONFIDENCE_BINS = 10
_LEAST_IN_BIN = 20


class Reliability(msgspec.Struct, frozen=True):
    """In each bin of confidence: its mean, and how often the window was the owner's.

    Owners and impostors weigh the same in all, as a likelihood ratio supposes.
    """

    claimed: list[float]
    observed: list[float]

    @classmethod
    def of(cls, genuine: Floats, impostor: Floats) -> "Reliability":
        counts, sums = np.stack([_binned(genuine), _binned(impostor)], axis=1)
        filled = counts.sum(axis=0) >= _LEAST_IN_BIN
        totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)
        shares, confidences = (counts / totals)[:, filled], (sums / totals)[:, filled]
        both = shares.sum(axis=0)
        return cls((confidences.sum(axis=0) / both).tolist(), (shares[0] / both).tolist())


def _binned(scores: Floats) -> Floats:
    """How many confidences fall in each bin, and their sum."""
    confidence = expit(scores[~np.isnan(scores)])
    bins = np.minimum((confidence * _CONFIDENCE_BINS).astype(np.int8), _CONFIDENCE_BINS - 1)
    return np.array([np.bincount(bins, each, _CONFIDENCE_BINS) for each in (None, confidence)])


class LengthResult(msgspec.Struct, frozen=True):
    seconds: float | None  # None for scores that were made elsewhere
    genuine: int
    impostor: int
    eer: float
    eer_ci95: tuple[float, float]  # bootstrapped over people
    rank1: float
    frr_at_far: dict[str, float]  # NaN where there are too few pairs to measure that FAR
    cllr: float  # NaN for raw scores, as is the next
    min_cllr: float
    failure_to_acquire: float  # the share of windows that held too little to score
    far: list[float]
    tpr: list[float]
    reliability: Reliability | None  # None for raw scores


class WindowResult(msgspec.Struct, frozen=True):
    setting: Setting
    matcher: str
    people: int
    gallery: int
    failure_to_enrol: float  # the share that `enroll` would refuse; they are scored all the same
    lengths: list[LengthResult]
    groups: list[GroupResult]  # at the longest length


class PairedTest(msgspec.Struct, frozen=True):
    """One matcher against another, on the same people."""

    setting: Setting
    seconds: float | None
    matcher: str
    against: str
    eer_difference: float  # below 0 if `matcher` is the better
    ci95: tuple[float, float]
    p: float


def paired_tests(
    setting: Setting, seconds: float | None, by_matcher: Mapping[str, Sequence[Scores]], seed: int
) -> Iterator[PairedTest]:
    """Test each later matcher against the first, if they share enough people to resample."""
    (against, first), *others = by_matcher.items()
    tested = {table.people[mate] for table in first for mate in set(table.mates)}
    for matcher, own in others:
        if people_of(own) == people_of(first) and len(tested) >= LEAST_PAIRED:
            difference = metrics.eer(*pooled(own)) - metrics.eer(*pooled(first))
            interval, p = eer_difference(first, own, seed)
            yield PairedTest(setting, seconds, matcher, against, difference, interval, p)


def score_block(
    recipe: Recipe,
    block: Block,
    extracted: Mapping[Entry, Extracted],
    lengths_s: Sequence[float | None],
    workers: Workers,
    made: dict[Entry, Profile] | None = None,
) -> list[Scores]:
    """A table for each length, with a row for each window of each probe.

    A length of None is the whole probe. Profiles are kept in `made`, for later blocks to reuse.
    """
    people = [entry.person for entry in block.gallery]
    owners = [people.index(entry.person) for entry in block.probes]
    made = {} if made is None else made
    made |= {e: recipe.scorer.profile([extracted[e]]) for e in block.gallery if e not in made}
    profiles = [made[entry] for entry in block.gallery]
    probes = [extracted[entry] for entry in block.probes]
    batches = [probes[i : i + _BATCH] for i in range(0, len(probes), _BATCH)]
    job = partial(_score_probes, recipe, profiles, lengths_s)
    by_probe = chain.from_iterable(workers.map(job, batches, "Scoring windows"))
    return [
        Scores(np.vstack(rows), people, np.repeat(owners, list(map(len, rows))))
        for rows in zip(*by_probe, strict=True)
    ]


def _score_probes(
    recipe: Recipe,
    profiles: Sequence[Profile],
    lengths_s: Sequence[float | None],
    probes: Sequence[Extracted],
) -> list[list[Floats]]:
    score = recipe.scorer.window_scores
    return [[score(probe, profiles, seconds)[1] for seconds in lengths_s] for probe in probes]


def length_result(
    seconds: float | None, tables: Sequence[Scores], seed: int, is_calibrated: bool = True
) -> LengthResult:
    interval = eer_interval(tables, seed)  # before the scores are pooled, to save memory
    genuine, impostor = pooled(tables)
    # The windows of one recording are much alike, so a pair of recordings counts once.
    pairs = sum(len(set(table.mates)) * (len(table.people) - 1) for table in tables)
    unscored = np.concatenate([np.isnan(table.values).all(axis=1) for table in tables])
    return LengthResult(
        seconds,
        len(genuine),
        len(impostor),
        metrics.eer(genuine, impostor),
        interval,
        pooled_rank1(tables),
        {
            f"{far:g}": (
                metrics.frr_at_far(genuine, impostor, far)
                if metrics.supports_far(pairs, far)
                else np.nan
            )
            for far in FARS
        },
        metrics.cllr(genuine, impostor) if is_calibrated else np.nan,
        metrics.min_cllr(genuine, impostor) if is_calibrated else np.nan,
        float(unscored.mean()),
        ROC_FAR.tolist(),
        tpr_at(genuine, impostor).tolist(),
        Reliability.of(genuine, impostor) if is_calibrated else None,
    )


def window_study(
    condition: Condition, cache: ExtractionCache, settings: EvaluationSettings, workers: Workers
) -> tuple[WindowResult, dict[float, list[Scores]]]:
    """The figures, and each length's scores. A length that no recording reaches is left out."""
    recipe, lengths_s = cache.recipe, sorted(set(settings.windows_s))
    blocks = [
        score_block(
            recipe,
            block,
            cache.extract(block.entries),
            lengths_s,
            workers,
            cache.profiles,
        )
        for block in condition.blocks
    ]
    scored = {
        seconds: filled
        for seconds, *tables in zip(lengths_s, *blocks, strict=True)
        if (filled := [table for table in tables if table.values.size])
    }
    if not scored:
        raise GazewardError("No recording is as long as a window: give fewer --seconds.")
    enrolled = {entry for block in condition.blocks for entry in block.gallery}
    result = WindowResult(
        condition.setting,
        recipe.scorer.matcher.name,
        len({entry.person for block in condition.blocks for entry in block.probes}),
        max(len(block.gallery) for block in condition.blocks),
        len(enrolled & cache.refused) / len(enrolled),
        [
            length_result(seconds, tables, settings.seed, recipe.scorer.is_calibrated)
            for seconds, tables in scored.items()
        ],
        by_group(condition.entries, [scored[max(scored)]]),
    )
    return result, scored
