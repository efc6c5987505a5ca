"""Finding a second person in gaze that should be one person's, with no enrolment to go by.

The gaze is cut into short pieces. Those least like the rest are seeds, each seed gathers the
pieces that resemble it, and each such group is scored as a whole against everything else.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers.extraction import EYES, Extracted
from gazeward_agent.recordings.eyes import one_eye, seen_s
from gazeward_agent.recordings.stretches import Stretch, cut
from gazeward_agent.scoring.identification import margins
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_protocol.samples import Eye, SampleBlock, concatenate

_STRANGER = -2.0  # a log-likelihood ratio of 7 to 1 against one person...
_USUAL_S = 120.0  # ...in up to this much gaze
_BRIEF_S = 4.0  # a shorter trial gets no verdict, however good it is, but many of them add up
_SEED_PIECES = 2
_SEEDS = 3  # an honest oddity, such as a change of task, must not hide a stranger
_ANCHORS, _ANCHOR_PIECES = 6, 4  # the stretches that stand for "the rest" while seeds are chosen
_MAX_POOLED_PIECES = 24  # more would cost time, and add little

_Item = TypeVar("_Item")


@dataclass(frozen=True, eq=False)
class Split:
    """Two sets of pieces, which may be of two people."""

    llr: float  # for their being of one
    fewer: Sequence[Stretch]
    more: Sequence[Stretch]


@dataclass(frozen=True, eq=False)
class _Piece:
    stretch: Stretch
    extracted: Extracted  # of one eye


def threshold(gaze_s: float) -> float:
    """The ratio at or below which gaze is another person's. More gaze has more odd moments."""
    return _STRANGER - math.log(max(gaze_s / _USUAL_S, 1.0))


def second_person(scorer: Scorer, labelled: Mapping[str, SampleBlock]) -> Split | None:
    """The clearest sign of two people in these recordings, if it is clear enough."""
    least = threshold(sum(map(seen_s, labelled.values())))
    found = (each for each in splits(scorer, labelled) if each.llr <= least)
    return min(found, key=lambda each: each.llr, default=None)


def splits(scorer: Scorer, labelled: Mapping[str, SampleBlock]) -> Iterator[Split]:
    """The likeliest ways to share these recordings between two people, for each eye."""
    for eye in EYES:
        pieces = [
            _Piece(stretch, scorer.extract(one_eye(stretch.samples, eye)))
            for label, recording in labelled.items()
            for stretch in cut(label, recording, eye)
        ]
        pieces = _legible(scorer, pieces)
        for group in _groups(scorer, pieces):
            sides = ([pieces[i] for i in np.flatnonzero(side)] for side in (group, ~group))
            fewer, more = sorted(sides, key=len)
            if not fewer:
                continue
            probe = scorer.extract(pooled([each.stretch for each in fewer], eye))
            if not math.isnan(llr := float(margins(scorer, probe, [_profile(scorer, more)])[0][0])):
                yield Split(llr, [each.stretch for each in fewer], [each.stretch for each in more])


def pooled(stretches: Sequence[Stretch], eye: Eye | None = None) -> SampleBlock:
    """One recording that stands for them all, at the first one's rate."""
    parts = [one_eye(each.samples, eye) if eye else each.samples for each in stretches]
    return concatenate(_spread([p for p in parts if p.stream.rate_hz == parts[0].stream.rate_hz]))


def _legible(scorer: Scorer, pieces: list[_Piece]) -> list[_Piece]:
    """Without those whose signal is too poor for a verdict, which resemble nobody."""
    if not pieces:
        return []
    profile = _profile(scorer, pieces)
    return [
        each
        for each in pieces
        if seen_s(each.stretch.samples) < _BRIEF_S
        or not np.isnan(margins(scorer, each.extracted, [profile])[1][0])
    ]


def _groups(scorer: Scorer, pieces: Sequence[_Piece]) -> Iterator[NDArray[np.bool_]]:
    """The sets of pieces that are likeliest to be somebody else's."""
    if len(pieces) < 2 * _SEED_PIECES:
        return
    likeness = _likeness_to_rest(scorer, pieces)
    seeds = _seeds(likeness)
    to_seeds = _scores(scorer, pieces, [_profile(scorer, pieces[seed]) for seed in seeds])
    for seed, to_seed in zip(seeds, to_seeds.T, strict=True):
        group = to_seed > np.maximum(likeness, 0)
        group[seed] = True
        yield group


def _likeness_to_rest(scorer: Scorer, pieces: Sequence[_Piece]) -> NDArray[np.float64]:
    """Each piece's mean score against the anchors that it is no part of."""
    edges = np.linspace(0, len(pieces), min(_ANCHORS, len(pieces) // _SEED_PIECES) + 1).astype(int)
    anchors = [slice(start, min(stop, start + _ANCHOR_PIECES)) for start, stop in pairwise(edges)]
    scores = _scores(scorer, pieces, [_profile(scorer, pieces[each]) for each in anchors])
    for column, anchor in enumerate(anchors):
        scores[anchor, column] = np.nan
    return np.asarray(np.nanmean(scores, axis=1))


def _seeds(likeness: NDArray[np.float64]) -> list[slice]:
    """The least alike runs of pieces that do not overlap."""
    starts: list[int] = []
    for start in np.convolve(likeness, np.ones(_SEED_PIECES), "valid").argsort().tolist():
        if len(starts) < _SEEDS and all(abs(start - each) >= _SEED_PIECES for each in starts):
            starts.append(start)
    return [slice(start, start + _SEED_PIECES) for start in starts]


def _scores(
    scorer: Scorer, pieces: Sequence[_Piece], profiles: Sequence[Profile]
) -> NDArray[np.float64]:
    """By piece and profile. Too little gaze is evidence neither way."""
    return np.nan_to_num([margins(scorer, each.extracted, profiles)[0] for each in pieces])


def _profile(scorer: Scorer, pieces: Sequence[_Piece]) -> Profile:
    return scorer.profile([each.extracted for each in _spread(pieces)])


def _spread(items: Sequence[_Item]) -> Sequence[_Item]:
    return items[:: math.ceil(len(items) / _MAX_POOLED_PIECES)]
