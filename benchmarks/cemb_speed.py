"""CEM-B's speed on real recordings, beside pymovements and scipy. All times are CPU times."""

import os
import time
import timeit
from itertools import pairwise

os.environ["POLARS_MAX_THREADS"] = "1"  # read when pymovements is imported

import numpy as np
import pymovements
from _data import DATA
from scipy.stats import ks_2samp

from gazeward_agent.matchers.cemb import FEATURES, CembExtractor, CembMatcher
from gazeward_agent.model import load_model
from gazeward_agent.signal.columns import KIND
from gazeward_agent.signal.ivt import RIGAS
from gazeward_agent.signal.trace import trace_of
from gazeward_trainer.datasets import discover

RECORDINGS = 20


def seconds(function):
    function()
    return min(timeit.repeat(function, number=1, repeat=5, timer=time.process_time))


def peer_events(trace):
    """Velocity, I-VT, and two of the features."""
    gaze = pymovements.gaze.from_numpy(
        time=trace.time_ms.astype(np.int64),
        position=np.array([trace.x_deg, trace.y_deg]),
        experiment=pymovements.Experiment(sampling_rate=trace.rate_hz),
    )
    gaze.pos2vel("smooth")
    gaze.detect("ivt", velocity_threshold=RIGAS.threshold_deg_s, minimum_duration=100)
    gaze.compute_event_properties(["amplitude", "peak_velocity"])


def extraction(traces):
    millions = sum(map(len, traces)) / 1e6
    matcher = CembMatcher(load_model(), "sm")
    ours = seconds(lambda: [matcher.encode(CembExtractor(t.rate_hz).push(t)) for t in traces])
    peer = seconds(lambda: [peer_events(trace) for trace in traces])
    print(
        f"Samples to events and 18 features: {millions / ours:.1f} million a second; pymovements "
        f"{millions / peer:.2f}; {peer / ours:.0f} times the peer (target 150)"
    )


def comparison(traces):
    """Different pairs every time, so that the processor cannot learn the branches."""
    matcher = CembMatcher(load_model(), "sm")
    windows = [matcher.encode(CembExtractor(trace.rate_hz).push(trace)) for trace in traces]
    templates = [matcher.template(rows) for rows in windows]
    columns = [[rows[rows[:, KIND] == f.kind, f.column] for f in FEATURES] for rows in windows]
    peer = seconds(lambda: [list(map(ks_2samp, a, b)) for a, b in pairwise(columns)])
    peer /= len(windows) - 1
    many = seconds(lambda: [matcher.compare(matcher.template(rows), templates) for rows in windows])
    pairs = [(rows, [template]) for rows in windows for template in templates]
    single = seconds(lambda: [matcher.compare(matcher.template(rows), own) for rows, own in pairs])
    events = np.mean([len(values) for own in columns for values in own])
    print(f"One comparison, 18 features of {events:.0f} events; scipy takes {1e3 * peer:.1f} ms")
    for what, ours in (
        (f"a window against {len(templates)} templates, each", many / len(pairs)),
        ("a new window against one template, with its sorting", single / len(pairs)),
    ):
        print(f"  {what}: {1e6 * ours:.1f} us; {peer / ours:.0f} times the peer")


def main():
    recordings = [entry.load() for entry in discover([DATA / "gazebase"])[:RECORDINGS]]
    traces = [trace_of(recording) for recording in recordings]
    extraction(traces)
    comparison(traces)


if __name__ == "__main__":
    main()
