"""Simulated people, and ways to spoil their gaze. They prove plumbing, not accuracy."""

import functools
from dataclasses import replace

import msgspec
import numpy as np

from gazeward_bridge.simulator import simulate
from gazeward_protocol.events import State

OWNER, STRANGER = 7, 4


@functools.cache
def gaze(person, seconds, take=1, rate_hz=1000.0):
    return simulate(person, seconds, take=take, rate_hz=rate_hz)


@functools.cache
def reading_and_dots(person):
    """As a guided enrolment has them."""
    return gaze(person, 60, take=0), simulate(person, 30, take=2, task="dots")


def lost(recording, from_s, until_s, keep_every=None):
    gone = (recording.time_ms >= from_s * 1000) & (recording.time_ms < until_s * 1000)
    if keep_every:
        gone &= np.arange(len(recording)) % keep_every >= 20
    gaze_deg = recording.gaze_deg.copy()
    gaze_deg[gone] = np.nan
    return replace(recording, gaze_deg=gaze_deg)


def paused(recording, at_s, pause_s):
    later = recording.time_ms >= at_s * 1000
    return replace(recording, time_ms=recording.time_ms + later * pause_s * 1000)


def described(recording, **changes):
    return replace(recording, stream=msgspec.structs.replace(recording.stream, **changes))


def binocular(left, right):
    gaze_deg = np.concatenate([left.gaze_deg, right.gaze_deg], axis=1)
    return replace(left, stream=msgspec.structs.replace(left.stream, eyes="LR"), gaze_deg=gaze_deg)


def states(verdicts, from_s=0.0, until_s=np.inf):
    return {each.state for each in verdicts if from_s <= each.stream_s <= until_s}


def first_verified_s(verdicts, after_s=0.0):
    found = (v.stream_s for v in verdicts if v.stream_s > after_s and v.state is State.VERIFIED)
    return next(found, np.inf)
