"""The liveness guard on real recordings, where every alarm is a false one."""

from collections import defaultdict

import numpy as np
from _data import DATA
from _disguises import steps_of

from gazeward_agent.liveness import Enrolled, History, LivenessGuard
from gazeward_agent.liveness.guard import ECHO_NATS, PRINT_EXCESS
from gazeward_agent.signal.trace import trace_of
from gazeward_bridge.files import read_recording
from gazeward_trainer.datasets import discover, same_recording

SAME_DOTS = {f"gazebase:{n}" for n in (303, 305, 307, 309, 312, 316, 321, 323)}


class Watch:
    def __init__(self):
        self.steps = []

    def stream(self, enrolment, *traces, history=None):
        guard = LivenessGuard(Enrolled(enrolment), history or History())
        for step in (step for trace in traces for step in steps_of(trace)):
            self.steps.append((guard.push(step) is not None, guard.nats, guard.excess))


def watch_person(traces, watches, histories):
    """Each recording against all the person's others, and after everything before it."""
    for entry, trace in traces.items():
        others = [traces[other] for other in traces if not same_recording(entry, other)]
        watches[f"{entry.dataset} {entry.task}"].stream(others, trace)
        # The two data sets share recordings, so each has a history of its own.
        watches["all, with one history"].stream([], trace, history=histories[entry.dataset])
    dots = [
        t for e, t in traces.items() if e.person in SAME_DOTS and (e.task, e.day) == ("RAN", "1")
    ]
    if dots:
        watches["the same dots twice"].stream(dots[:1], dots[1])
        watches["the same dots twice"].stream(dots[1:], dots[0])


def main():
    entries = discover([DATA / "gazebase", DATA / "bioeye"])
    watches, histories = defaultdict(Watch), defaultdict(History)
    for person in sorted({entry.person for entry in entries}):
        traces = {entry: trace_of(entry.load()) for entry in entries if entry.person == person}
        watch_person(traces, watches, histories)
    for path in sorted((DATA / "lookatpoint").glob("*.csv*")):
        trace = trace_of(read_recording(path))
        watches["lookatpoint"].stream([], trace, history=histories["lookatpoint"])
        watches["lookatpoint"].stream([trace[: len(trace) // 2]], trace[len(trace) // 2 :])
    for entry in discover([DATA / "labs"]):
        recording = entry.load()
        for eye in recording.stream.eyes:
            watches["other labs"].stream([], trace_of(recording, eye))

    print(f"Hours, alarms, most echo (alarm at {ECHO_NATS:g}) and prints (at {PRINT_EXCESS:g})")
    for name, watch in sorted(watches.items()):
        alarms, nats, excess = np.transpose(watch.steps)
        hours = len(alarms) / 7200
        print(f"{name:28}{hours:7.2f}{alarms.sum():6.0f}{nats.max():7.1f}{excess.max():7.2f}")


if __name__ == "__main__":
    main()
