"""A change of person within a file.

A run of the file is another person's if it is unlike the rest, and only one of the two is like the
label's other files. People swap while no eye is seen, so a run that begins at a gap takes less.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.recordings.sitters import RunScore, oddest_run
from gazeward_agent.signal.tables import Floats
from gazeward_trainer.audit.calibration import WITHIN_FILES
from gazeward_trainer.audit.cohort import RunningSums, Views, compare_in_step, joined
from gazeward_trainer.audit.pieces import Pieces
from gazeward_trainer.audit.study import CONFIRMED, Study

CHANGE_THRESHOLD = -0.75
# On each side of a change. A recording's first and last seconds are often odd, as people settle.
_MIN_SACCADES, _MIN_GAZE_S = 12, 6.0
_MIN_VISIT_SACCADES = 60  # there are many more ways to cut twice, so it takes more
_SWAP_GAPS_S = (2.0, 5.0)  # nobody can swap in a gap below the first, and anybody from the second
_NO_GAP, _VISIT = 1.0, 1.0  # added to the LLR: for each edge that is at no gap, and for a return
_PRIOR_WEIGHT, _REFERENCE_WEIGHT = 0.5, 3.0  # of those, and of the other files, in timing a change


@dataclass(frozen=True, eq=False)
class Handover:
    llr: float  # for one person throughout
    at_s: float  # the newcomer's first saccade
    until_s: float | None  # the first person's return, if there is one
    parts: Views  # the first person's gaze, and the newcomer's
    own: Views  # the one that is the label's person, or the whole file if neither is


def changes(study: Study) -> dict[int, Handover]:
    """The change of person in each file that has one, under the file's number."""
    cuts = {file: cut for file in range(len(study)) if (cut := _likeliest(study, file))}
    found: dict[int, Handover] = {}
    for site, between in enumerate(study.by_site):
        if not (files := [file for file in cuts if study.views.site[file] == site]):
            continue
        # Most files are one person's, so their own cuts show how unlike two parts are by chance.
        pairs = compare_in_step(
            *(joined([cuts[f].parts[[side]] for f in files]) for side in (0, 1))
        )
        llrs = replace(between, genuine=WITHIN_FILES).fitted(pairs)(pairs)
        # The clearest first, so that a file of two people casts no doubt on its label's others
        for llr, file in sorted(zip(llrs.tolist(), files, strict=True)):
            cut = _in_hindsight(study, file, replace(cuts[file], llr=cuts[file].llr + llr), found)
            if cut.llr <= CHANGE_THRESHOLD:
                found[file] = cut
    return found


def own_parts(study: Study, files: Iterable[int], changed: Mapping[int, Handover]) -> Views:
    """Each file without a second person who was found in it."""
    return joined([changed[f].own if f in changed else study.views[[f]] for f in files])


def _likeliest(study: Study, file: int) -> Handover | None:
    """Where the person would have changed, with the LLR that the gaps alone give."""
    pieces, sums, others = study.pieces[file], study.cohort.sums(file), study.others_of(file)
    reference = study.views.directions[others].sum(axis=0) / max(len(others), 1)
    count, doubt = len(pieces.starts_s), _doubt_in(pieces)
    run = oddest_run(
        lambda runs: _PRIOR_WEIGHT * doubt(runs) - _shift(sums, reference, runs),
        count,
        3,
        count - 3,
    )
    if run is None:
        return None
    start, stop = (run.start, run.stop) if run.start else (run.stop, count)
    newcomer, times_s = np.array([(start, stop)]), pieces.starts_s.tolist()
    parts = joined([sums.outside(newcomer), sums.inside(newcomer)])
    surer = parts[[int(parts.reliability.argmax())]]
    until_s = times_s[stop] if stop < count else None
    return Handover(doubt(newcomer).item(), times_s[start], until_s, parts, surer)


def _in_hindsight(
    study: Study, file: int, cut: Handover, found: Mapping[int, Handover]
) -> Handover:
    """Do both parts match the label's other files, or only one?"""
    if not (others := study.others_of(file).tolist()):
        return cut
    matches = study.llr(cut.parts, own_parts(study, others, found)).mean(axis=1)
    own = cut.parts[[int(matches.argmax())]] if matches.max() > CONFIRMED else study.views[[file]]
    both, one = np.logaddexp([matches.sum(), matches.max()], 0)
    return replace(cut, llr=float(cut.llr + both - one), own=own)


def _shift(sums: RunningSums, reference: Floats, runs: NDArray[np.intp]) -> Floats:
    """How far each run's mean lies from the rest's, for its length. It peaks at a change.

    A shift towards the label's other files, or away from them, counts more than one of task.
    """
    run = sums.sums[runs[:, 1]] - sums.sums[runs[:, 0]]
    rest = sums.sums[-1] - run
    shift = run[:, 2:] / run[:, :1] - rest[:, 2:] / rest[:, :1]
    size = np.einsum("ij,ij->i", shift, shift) + _REFERENCE_WEIGHT * (shift @ reference) ** 2
    return np.asarray(size / sums.scatter / (1 / run[:, 0] + 1 / rest[:, 0]))


def _doubt_in(pieces: Pieces) -> RunScore:
    """What speaks against a change at a run's edges, whoever sat; NaN if a part is too short."""
    # A clock that restarts is a long gap that takes no time.
    gaze_s = np.append(0, (np.diff(pieces.starts_s) - pieces.gaps_s[1:]).clip(0).cumsum())
    amounts = np.column_stack(
        [np.append(0, pieces.saccades.cumsum()), np.append(gaze_s, gaze_s[-1])]
    )
    # The more gaps there are, as between trials, the less each one says.
    chances = np.interp(pieces.gaps_s[1:], _SWAP_GAPS_S, (0, 1))
    edges = np.pad(-np.log(np.maximum(chances / max(chances.sum(), 1), np.exp(-_NO_GAP))), 1)

    def doubt(runs: NDArray[np.intp]) -> Floats:
        inside = amounts[runs[:, 1]] - amounts[runs[:, 0]]
        saccades, seconds = np.minimum(inside, amounts[-1] - amounts[0] - inside).T
        is_visit = (runs[:, 0] > 0) & (runs[:, 1] < len(gaze_s))
        is_enough = saccades >= np.where(is_visit, _MIN_VISIT_SACCADES, _MIN_SACCADES)
        doubts = edges[runs].sum(axis=1) + _VISIT * is_visit
        return np.where(is_enough & (seconds >= _MIN_GAZE_S), doubts, np.nan)

    return doubt
