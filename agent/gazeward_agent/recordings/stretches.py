"""Parts of a recording, and how to tell a person where they lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gazeward_agent.recordings.eyes import one_eye, seen
from gazeward_protocol.samples import Eye, SampleBlock

_PIECE_S = 5.0


@dataclass(frozen=True, eq=False)
class Stretch:
    label: str
    recording: SampleBlock
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def __str__(self) -> str:
        return f"{self.label} from {self.start_s:.0f} to {self.end_s:.0f} s"

    @property
    def samples(self) -> SampleBlock:
        return self.recording[self.start : self.stop]

    @property
    def start_s(self) -> float:
        return duration_s(self.recording[: self.start + 1])

    @property
    def end_s(self) -> float:
        return duration_s(self.recording[: self.stop])


def duration_s(recording: SampleBlock) -> float:
    """From the first sample to the last, pauses included. A clock that is set back adds nothing."""
    return float(np.maximum(np.diff(recording.time_ms), 0).sum()) / 1000


def cut(label: str, recording: SampleBlock, eye: Eye | None = None) -> list[Stretch]:
    """Consecutive pieces, each with a few seconds in which that eye, or any, was seen."""
    found = np.flatnonzero(seen(one_eye(recording, eye) if eye else recording))
    if not len(found):
        return []
    count = max(1, round(len(found) / recording.stream.rate_hz / _PIECE_S))
    starts = [int(part[0]) for part in np.array_split(found, count)]
    stops = [*starts[1:], int(found[-1]) + 1]
    return [Stretch(label, recording, *span) for span in zip(starts, stops, strict=True)]


def longest_run(stretches: Sequence[Stretch]) -> Stretch:
    """The most of them that follow one another, as one."""
    runs = [stretches[0]]
    for each in stretches[1:]:
        if each.recording is runs[-1].recording and each.start == runs[-1].stop:
            runs[-1] = replace(runs[-1], stop=each.stop)
        else:
            runs.append(each)
    return max(runs, key=len)
