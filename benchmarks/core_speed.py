"""The whole core on one thread, on real recordings, in CPU time."""

import os
import time
import timeit
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy is imported

from gazeward_agent.core.scorer import Scorer
from gazeward_agent.core.verifier import Verifier
from gazeward_agent.matchers.learned import LearnedMatcher
from gazeward_agent.model import load_model
from gazeward_agent.settings import CoreSettings
from gazeward_agent.trace import trace_of
from gazeward_bridge.files import read_blocks, read_recording

DATA = Path(os.environ.get("GAZEWARD_DATA", "../shared/data"))
EKYT_TIMES_REAL_TIME = 55  # its licence keeps it out of this run


def times_real_time(function, gaze_s):
    function()
    return gaze_s / min(timeit.repeat(function, number=1, repeat=5, timer=time.process_time))


def main():
    model = load_model()
    enrolled, owner, _, stranger, *_ = sorted((DATA / "gazebase").glob("S_2*"))
    enrolment = [read_recording(enrolled)]
    recordings = [read_recording(path) for path in (owner, stranger)]
    gaze_s = sum(len(each) / each.stream.rate_hz for each in recordings)
    for matcher, targets in (("fused", (1000, 500)), ("cemb", (300, None))):
        scorer = Scorer(model, CoreSettings(matcher=matcher))
        verifier = Verifier(scorer, scorer.profile([scorer.observe(enrolment[0])]), enrolment)
        sources = {
            "in memory": lambda: recordings,
            "read from .csv.xz": lambda: (
                b for path in (owner, stranger) for b in read_blocks(path)
            ),
        }
        for (name, blocks), target in zip(sources.items(), targets, strict=True):
            speed = times_real_time(lambda: list(map(verifier.push, blocks())), gaze_s)  # noqa: B023
            print(
                f"{matcher}, {name}: {speed:.0f} times real time (target {target or 'none'}), "
                f"{speed / EKYT_TIMES_REAL_TIME:.0f} times EKYT"
            )

    learned, trace = LearnedMatcher(model), trace_of(recordings[0])
    steps = [trace[start : start + 500] for start in range(0, len(trace), 500)]
    rows = learned.encode(learned.extractor(trace.rate_hz).push(trace))
    templates = [learned.template([rows])]

    def stream():
        extractor = learned.extractor(trace.rate_hz)
        for step in steps:
            learned.encode(extractor.push(step))
            learned.compare(rows, templates)

    milliseconds = 1000 / times_real_time(stream, len(trace) / trace.rate_hz)
    print(f"The learned matcher at every step: {milliseconds:.2f} ms a second of gaze (target 0.7)")


if __name__ == "__main__":
    main()
