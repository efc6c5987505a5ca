"""One recording, reduced to sums over short pieces. They are held in memory, and never stored."""

import functools
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers import learned
from gazeward_agent.matchers.extraction import extract
from gazeward_agent.matchers.learned.pooling import EMBEDDING, WEIGHT
from gazeward_agent.matchers.learned.waveforms import displacement_deg
from gazeward_agent.model import load_model
from gazeward_agent.scoring.identification import is_sound
from gazeward_agent.signal.tables import Floats, Rows
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eye, SampleBlock

# Columns of a sum: the saccades' weight, and times that their shape terms and their embedding.
SHAPE_TERMS = 14
SHAPE, EMBEDDED = slice(1, 1 + SHAPE_TERMS), slice(1 + SHAPE_TERMS, None)
LEVEL = 3  # the column of cos(2 x direction), which is 1 across and -1 up or down

MIN_SACCADES = 20
_PIECE_S = 0.5
_USUAL_PIECES = 400  # a long recording gets longer pieces, which bounds the memory
_SMALLEST_DEG, _LARGEST_DEG = 0.3, 30.0


@dataclass(frozen=True, eq=False)
class Pieces:
    eyes: str
    duration_s: float
    spans_s: Floats  # each piece's first saccade and its last, from the start of the file
    saccades: Floats  # in each piece, for one eye
    sums: NDArray[np.float32]
    products: Floats  # of the shape terms with the shape terms and the embedding, about their means


def observe(model: Path | None, fingerprint: str, recording: SampleBlock) -> Pieces:
    """Raises GazewardError if the gaze is too little or too poor to say whose it is."""
    matcher = matcher_of(model, fingerprint)
    extracted = extract({learned.PART: matcher.extractor}, recording)
    saccades = {
        eye: tables[learned.PART]
        for eye, tables in extracted.eyes.items()
        if is_sound(extracted.rate_hz, tables)
    }
    if not saccades:
        raise GazewardError("Its gaze is too brief, noisy or slowly sampled: see gazeward inspect.")
    return pieces_of(saccades, matcher, extracted.duration_ms / 1000)


@functools.lru_cache(maxsize=1)
def matcher_of(model: Path | None, fingerprint: str) -> learned.LearnedMatcher:
    """Once in each worker. The fingerprint tells a model trained again in the same folder."""
    return learned.LearnedMatcher(load_model(model))


def pieces_of(
    saccades: dict[Eye, Rows], matcher: learned.LearnedMatcher, duration_s: float
) -> Pieces:
    """Two eyes make the same saccades, so together they weigh as much as one."""
    eyes = [eye for eye, rows in saccades.items() if len(rows) >= MIN_SACCADES]
    if not eyes:
        most = max(map(len, saccades.values()))
        raise GazewardError(f"It has {most} saccades, and a verdict takes {MIN_SACCADES}.")
    rows = np.vstack([saccades[eye] for eye in eyes])
    rows = rows[rows[:, 0].argsort(kind="stable")]
    encoded = matcher.encode(rows)
    weights = encoded[:, [WEIGHT]]
    terms = np.hstack([weights, weights * _shape_terms(rows), encoded[:, EMBEDDING:]]) / len(eyes)
    counted = terms[:, 0] > 0
    terms, times_s = terms[counted], rows[counted, 0] / 1000
    about_mean = terms[:, 1:] / terms[:, :1] - terms[:, 1:].sum(axis=0) / terms[:, 0].sum()
    starts = _starts(times_s)
    stops = np.append(starts[1:], len(times_s))
    return Pieces(
        eyes="".join(eyes),
        duration_s=duration_s,
        spans_s=np.column_stack([times_s[starts], times_s[stops - 1]]),
        saccades=(stops - starts) / len(eyes),
        sums=np.add.reduceat(terms, starts).astype(np.float32),
        products=(terms[:, :1] * about_mean[:, :SHAPE_TERMS]).T @ about_mean,
    )


def _shape_terms(rows: Rows) -> Floats:
    """Smooth functions of each saccade's direction and size, which the task sets."""
    across_deg, up_deg = np.array([displacement_deg(row) for row in rows]).T
    angle = np.arctan2(up_deg, across_deg)
    size = np.log(np.hypot(across_deg, up_deg).clip(_SMALLEST_DEG, _LARGEST_DEG)) - 1
    turns = [np.ones_like(angle)] + [f(k * angle) for k in (1, 2) for f in (np.cos, np.sin)]
    return np.column_stack([by * turn for by in (1, size, size**2 / 2) for turn in turns])[:, 1:]


def _starts(times_s: Floats) -> NDArray[np.intp]:
    """Pieces go by the clock, so that none spans a long pause."""
    briefest = len(np.unique(times_s // _PIECE_S))
    piece_s = _PIECE_S * math.ceil(briefest / _USUAL_PIECES)
    return np.unique(times_s // piece_s, return_index=True)[1]
