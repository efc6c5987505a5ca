"""The liveness guard on real recordings: false alarms, playbacks noticed, and time taken."""

import os
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from gazeward_agent.liveness.guard import ECHO_NATS, HISTORY_S, LivenessGuard
from gazeward_agent.trace import trace_of
from gazeward_bridge.files import read_recording
from gazeward_protocol.samples import concatenate
from gazeward_trainer.datasets import discover, same_recording
from gazeward_trainer.liveness.playback import DISGUISES, Disguise, alarms, steps_of

DATA = Path(os.environ.get("GAZEWARD_DATA", "../shared/data"))
SAME_DOTS = {f"gazebase:{n}" for n in (303, 305, 307, 309, 312, 316, 321, 323)}
LOOPS_S = (0.3, 0.8, 3.0, 20.0)
TARGET_US = 60


class Tally:
    """Steps of real gaze, at which every alarm is a false one."""

    def __init__(self):
        self.nats, self.alarms = [], 0

    def watch(self, enrolment, *traces):
        guard = LivenessGuard(enrolment, traces[0].rate_hz)
        for step in (step for trace in traces for step in steps_of(trace)):
            self.alarms += guard.push(step) is not None
            self.nats.append(guard.nats)


def watch_person(traces, tallies):
    """Each recording against all the person's others, and then all of them in one stream."""
    for entry, trace in traces.items():
        others = [traces[other] for other in traces if not same_recording(entry, other)]
        tallies[f"{entry.dataset} {entry.task}"].watch(others, trace)
    for dataset in {entry.dataset for entry in traces}:
        joined = [trace for entry, trace in traces.items() if entry.dataset == dataset]
        tallies["a person's recordings joined"].watch([], *joined)
    dots = [
        t for e, t in traces.items() if e.person in SAME_DOTS and (e.task, e.day) == ("RAN", "1")
    ]
    if dots:
        tallies["the same dots twice"].watch(dots[:1], dots[1])
        tallies["the same dots twice"].watch(dots[1:], dots[0])


def attack(task, trace, noticed, rng):
    """Twelve seconds of each kind of copy, from a random place where the eye is mostly seen."""
    for start_s in rng.uniform(0, len(trace) / trace.rate_hz - 21, 100):
        first = round(start_s * trace.rate_hz)
        if np.isnan(trace.x_deg[first : first + round(2 * trace.rate_hz)]).mean() < 0.5:
            break
    seed = rng.integers(2**31)
    for name, disguise in DISGUISES.items():
        noticed[task, name].append(alarms([trace], disguise.play(trace, start_s, 12, seed)))
    for period_s in LOOPS_S:
        piece = trace[first : first + round(period_s * trace.rate_hz)]
        said = alarms([], Disguise(noise_deg=0.03).play(piece, 0, period_s + 13, seed))
        noticed[task, f"noisy loop of {period_s:g} s"].append(said[round(2 * period_s) :][:24])


def step_us(enrolment, recordings):
    """CPU time of a step once the history is full."""
    steps = steps_of(trace_of(concatenate(recordings)))
    guard, full = LivenessGuard([enrolment], enrolment.rate_hz), round(2 * HISTORY_S)
    for step in steps[:full]:
        guard.push(step)
    started = time.process_time()
    for step in steps[full:]:
        guard.push(step)
    return 1e6 * (time.process_time() - started) / len(steps[full:])


def main():
    entries = discover([DATA / "gazebase", DATA / "bioeye"])
    tallies, noticed, rng = defaultdict(Tally), defaultdict(list), np.random.default_rng(0)
    for person in sorted({entry.person for entry in entries}):
        traces = {entry: trace_of(entry.load()) for entry in entries if entry.person == person}
        watch_person(traces, tallies)
        for entry, trace in traces.items():
            if entry.session == "1" and (entry.dataset, entry.task) != ("bioeye", "TEX"):
                attack(entry.task, trace, noticed, rng)
    for path in sorted((DATA / "lookatpoint").glob("*.csv*")):
        trace = trace_of(read_recording(path))
        tallies["lookatpoint"].watch([], trace)
        tallies["lookatpoint"].watch([trace[: len(trace) // 2]], trace[len(trace) // 2 :])

    print(f"{'Real gaze':32}{'hours':>7}{'alarms':>8}  most nats (alarm at {ECHO_NATS:g})")
    for name, tally in sorted(tallies.items()):
        print(f"{name:32}{len(tally.nats) / 7200:7.2f}{tally.alarms:8}{max(tally.nats):11.1f}")

    print(f"\n{'Copies noticed, %':32}{'copies':>7}{'1.5 s':>7}{'2 s':>7}{'4 s':>7}{'later':>7}")
    for (task, name), said in sorted(noticed.items(), key=lambda item: item[0][0], reverse=True):
        on = 100 * np.not_equal(np.array(said, object), None).mean(axis=0)
        shares = "".join(f"{share:7.1f}" for share in (on[2], on[3], on[7], on[8:].mean()))
        print(f"{task} {name:28}{len(said):7}{shares}")

    first, *others = (entry.load() for entry in discover([DATA / "gazebase"])[:16])
    took_us = min(step_us(trace_of(first), others) for _ in range(3))
    print(f"\nA step, 60 s enrolled and the history full: {took_us:.0f} us (target {TARGET_US})")


if __name__ == "__main__":
    main()
