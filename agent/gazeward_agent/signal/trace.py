"""A trace, which every extractor reads: one eye's samples, on a clock that never turns back."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.signal.tables import Floats
from gazeward_protocol.compiled import kernel
from gazeward_protocol.samples import Eye, SampleBlock, StreamInfo

# A clock that ran backwards says nothing of how long the pause was, so it counts as a long one.
UNKNOWN_GAP_MS = 60_000.0
# No eye turns this far, so a larger value is a tracking fault.
MAX_GAZE_DEG = 90.0

Samples: TypeAlias = tuple[Floats, Floats, Floats, NDArray[np.bool_]]  # a trace, for a kernel


@dataclass(slots=True, eq=False)  # not frozen, since that is several times slower to make
class Trace:
    """Contiguous arrays of equal length.

    `time_ms` counts from the stream's first sample. Where the eye is lost, x and y are both NaN.
    `breaks` marks every sample that does not continue the one before, the stream's first included.
    """

    rate_hz: float
    time_ms: Floats
    x_deg: Floats
    y_deg: Floats
    breaks: NDArray[np.bool_]

    @property
    def samples(self) -> Samples:
        return self.time_ms, self.x_deg, self.y_deg, self.breaks

    def __len__(self) -> int:
        return len(self.time_ms)

    def __getitem__(self, span: slice) -> "Trace":
        return Trace(
            self.rate_hz, self.time_ms[span], self.x_deg[span], self.y_deg[span], self.breaks[span]
        )


class Tracer:
    """Turns one stream's blocks into traces of one eye."""

    def __init__(self, stream: StreamInfo, eye: Eye) -> None:
        self._rate_hz = float(stream.rate_hz)
        self._column = stream.eyes.index(eye)
        self._clock_ms = np.full(2, np.nan)  # the last tracker time, and its offset to ours

    def push(self, block: SampleBlock) -> Trace:
        time_ms, breaks = np.array(block.time_ms, np.float64), np.array(block.breaks, np.bool_)
        gaze_deg = np.asarray(block.gaze_deg[:, self._column], np.float32)
        x_deg, y_deg = gaze_deg.T.astype(np.float64, order="C")
        trace = Trace(self._rate_hz, time_ms, x_deg, y_deg, breaks)
        _follow(trace.samples, 1000.0 / self._rate_hz, self._clock_ms)
        return trace


def best_eye(recording: SampleBlock) -> Eye:
    """The eye with more valid samples; the left one on a tie."""
    valid = np.isfinite(recording.gaze_deg).all(axis=2).sum(axis=0)
    return "L" if recording.stream.eyes[int(valid.argmax())] == "L" else "R"


def trace_of(recording: SampleBlock, eye: Eye | None = None) -> Trace:
    """A whole recording as one trace, by default of its better eye."""
    return Tracer(recording.stream, eye or best_eye(recording)).push(recording)


@kernel
def _follow(samples: Samples, period_ms: float, clock_ms: Floats) -> None:
    """Put the samples on our clock, mark their breaks, and blank those that no eye can give."""
    time_ms, x_deg, y_deg, breaks = samples
    last_ms, offset_ms = clock_ms[0], clock_ms[1]
    for i in range(len(time_ms)):
        step_ms = time_ms[i] - last_ms
        if np.isnan(last_ms):
            offset_ms = -time_ms[i]
        elif step_ms < 0:
            offset_ms += UNKNOWN_GAP_MS - step_ms
        breaks[i] |= not 0.4 * period_ms < step_ms < 1.6 * period_ms
        last_ms = time_ms[i]
        time_ms[i] += offset_ms
        if not (abs(x_deg[i]) < MAX_GAZE_DEG and abs(y_deg[i]) < MAX_GAZE_DEG):
            x_deg[i] = y_deg[i] = np.nan
    clock_ms[0], clock_ms[1] = last_ms, offset_ms
