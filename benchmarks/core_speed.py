"""The whole core on one thread, on real recordings, in CPU time."""

import copy
import os
import time
import timeit

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy is imported

from _data import DATA
from _disguises import steps_of

from gazeward_agent.liveness import Enrolled, History, LivenessGuard
from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.signal.trace import trace_of
from gazeward_agent.verifier import Expected, Verifier
from gazeward_bridge.files import read_blocks, read_recording

EKYT_TIMES_REAL_TIME = 55  # its licence keeps it out of this run


def times_real_time(function, gaze_s):
    function()
    return gaze_s / min(timeit.repeat(function, number=1, repeat=5, timer=time.process_time))


def full_history(paths):
    """As in an agent that has been running for hours."""
    history = History()
    guard = LivenessGuard(Enrolled([]), history)
    for path in paths:
        for step in steps_of(trace_of(read_recording(path))):
            guard.push(step)
    return history


def main():
    model = load_model()
    enrolled, owner, _, stranger, *others = sorted((DATA / "gazebase").glob("S_2*"))
    enrolment = [read_recording(enrolled)]
    recordings = [read_recording(path) for path in (owner, stranger)]
    gaze_s = sum(len(each) / each.stream.rate_hz for each in recordings)

    def in_memory():
        return recordings

    def from_files():
        return (block for path in (owner, stranger) for block in read_blocks(path))

    def measure(name, matcher, blocks, history=None):
        scorer = Scorer(model, CoreSettings(matcher=matcher))
        profile = scorer.profile([enrolment[0]])

        def run():
            verifier = Verifier(
                scorer, Expected.of({"ada": profile}, enrolment, history=copy.deepcopy(history))
            )
            return list(map(verifier.push, blocks()))

        speed = times_real_time(run, gaze_s)
        print(f"{name}: {speed:.0f} times real time, {speed / EKYT_TIMES_REAL_TIME:.0f} times EKYT")

    def as_from_a_tracker():
        return live

    live = [part for each in recordings for part in each.split(20)]
    measure("The core (target 3,000)", "fused", in_memory)
    measure("With an hour of history", "fused", in_memory, full_history(others[:80]))
    measure("In blocks of 20 ms", "fused", as_from_a_tracker)
    measure("With reading a .csv.xz", "fused", from_files)
    measure("With --matcher cemb", "cemb", in_memory)


if __name__ == "__main__":
    main()
