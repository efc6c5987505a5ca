"""Compares the tracker's clock with ours, since the core sees only the tracker's."""

from gazeward_protocol.events import MAX_LAG_S, Source
from gazeward_protocol.samples import StreamInfo
from gazeward_protocol.transport.clock import MAX_DRIFT

_MIN_UNSEEN_S = 1.5  # less is the jitter of a busy computer


class LagMeter:
    """Notices time that passed for the sitter but not in the samples.

    The lag is how much later a block comes than the promptest block of its stream did. It shrinks
    only if the publisher catches up, or by the little that two clocks can drift apart. A tracker's
    clock that halted for a while looks just like a backlog, so that counts as lag too.
    """

    def __init__(self) -> None:
        self.lag_s = 0.0  # of the latest block; 0 for a recording, which may play at any speed
        self._stream: StreamInfo | None = None
        self._tracker_s = self._sent_s = 0.0
        self._unseen_s = 0.0  # since the latest verdict, and not yet reported

    def follow(self, stream: StreamInfo, tracker_ms: float, sent_s: float) -> float:
        """Take a block's last sample. Returns the seconds of gap to tell the core of, mostly 0."""
        tracker_s = tracker_ms / 1000
        ours_s, theirs_s = sent_s - self._sent_s, tracker_s - self._tracker_s
        if stream != self._stream:
            self.lag_s = self._unseen_s = 0.0
        elif theirs_s < 0:
            # The clock was set back, and the core drops its evidence. At best, the publisher
            # spent its silence in catching up.
            self.lag_s, self._unseen_s = max(self.lag_s - ours_s, 0.0), 0.0
        else:  # coming early now does not excuse coming late afterwards
            self._unseen_s = max(self._unseen_s + ours_s - theirs_s, 0.0)
            if stream.source is Source.LIVE:
                self.lag_s = max(self.lag_s + ours_s * (1 - MAX_DRIFT) - theirs_s, 0.0)
        self._stream, self._tracker_s, self._sent_s = stream, tracker_s, sent_s
        if self._unseen_s <= _MIN_UNSEEN_S:
            return 0.0
        unseen_s, self._unseen_s = self._unseen_s, 0.0
        return unseen_s

    def settle(self) -> None:
        """Forget the time missed so far. A verdict was reached, so it was too little for a gap."""
        self._unseen_s = 0.0

    @property
    def is_late(self) -> bool:
        return self.lag_s > MAX_LAG_S
