"""One recording, reduced to sums over short pieces. They are held in memory, and never stored."""

import functools
import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers import learned
from gazeward_agent.matchers.extraction import Extracted, best_tables, extract
from gazeward_agent.matchers.learned.pooling import DIRECTION, DIRECTIONS, EMBEDDING, SIZE, WEIGHT
from gazeward_agent.model import load_model
from gazeward_agent.recordings.stretches import FileClock
from gazeward_agent.scoring.identification import is_sound
from gazeward_agent.signal.meter import USABLE_MS
from gazeward_agent.signal.tables import STEP_MS, STEPS, Floats, Rows
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

# Columns of a sum: the saccades' weight, and times that their shape terms and their embedding.
SHAPE_TERMS = 14
SHAPE, EMBEDDED = slice(1, 1 + SHAPE_TERMS), slice(1 + SHAPE_TERMS, None)
LEVEL = 3  # the column of cos(2 x direction), which is 1 across and -1 up or down

MIN_SACCADES = 20
_PIECE_S = 1.0
_USUAL_PIECES = 200  # a long recording gets longer pieces, which bounds the memory


@dataclass(frozen=True, eq=False)
class Pieces:
    eyes: str
    duration_s: float
    starts_s: Floats  # each piece's first saccade, from the start of the file
    gaps_s: Floats  # for how long no eye was seen since the piece before
    saccades: Floats  # in each piece, for one eye
    sums: NDArray[np.float32]
    # Of the shape terms with the shape terms and the embedding, about their means
    products: NDArray[np.float32]


def observe(model: Path | None, fingerprint: str, recording: SampleBlock) -> Pieces:
    """Raises GazewardError if the gaze is too little or too poor to say whose it is."""
    matcher = matcher_of(model, fingerprint)
    pieces = pieces_of(extract({learned.PART: matcher.extractor}, recording, matcher.encoded))
    (clock := FileClock()).follow(recording)
    starts_s = np.array(list(map(clock.in_file_s, pieces.starts_s)))
    return replace(pieces, starts_s=starts_s, duration_s=clock.in_file_s(pieces.duration_s))


@functools.lru_cache(maxsize=1)
def matcher_of(model: Path | None, fingerprint: str) -> learned.LearnedMatcher:
    """Loaded once in each worker. The fingerprint tells a model trained again in one folder."""
    return learned.LearnedMatcher(load_model(model))


def pieces_of(encoded: Extracted) -> Pieces:
    """Sum a recording by pieces. Two eyes make the same saccades, so they weigh as one."""
    sound = {
        e: own[learned.PART] for e, own in encoded.eyes.items() if is_sound(encoded.rate_hz, own)
    }
    if not sound:
        raise GazewardError("Its gaze is too brief, noisy or slowly sampled: see gazeward inspect.")
    if not (eyes := [eye for eye, rows in sound.items() if len(rows) >= MIN_SACCADES]):
        most = max(map(len, sound.values()))
        raise GazewardError(f"It has {most} saccades, and a verdict takes {MIN_SACCADES}.")
    rows = np.vstack([sound[eye] for eye in eyes])
    rows = rows[rows[:, 0].argsort(kind="stable")]
    rows = rows[rows[:, WEIGHT] > 0]
    weights, times_s = rows[:, [WEIGHT]], rows[:, 0] / 1000
    terms = np.hstack([weights, weights * _shape_terms(rows), rows[:, EMBEDDING:]]) / len(eyes)
    about_mean = terms[:, 1:] / terms[:, :1] - terms[:, 1:].sum(axis=0) / terms[:, 0].sum()
    steps = best_tables(encoded)[STEPS]
    seen_ms = np.interp(rows[:, 0], steps[:, 0] + STEP_MS, steps[:, USABLE_MS].cumsum())
    gaps_s = np.diff(times_s - seen_ms / 1000, prepend=times_s[0] - seen_ms[0] / 1000)
    starts = _starts(times_s, gaps_s)
    return Pieces(
        eyes="".join(eyes),
        duration_s=encoded.duration_ms / 1000,
        starts_s=times_s[starts],
        gaps_s=gaps_s[starts],
        saccades=np.diff(starts, append=len(rows)) / len(eyes),
        sums=np.add.reduceat(terms, starts).astype(np.float32),
        products=((terms[:, :1] * about_mean[:, :SHAPE_TERMS]).T @ about_mean).astype(np.float32),
    )


def _shape_terms(rows: Rows) -> Floats:
    """Smooth functions of each saccade's direction and size, which the task sets."""
    angle, size = rows[:, DIRECTION] * 2 * np.pi / DIRECTIONS, rows[:, SIZE] - 1.5
    turns = [np.ones_like(angle)] + [f(k * angle) for k in (1, 2) for f in (np.cos, np.sin)]
    return np.column_stack([by * turn for by in (1, size, size**2 / 2) for turn in turns])[:, 1:]


def _starts(times_s: Floats, gaps_s: Floats) -> NDArray[np.intp]:
    """The first saccade of each piece. Pieces go by the clock, and long gaps part them too."""
    piece_s = _PIECE_S * math.ceil(len(np.unique(times_s // _PIECE_S)) / _USUAL_PIECES)
    longest = gaps_s.argsort()[-_USUAL_PIECES // 4 :]
    by_clock = np.unique(times_s // piece_s, return_index=True)[1]
    return np.union1d(by_clock, longest[gaps_s[longest] > _PIECE_S])
