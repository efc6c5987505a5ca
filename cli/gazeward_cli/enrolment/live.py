"""Feeds a sitting from the live stream, for the terminal and the web page alike."""

import threading
from collections.abc import Callable

from gazeward_agent.daemon.announcer import SILENCE_S
from gazeward_agent.enrolment.guided import GuidedRecording, Recorded, View
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.transport import clock

_POLL_S = 0.2


def record(
    sitting: GuidedRecording,
    endpoint: str | None,
    show: Callable[[View], None],
    stop: threading.Event,
) -> Recorded:
    """Run the sitting to its end, calling `show` whenever the view changes."""
    shown, heard_s = None, -SILENCE_S
    with SampleReceiver(endpoint) as receiver:
        while sitting.recorded is None:
            if stop.is_set():
                raise GazewardError("Stopped, and nothing was saved.")
            view = sitting.view(starved=clock.steady_s() - heard_s >= SILENCE_S)
            if view != shown:
                show(shown := view)
            if block := receiver.receive(_POLL_S):
                sitting.push(block)
                heard_s = clock.steady_s()
    return sitting.recorded
