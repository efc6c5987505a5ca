"""Signs that somebody else sat in a recording that is taken for an enrolled person's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gazeward_agent.matchers.extraction import EYES
from gazeward_agent.recordings import sitters
from gazeward_agent.recordings.eyes import move_together, one_eye, seen_s, tracked_eyes
from gazeward_agent.recordings.stretches import Stretch, cut, longest_run
from gazeward_agent.scoring.identification import margins
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_protocol.samples import SampleBlock

_OWNER = 2.0  # gaze that scores this against the enrolment is odd for its task, not its sitter
_OTHER_DAY = 2.0  # against an enrolment, an owner has more poor moments than in one sitting


@dataclass(frozen=True)
class Sign:
    """Compare `llr` with `sitters.threshold`. The times count from the recording's start."""

    llr: float
    start_s: float
    end_s: float

    @classmethod
    def at(cls, stretch: Stretch, llr: float) -> "Sign":
        return cls(llr, stretch.start_s, stretch.end_s)

    def __str__(self) -> str:
        return f"from about {self.start_s:.0f} to {self.end_s:.0f} s"


def clearest_sign(scorer: Scorer, recording: SampleBlock, profile: Profile) -> Sign | None:
    """The lowest of the signs that would count in a short recording."""
    return min(_signs(scorer, recording, profile), key=lambda each: each.llr, default=None)


def windows(recording: SampleBlock) -> list[Stretch]:
    """Overlapping, so that one of them lies mostly within any short visit."""
    return [replace(first, stop=second.stop) for first, second in pairwise(cut("", recording))]


def llr_of(scorer: Scorer, recording: SampleBlock, profile: Profile) -> float:
    return float(margins(scorer, scorer.extract(recording), [profile])[0][0])


def _signs(scorer: Scorer, recording: SampleBlock, profile: Profile) -> Iterator[Sign]:
    least = sitters.threshold(0.0)
    for window in windows(recording):
        (llr,), (margin,) = margins(scorer, scorer.extract(window.samples), [profile])
        # No margin: the signal is too poor to say whose it is.
        if not math.isnan(margin) and llr + _OTHER_DAY <= least:
            yield Sign.at(window, float(llr) + _OTHER_DAY)
    for split in sitters.splits(scorer, {"": recording}):
        for side in (split.fewer, split.more):
            enrolled = float(np.nan_to_num(llr_of(scorer, sitters.pooled(side), profile)))
            # Unlike the gaze around it, and unlike the enrolment: the two add up.
            if enrolled < _OWNER and (llr := split.llr + min(enrolled, 0.0)) <= least:
                yield Sign.at(longest_run(side), llr)
    # One eye, and later only the other: nothing can show that they are one person's.
    if len(tracked_eyes([recording])) == 2 and move_together(recording) is None:
        rarer = min(EYES, key=lambda eye: seen_s(one_eye(recording, eye)))
        yield Sign.at(longest_run(cut("", recording, rarer)), -math.inf)
