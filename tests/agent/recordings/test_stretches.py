from dataclasses import replace

import numpy as np

from gazeward_agent.recordings.stretches import FileClock
from gazeward_agent.signal.trace import trace_of
from gazeward_bridge.simulator import simulate


def test_a_restart_of_the_clock_takes_no_time_and_a_pause_does():
    time_ms = np.r_[500:1500, 0:1000, 90_000:91_000, 7:1007].astype(float)
    recording = replace(simulate(1, 4), time_ms=time_ms)
    traced_ms = trace_of(recording).time_ms[[0, 999, 1000, 2000, 3999]]
    clock = FileClock()
    for block in recording.split(1000):
        clock.follow(block)
    assert [round(1000 * clock.in_file_s(ms / 1000)) for ms in traced_ms] == [
        0,
        999,
        999,
        90_999,
        92_997,
    ]
