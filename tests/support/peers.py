"""Stand-ins for the far end of a socket, and patient ways to wait for it."""

import socket
import threading
import time
from contextlib import contextmanager

import msgspec
import numpy as np

from gazeward_protocol import IdentityEvent, Quality, Reason, Source, State
from gazeward_protocol.home import Home
from gazeward_protocol.samples import SampleBlock, StreamInfo
from gazeward_protocol.transport import wire
from gazeward_protocol.transport.outlet import open_outlet
from support.waiting import PATIENCE_S, eventually  # noqa: F401 (the tests take them from here)


def free_endpoint(host="127.0.0.1"):
    with socket.socket() as probe:
        probe.bind((host, 0))
        return f"tcp://{host}:{probe.getsockname()[1]}"


def block(samples=20, start_ms=0.0, eyes="L"):
    stream = StreamInfo(stream_id="s", rate_hz=1000.0, eyes=eyes, source=Source.SIMULATED)
    gaze_deg = np.random.default_rng(0).normal(size=(samples, len(eyes), 2)).astype(np.float32)
    return SampleBlock(stream, start_ms + np.arange(samples), gaze_deg, np.zeros(samples, bool))


def block_fields(samples, **changes):
    """A block as docs/wire.md describes it, less the header."""
    return {
        "stream": msgspec.to_builtins(samples.stream),
        "time_ms": samples.time_ms.astype("<f8").tobytes(),
        "gaze_deg": samples.gaze_deg.astype("<f4").tobytes(),
        "breaks": samples.breaks.tobytes(),
    } | changes


def event_fields(**changes):
    """A `verified` event, less what the outlet's header supplies."""
    event = IdentityEvent(
        run_id="",
        seq=0,
        time=time.time(),
        stream_id="s",
        stream_s=9.0,
        tracker_ms=9000.0,
        user="ada",
        state=State.VERIFIED,
        state_since=time.time(),
        reason=Reason.MATCH,
        score=5.0,
        confidence=0.99,
        evidence_s=9.0,
        quality=Quality(),
        source=Source.LIVE,
        valid_for_s=1.8,
    )
    fields = msgspec.to_builtins(event)
    del fields["run_id"], fields["seq"]
    return fields | changes


def serve_until(outlet, condition):
    return eventually(lambda: (outlet.serve(), condition())[1])


@contextmanager
def repeating(action, every_s=0.02):
    """Call `action` from another thread for as long as the block runs."""
    done = threading.Event()

    def repeat():
        while not done.wait(every_s):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def verifying_agent(endpoint=None, home=None):
    """Says that ada is verified, over and over."""
    with (
        open_outlet("events", endpoint, home or Home.locate()) as outlet,
        repeating(lambda: (outlet.serve(), outlet.send(wire.IDENTITY, event_fields()))),
    ):
        yield
