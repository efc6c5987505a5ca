"""A change of person within a file.

Each file is parted where its two parts are least alike. Since most files are one person's, the
study's own partings show how unlike that leaves them by chance.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from gazeward_trainer.audit.calibration import WITHIN_FILES, allowed_z, calibrate, fisher_z
from gazeward_trainer.audit.cohort import Views, compare_in_step, joined
from gazeward_trainer.audit.study import CONFIRMED, Study

CHANGE_THRESHOLD = -1.5
_MIN_SACCADES = 12  # on each side of a change
_MIN_VISIT_SACCADES = 60  # there are many more ways to cut twice, so it takes more
_VISIT_EDGES = 24


@dataclass(frozen=True, eq=False)
class Change:
    llr: float  # for one person throughout
    at_s: float  # the newcomer's first saccade
    until_s: float | None  # the first person's return, if there is one
    parts: Views  # the first person's gaze, and the newcomer's
    own: Views  # the one that is the label's person, or the whole file if neither is


class _Parting(NamedTuple):
    start: int  # the newcomer's pieces
    stop: int
    parts: Views


def changes(study: Study) -> dict[int, Change]:
    """By file."""
    partings = {file: each for file in range(len(study)) if (each := _parting(study, file))}
    if not partings:
        return {}
    first, second = (joined([p.parts[[side]] for p in partings.values()]) for side in (0, 1))
    pairs = compare_in_step(first, second)
    llrs = calibrate(pairs, study.impostor, len(study.labels), WITHIN_FILES)(pairs)
    found: dict[int, Change] = {}
    # The clearest first, so that a file of two people casts no doubt on its label's others
    for llr, file in sorted(zip(llrs.tolist(), partings, strict=True)):
        start, stop, parts = partings[file]
        own = parts[[int(parts.reliability.argmax())]]
        if len(others := study.others_of(file)):
            matches = study.llr(parts, own_parts(study, others.tolist(), found)).mean(axis=1)
            own = (
                parts[[int(matches.argmax())]] if matches.max() > CONFIRMED else study.views[[file]]
            )
            # With hindsight: do both parts match the label's other files, or only one?
            both, one = np.logaddexp([matches.sum(), matches.max()], 0)
            llr += both - one
        if llr <= CHANGE_THRESHOLD:
            starts_s = study.pieces[file].spans_s[:, 0].tolist()
            until_s = starts_s[stop] if stop < len(starts_s) else None
            found[file] = Change(float(llr), starts_s[start], until_s, parts, own)
    return found


def own_parts(study: Study, files: Iterable[int], changed: Mapping[int, Change]) -> Views:
    """Each file without a second person who was found in it."""
    return joined([changed[f].own if f in changed else study.views[[f]] for f in files])


def _parting(study: Study, file: int) -> _Parting | None:
    """A newcomer stays to the end, or for a visit, which is timed coarsely and then finely."""
    before = np.append(0, np.cumsum(study.pieces[file].saccades))
    edges = np.flatnonzero(np.minimum(before, before[-1] - before) >= _MIN_SACCADES).tolist()
    if not edges:
        return None
    end, stride = len(before) - 1, len(edges) // _VISIT_EDGES + 1

    def visits(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        most = before[-1] - _MIN_VISIT_SACCADES
        return [(a, b) for a, b in spans if _MIN_VISIT_SACCADES <= before[b] - before[a] <= most]

    spans = [(start, end) for start in edges] + visits(combinations(edges[::stride], 2))
    best = _least_alike(study, file, spans)
    if best.stop == end:
        return best
    starts, stops = (
        [e for e in edges if abs(e - edge) < stride] for edge in (best.start, best.stop)
    )
    return _least_alike(study, file, visits(product(starts, stops)))


def _least_alike(study: Study, file: int, spans: Sequence[tuple[int, int]]) -> _Parting:
    places, bounds = np.arange(len(study.pieces[file].saccades)), np.array(spans)
    inside = (bounds[:, :1] <= places) & (places < bounds[:, 1:])
    rest, newcomer = study.cohort.views(file, ~inside), study.cohort.views(file, inside)
    pairs = compare_in_step(rest, newcomer)
    allowed = allowed_z(pairs)
    # The LLR between two normal distributions, one about 0 and one about `allowed`
    best = int(((fisher_z(pairs.cosine) - allowed / 2) * allowed).argmin())
    return _Parting(*spans[best], joined([rest[[best]], newcomer[[best]]]))
