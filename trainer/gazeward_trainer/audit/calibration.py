"""Cosines as log-likelihood ratios (LLRs) for one person, calibrated on the study itself.

Most labels are right and most files are one person's, so the study shows both how alike one
person's gaze is there and how alike two people's is. A prior stands in where it shows little.
Both are logistic distributions of Fisher's z, whose long tails allow for odd days and look-alikes.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from gazeward_agent.signal.tables import Floats
from gazeward_trainer.audit.cohort import Pairs

_CEILING = 0.95  # the cosine of endless gaze from one sitting
_PRIOR_PAIRS = 4.0  # the prior counts as this many of the study's own pairs
_PRIOR_PEOPLE, _IMPOSTOR_SCALE = 3.0, 0.11
_FAULTS = 0.1  # the share of supposedly genuine pairs that is doubted beforehand
# Some of one person's pairs are only half as alike, as after a change of task that no label shows.
_ODD_SHARE, _ODD_LEVEL = 0.08, 0.5
_ROUNDS = 5
# Of a logistic distribution, in scales
_MEAN_DEVIATION, _STANDARD_DEVIATION = 2 * math.log(2), math.pi / math.sqrt(3)


@dataclass(frozen=True)
class OnePerson:
    """How alike one person's gaze is: its usual z, as a share of `allowed_z`, and the spread."""

    alike: float  # in one task, set-up and eye
    unlike: float
    scale: float


BETWEEN_FILES = OnePerson(alike=0.9, unlike=0.6, scale=0.13)
WITHIN_FILES = OnePerson(alike=0.7, unlike=0.55, scale=0.12)


@dataclass(frozen=True)
class StudyScale:
    genuine: OnePerson
    impostor_z: float
    impostor_scale: float

    def __call__(self, pairs: Pairs) -> Floats:
        usual_z = _design(pairs) @ (self.genuine.alike, self.genuine.unlike)
        # Far out, the wider distribution would win whichever side it lay on.
        z = np.maximum(fisher_z(pairs.cosine), self.impostor_z - self.impostor_scale)
        usual, odd = (
            _density(np.minimum(z, level), level, self.genuine.scale)
            for level in (usual_z, _ODD_LEVEL * usual_z)
        )
        llr = np.log((1 - _ODD_SHARE) * usual + _ODD_SHARE * odd)
        llr -= np.log(_density(z, self.impostor_z, self.impostor_scale))
        # Gaze too weak to set one person apart from two cannot speak against anyone.
        apart = (usual_z - self.impostor_z).clip(0) / (_STANDARD_DEVIATION * self.genuine.scale)
        return np.asarray(np.maximum(llr, -(apart**2) / 2))

    def fitted(self, genuine: Pairs) -> "StudyScale":
        """With one person's z learnt from these pairs, and the present one as the prior.

        Pairs that look like two people count less each round, so faults do not hide each other.
        """
        design, z, prior, fitted = _design(genuine), fisher_z(genuine.cosine), self.genuine, self
        for _ in range(_ROUNDS):
            trust = 1 / (1 + _FAULTS / (1 - _FAULTS) * np.exp(-fitted(genuine)))
            alike, unlike = levels = np.linalg.solve(
                design.T * trust @ design + _PRIOR_PAIRS / 2 * np.eye(2),
                design.T * trust @ z + _PRIOR_PAIRS / 2 * np.array([prior.alike, prior.unlike]),
            )
            deviation = trust @ abs(z - design @ levels) / _MEAN_DEVIATION
            spread = (deviation + _PRIOR_PAIRS * prior.scale) / (trust.sum() + _PRIOR_PAIRS)
            fitted = replace(self, genuine=OnePerson(alike, unlike, spread))
        return fitted


def calibrate(genuine: Pairs, impostor: Pairs, people: int) -> StudyScale:
    """Fit a scale to a study's pairs of files under one label, and its pairs under two."""
    # A large study shows its own far tail, out to about each person's second nearest stranger.
    beyond = min(0.05, 2 / people)
    median, upper = np.quantile(fisher_z(impostor.cosine), [0.5, 1 - beyond])
    scale = np.average(
        [(upper - median) / math.log(1 / beyond - 1), _IMPOSTOR_SCALE],
        weights=[people, _PRIOR_PEOPLE],
    )
    return StudyScale(BETWEEN_FILES, float(median), float(scale)).fitted(genuine)


def fisher_z(cosine: Floats) -> Floats:
    return np.asarray(np.arctanh(cosine.clip(-0.999, 0.999)))


def allowed_z(pairs: Pairs) -> Floats:
    """The z that so much gaze could reach if it were one person's.

    The reliability is squared, since it takes neighbouring saccades as unrelated, and they are not.
    """
    return fisher_z(_CEILING * pairs.reliability**2)


def _design(pairs: Pairs) -> Floats:
    allowed = allowed_z(pairs)
    return np.stack([allowed * (1 - pairs.unlike), allowed * pairs.unlike], axis=-1)


def _density(z: Floats, centre: Floats | float, scale: float) -> Floats:
    tail = np.exp(-abs(z - centre) / scale)
    return np.asarray(tail / (1 + tail) ** 2 / scale)
