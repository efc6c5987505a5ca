"""What an audit hands back."""

from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

Kind = Literal["mismatch", "duplicate", "changed_hands", "inconclusive"]


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """A reason to look, and no proof. It is also one line of `audit --json`."""

    finding: Kind
    people: list[str]  # the files' label, and then whoever else they seem to be from
    files: list[str]
    summary: str
    llr: float | None = None  # the log-likelihood ratio for one person against two
    threshold: float | None = None  # what that had to pass
    either: bool = False  # a mismatch in which nothing tells which of the files is wrong
    identical: bool = False  # the files hold the very same samples
    at_s: float | None = None  # when the person changed, from the start of the file
    until_s: float | None = None  # when the first person came back
    sites: list[str] = []  # of each file, in a study at several sites


class NewFileAnswer(msgspec.Struct, frozen=True):
    """Whether a new recording is its label's person. It is also one line of `--new --json`."""

    file: str
    person: str
    answer: Literal["same", "different", "undecided"]
    summary: str
    llr: float | None = None
    identical: bool = False  # it is a copy of an earlier recording


class SimilarityLine(msgspec.Struct, frozen=True):
    """One file's similarity to other gaze, stretch by stretch."""

    file: str
    duration_s: float
    times_s: list[float]
    cosines: dict[str, list[float]]  # under what they are with


@dataclass(frozen=True, eq=False)
class Similarities:
    people: list[str]  # of each file
    files: list[str]
    cosines: NDArray[np.float32]


@dataclass(frozen=True)
class Sensitivity:
    """How the thresholds do on this study's own pairs of files, taking its labels as right."""

    stand_ins_share: float  # of pairs under two labels, those that would be a mismatch under one
    duplicates_share: float | None  # the reverse; None if nobody has two files
    strangers_cosine: tuple[float, float]  # the range of nine in ten pairs under two labels


@dataclass(frozen=True, eq=False)
class Audit:
    files: int
    people: int
    seen_once: int  # people with one usable recording, whose stand-in nothing could show
    findings: list[Finding]
    timelines: list[list[SimilarityLine]]  # for each finding
    similarities: Similarities | None = None  # None, as is the next, with too few people
    sensitivity: Sensitivity | None = None
    set_aside: tuple[Finding, ...] = ()  # somebody has checked these, and they count no more

    @property
    def has_compared(self) -> bool:
        return self.similarities is not None

    @property
    def is_clean(self) -> bool:
        """Whether it accuses nobody, which also holds if it has compared nobody."""
        return all(each.finding == "inconclusive" for each in self.findings)
