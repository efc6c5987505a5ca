"""Gaze for the fake tracker to record, and what the bridge makes of it."""

from itertools import groupby

import numpy as np

from bridge.fake_pylink import Host
from gazeward_bridge.native import new_stream
from gazeward_bridge.simulator import simulate
from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock, concatenate

TENTH_PIXEL_DEG = 0.002


def host_for(route):
    """A tracker on which this route can start at once."""
    host = Host(owner=None)
    if route != "own":
        host.connect(here=route == "shared", shares=route == "shared")
    return host


def gaze(seconds=0.5, *, start_ms=5000.0, rate_hz=1000.0, eyes="L"):
    ones = [simulate(person, seconds, rate_hz=rate_hz) for person in range(len(eyes))]
    gaze_deg = np.hstack([one.gaze_deg for one in ones])
    gaze_deg[20:30, 0] = np.nan
    stream = new_stream(rate_hz, eyes, Source.LIVE)
    return SampleBlock(stream, ones[0].time_ms + start_ms, gaze_deg, ones[0].breaks)


def session(host, *trials, pause_s=1.0):
    yield 0.1
    for trial in trials:
        yield from host.trial(trial)
        yield pause_s


def streams(blocks):
    return [concatenate(run) for _, run in groupby(blocks, lambda block: block.stream)]
