"""Compares the tracker's clock with ours, since the core sees only the tracker's."""

import math

MAX_LAG_S = 1.5
CATCH_UP_S = 0.5


class Pace:
    """Notices time that passed for the sitter but not in the samples.

    That is a stopped bridge, a backlog in the tracker's own buffer, or a clock that halts between
    trials. What follows may be old gaze under new stamps, so it is not trusted at once.
    """

    def __init__(self) -> None:
        self._stream_id: str | None = None
        self._tracker_s = 0.0
        self._offset_s = 0.0  # of our clock over the tracker's, at the latest block
        self._usual_offset_s = 0.0  # the same, at the latest verdict
        self._reported_s = 0.0
        self._doubt_until_s = -math.inf

    def unseen_s(self, stream_id: str, tracker_ms: float, sent_s: float) -> float:
        """Follow a block's last sample. Returns the seconds to report to the core, mostly 0."""
        tracker_s = tracker_ms / 1000
        self._offset_s = sent_s - tracker_s
        if stream_id != self._stream_id or tracker_s < self._tracker_s:
            self.settle()  # the core drops its evidence by itself
        self._stream_id, self._tracker_s = stream_id, tracker_s
        self._usual_offset_s = min(self._usual_offset_s, self._offset_s)  # haste earns no credit
        lag_s = self._offset_s - self._usual_offset_s
        if lag_s > MAX_LAG_S:
            self._doubt_until_s = sent_s + CATCH_UP_S
        if (unseen_s := lag_s - self._reported_s) > MAX_LAG_S:
            self._reported_s = lag_s
            return unseen_s
        return 0.0

    def settle(self) -> None:
        """Measure from the latest block on. Called at each verdict, so drift never adds up."""
        self._usual_offset_s = self._offset_s
        self._reported_s = 0.0

    def doubts(self, sent_s: float) -> bool:
        return sent_s < self._doubt_until_s
