"""Finding a second person in gaze that should be one person's.

The gaze is cut into short pieces, and each run of them is scored against the gaze around it.
`oddest_run` is the search, which an audit uses too, with a score of its own.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers.extraction import EYES, Encoded
from gazeward_agent.recordings.eyes import take_turns
from gazeward_agent.recordings.stretches import Excerpt, cut, longest_run, seen_s, windows
from gazeward_agent.recordings.tasks import overlap, saccade_types
from gazeward_agent.scoring.identification import is_sound, llr_of
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.samples import Eye

# The LLR for one person throughout, for each run of pieces; a run is a row of (start, stop).
RunScore: TypeAlias = Callable[[NDArray[np.intp]], Floats]

_STRANGER = -2.0  # odds of 7 to 1 against one person, as an LLR
_USUAL_S = 120.0  # more gaze than this needs stronger odds
_BRIEF_S = 4.0  # a shorter trial gets no verdict, however good it is, but many of them add up
_OTHER_DAY = 2.0  # against an enrolment, an owner has more poor moments than in one sitting
# A change of task is no change of person. As the overlap of a run's types of saccade with the
# rest's falls from the second of these to the first, up to this much is forgiven.
_OTHER_TASK_OVERLAPS, _OTHER_TASK = (0.75, 0.9), 3.0
_SHORTEST_RUN, _LONGEST_RUN = 2, 24  # in pieces; longer ones would cost time, and add little


class OddPart(NamedTuple):
    """Gaze that is unlike the rest. It is a second person's if `llr` is at most `threshold`."""

    llr: float
    where: Excerpt

    def __str__(self) -> str:
        return f"from about {self.where.start_ms / 1000:.0f} to {self.where.end_ms / 1000:.0f} s"


class ScoredRun(NamedTuple):
    llr: float
    start: int
    stop: int


def oddest_run(score: RunScore, count: int, shortest: int, longest: int) -> ScoredRun | None:
    """The run of a file's pieces that is most likely a second person's, if any LLR is below 0.

    It tries every start and end of the file, and overlapping runs of a few lengths in between.
    Then it moves each edge of the best one. `score` gets sorted runs, and may give NaN.
    """

    def best_of(runs: Iterable[tuple[int, int]]) -> ScoredRun:
        tried = sorted({(a, b) for a, b in runs if shortest <= b - a <= longest})
        llrs = np.nan_to_num(score(np.array(tried)), nan=np.inf)
        return ScoredRun(float(llrs.min()), *tried[llrs.argmin()])

    if longest < shortest:
        return None
    runs = [run for edge in range(count) for run in ((0, edge), (edge, count))]
    length = shortest
    while length <= longest:
        runs += [(a, a + length) for a in range(0, count - length, max(length // 4, 1))]
        length = math.ceil(1.4 * length)
    if (best := best_of(runs)).llr >= 0:
        return None
    best = best_of((start, best.stop) for start in range(count))
    return best_of((best.start, stop) for stop in range(count + 1))


def threshold(gaze_s: float) -> float:
    """The LLR at or below which gaze is another person's. More gaze has more odd moments."""
    return _STRANGER - math.log(max(gaze_s / _USUAL_S, 1.0))


def second_person(
    scorer: Scorer, labelled: Mapping[str, Encoded], *, wary: bool = False
) -> OddPart | None:
    """The clearest sign of two people in these recordings, if it is clear enough.

    If `wary`, a change of task is not forgiven. That suits callers whom a false alarm costs little.
    """
    signs = _odd_runs(scorer, labelled, None, 0.0 if wary else _OTHER_TASK)
    sign = min(signs, key=lambda each: each.llr, default=None)
    return sign if sign and sign.llr <= threshold(sum(map(seen_s, labelled.values()))) else None


def clearest_sign(scorer: Scorer, gaze: Encoded, profile: Profile) -> OddPart | None:
    """The part of this person's recording that is most likely somebody else's."""
    return min(_signs(scorer, gaze, profile), key=lambda each: each.llr, default=None)


def is_confirmed(scorer: Scorer, sign: OddPart, profile: Profile) -> bool:
    """Whether that gaze is unlike the enrolment too. If not, it may only be of another task."""
    return llr_of(scorer, sign.where.gaze, profile) <= _STRANGER


def _signs(scorer: Scorer, gaze: Encoded, profile: Profile) -> Iterator[OddPart]:
    for window in windows(gaze):
        # A signal that is too poor resembles nobody.
        sound = {eye: own for eye, own in window.gaze.eyes.items() if is_sound(gaze.rate_hz, own)}
        if not math.isnan(llr := llr_of(scorer, replace(window.gaze, eyes=sound), profile)):
            yield OddPart(llr + _OTHER_DAY, window)
    yield from _odd_runs(scorer, {"": gaze}, profile, _OTHER_TASK)
    # One eye, and later only the other: nothing can show that they are one person's.
    if take_turns(gaze):
        yield OddPart(-math.inf, longest_run(cut("", min(map(gaze.of_eye, EYES), key=seen_s))))


def _odd_runs(
    scorer: Scorer, labelled: Mapping[str, Encoded], profile: Profile | None, forgiven: float
) -> Iterator[OddPart]:
    """For each eye, the run that is least like the gaze around it, and like any enrolment."""
    for eye in EYES:
        pieces = [
            piece
            for label, gaze in labelled.items()
            for piece in cut(label, gaze.of_eye(eye))
            # Those whose signal is too poor for a verdict resemble nobody.
            if seen_s(piece.gaze) < _BRIEF_S or is_sound(gaze.rate_hz, piece.gaze.eyes[eye])
        ]
        own = profile if profile and eye in profile.eyes else None
        score = _run_score(scorer, eye, pieces, own, forgiven)
        longest = min(len(pieces) // 2, _LONGEST_RUN)
        if found := oddest_run(score, len(pieces), _SHORTEST_RUN, longest):
            yield OddPart(found.llr, longest_run(pieces[found.start : found.stop]))


def _run_score(
    scorer: Scorer, eye: Eye, pieces: Sequence[Excerpt], profile: Profile | None, forgiven: float
) -> RunScore:
    """Each run against the pieces around it. With the pieces in a ring, any run can be put last."""
    table, count = scorer.matcher.table(), len(pieces)
    before = min(count // 2, _LONGEST_RUN)
    after = min(count - before, _LONGEST_RUN)
    types = cache(lambda: np.array([saccade_types([each.gaze]) for each in pieces], np.float64))

    def score(runs: NDArray[np.intp]) -> Floats:
        llrs = np.empty(len(runs))
        for stop in np.unique(runs[:, 1]).tolist():
            places = *range(stop, stop + after), *range(stop - before, stop)
            ring = [pieces[place % count].gaze.eyes[eye][table] for place in places]
            rows, own = np.vstack(ring), runs[:, 1] == stop
            rows[:, 0] = np.arange(-len(ring), 0).repeat(list(map(len, ring)))  # time, in pieces
            moments = (runs[own, 0] - float(stop)).tolist()
            llrs[own] = scorer.continuity({eye: {table: rows}}, moments, profile)
        for place in np.flatnonzero(llrs < 0):
            inside = types()[slice(*runs[place])].sum(axis=0)
            shared = overlap(inside, types().sum(axis=0) - inside)
            llrs[place] += forgiven * np.interp(shared, _OTHER_TASK_OVERLAPS, (1, 0))
        return llrs

    return score
