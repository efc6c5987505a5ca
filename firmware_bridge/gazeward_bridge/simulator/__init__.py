"""Seeded, simulated people. They exercise the plumbing, and say nothing about accuracy."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from gazeward_bridge.native import new_stream
from gazeward_bridge.simulator.eye import SimulatedEye
from gazeward_bridge.simulator.person import SimulatedPerson
from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock, concatenate

Task = Literal["reading", "dots"]

_BLOCK_S = 2.0


def simulate(
    person: int, seconds: float, *, take: int = 0, rate_hz: float = 1000.0, task: Task = "reading"
) -> SampleBlock:
    """One recording. Another `take` is the same person at another sitting."""
    return concatenate(simulate_blocks(person, seconds, take=take, rate_hz=rate_hz, task=task))


def simulate_blocks(
    person: int,
    seconds: float | None = None,
    *,
    take: int | None = 0,
    rate_hz: float = 1000.0,
    task: Task = "reading",
) -> Iterator[SampleBlock]:
    """The same samples as `simulate`, a few seconds at a time.

    With no `seconds` it is endless, and a `take` of None is a sitting that never recurs.
    """
    stream = new_stream(rate_hz, "L", Source.SIMULATED)
    traits = SimulatedPerson(person)
    rng = np.random.default_rng(None if take is None else [1, person, take])
    eye, looks = SimulatedEye(traits, rate_hz, rng), getattr(traits, task)(rng)
    total = None if seconds is None else max(1, round(seconds * rate_hz))
    done = 0
    while done != total:
        parts = [eye.look(next(looks))]
        while sum(map(len, parts)) < _BLOCK_S * rate_hz:
            parts.append(eye.look(next(looks)))
        gaze_deg = np.concatenate(parts, dtype=np.float32)[: total and total - done, np.newaxis]
        time_ms = np.arange(done, done + len(gaze_deg), dtype=np.float64) * (1000 / rate_hz)
        done += len(gaze_deg)
        yield SampleBlock(stream, time_ms, gaze_deg, np.zeros(len(gaze_deg), np.bool_))
