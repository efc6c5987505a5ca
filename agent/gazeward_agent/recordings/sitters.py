"""Finding a second person in gaze that should be one person's.

The gaze is cut into short pieces, and each run of them is scored against the gaze around it.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from gazeward_agent.matchers.extraction import EYES, Encoded
from gazeward_agent.recordings.eyes import take_turns
from gazeward_agent.recordings.stretches import Stretch, cut, longest_run, seen_s, windows
from gazeward_agent.recordings.tasks import overlap, saccade_types
from gazeward_agent.scoring.identification import is_sound, llr_of
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.tables import Floats, Tables
from gazeward_protocol.samples import Eye

# For each moment, the LLR for no change of person there; NaN if there is none
Sameness: TypeAlias = Callable[[Mapping[Eye, Tables], Sequence[float]], list[float]]

_STRANGER = -2.0  # an LLR of 7 to 1 against one person...
_USUAL_S = 120.0  # ...in up to this much gaze
_BRIEF_S = 4.0  # a shorter trial gets no verdict, however good it is, but many of them add up
_OTHER_DAY = 2.0  # against an enrolment, an owner has more poor moments than in one sitting
# A change of task is no change of person. As the overlap of a run's types of saccade with the
# rest's falls from the second of these to the first, up to this much is forgiven.
_OTHER_TASK_OVERLAPS, _OTHER_TASK = (0.75, 0.9), 3.0
_RUNS = (24, 16, 12, 8, 6, 4, 3, 2)  # in pieces; more would cost time, and add little


class Sign(NamedTuple):
    """Of a second person, if `llr` is at or below `threshold`."""

    llr: float
    where: Stretch

    def __str__(self) -> str:
        return f"from about {self.where.start_ms / 1000:.0f} to {self.where.end_ms / 1000:.0f} s"


def threshold(gaze_s: float) -> float:
    """The LLR at or below which gaze is another person's. More gaze has more odd moments."""
    return _STRANGER - math.log(max(gaze_s / _USUAL_S, 1.0))


def second_person(
    scorer: Scorer, labelled: Mapping[str, Encoded], *, wary: bool = False
) -> Sign | None:
    """The clearest sign of two people in these recordings, if it is clear enough.

    Where a false alarm costs little, be `wary` of a change of task too.
    """
    signs = _odd_runs(scorer, labelled, None, 0.0 if wary else _OTHER_TASK)
    sign = min(signs, key=lambda each: each.llr, default=None)
    return sign if sign and sign.llr <= threshold(sum(map(seen_s, labelled.values()))) else None


def clearest_sign(scorer: Scorer, gaze: Encoded, profile: Profile) -> Sign | None:
    """That somebody else sat in gaze that is taken for this person's."""
    return min(_signs(scorer, gaze, profile), key=lambda each: each.llr, default=None)


def is_confirmed(scorer: Scorer, sign: Sign, profile: Profile) -> bool:
    """Whether that gaze is unlike the enrolment too. If not, it may only be of another task."""
    return llr_of(scorer, sign.where.gaze, profile) <= _STRANGER


def _signs(scorer: Scorer, gaze: Encoded, profile: Profile) -> Iterator[Sign]:
    for window in windows(gaze):
        # A signal that is too poor resembles nobody.
        sound = {eye: own for eye, own in window.gaze.eyes.items() if is_sound(gaze.rate_hz, own)}
        if not math.isnan(llr := llr_of(scorer, replace(window.gaze, eyes=sound), profile)):
            yield Sign(llr + _OTHER_DAY, window)
    yield from _odd_runs(scorer, {"": gaze}, profile, _OTHER_TASK)
    # One eye, and later only the other: nothing can show that they are one person's.
    if take_turns(gaze):
        yield Sign(-math.inf, longest_run(cut("", min(map(gaze.of_eye, EYES), key=seen_s))))


def _odd_runs(
    scorer: Scorer, labelled: Mapping[str, Encoded], profile: Profile | None, forgiven: float
) -> Iterator[Sign]:
    """For each eye, the run that is least like the gaze around it, and like any enrolment."""
    for eye in EYES:
        pieces = [
            piece
            for label, gaze in labelled.items()
            for piece in cut(label, gaze.of_eye(eye))
            # Those whose signal is too poor for a verdict resemble nobody.
            if seen_s(piece.gaze) < _BRIEF_S or is_sound(gaze.rate_hz, piece.gaze.eyes[eye])
        ]
        sameness = partial(
            scorer.continuity, profile=profile if profile and eye in profile.eyes else None
        )
        types = np.array([saccade_types([each.gaze]) for each in pieces], np.float64)
        runs = (
            (llr + forgiven * _task_change(types, start, stop), start, stop)
            for llr, start, stop in _runs(sameness, scorer.matcher.table(), eye, pieces)
            if llr < 0
        )
        if found := min(runs, default=None):
            llr, start, stop = found
            yield Sign(llr, longest_run(pieces[start:stop]))


def _task_change(types: Floats, start: int, stop: int) -> float:
    """From 0 to 1, between these pieces and the rest. `types` has a row for each piece."""
    own = types[start:stop].sum(axis=0)
    return float(np.interp(overlap(own, types.sum(axis=0) - own), _OTHER_TASK_OVERLAPS, (1, 0)))


def _runs(
    sameness: Sameness, table: str, eye: Eye, pieces: Sequence[Stretch]
) -> Iterator[tuple[float, int, int]]:
    """Each one's LLR, start and stop. With the pieces in a ring, any run can be put last."""
    own, count = [each.gaze.eyes[eye][table] for each in pieces], len(pieces)
    before = min(count // 2, _RUNS[0])
    after = min(count - before, _RUNS[0])
    for stop in range(1, count + 1):
        if not (lengths := [each for each in _RUNS if each <= min(stop, before)]):
            continue
        places = *range(stop, stop + after), *range(stop - before, stop)
        ring = [own[place % count] for place in places]
        rows = np.vstack(ring)
        rows[:, 0] = np.arange(-len(ring), 0).repeat(list(map(len, ring)))  # time, in pieces
        llrs = sameness({eye: {table: rows}}, [-float(each) for each in lengths])
        for llr, length in zip(llrs, lengths, strict=True):
            if not math.isnan(llr):
                yield llr, stop - length, stop
