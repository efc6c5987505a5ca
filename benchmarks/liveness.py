"""The liveness guard on real recordings: its false alarms, and what it knows after a restart."""

from collections import Counter, defaultdict

import numpy as np
from _data import DATA
from _disguises import DISGUISES, Disguise, steps_of

from gazeward_agent.liveness.guard import (
    ECHO_NATS,
    HISTORY_PRINTS,
    PRINT_EXCESS,
    Enrolled,
    History,
    LivenessGuard,
)
from gazeward_agent.signal.trace import trace_of
from gazeward_bridge.files import read_recording
from gazeward_trainer.datasets import discover, same_recording

SETS = {"reading": ("gazebase", "S_*_S1_TEX.csv*"), "dots": ("bioeye/RAN_30min_dv", "ID_*_1.txt*")}
PEOPLE = 36  # whose gaze fits the history
TRICKS = {
    **{name: DISGUISES[name] for name in ("none", "shifted and rescaled", "mirrored")},
    **{f"noise of {deg} deg": Disguise(noise_deg=deg) for deg in (0.01, 0.03, 0.1)},
}
AT_3_S = 5  # the first step that can be `verified`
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


def false_alarms():
    """All of this gaze is live, so every alarm is a false one."""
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


def alarms(history, trace):
    guard = LivenessGuard(Enrolled([]), history)
    return [guard.push(step) for step in steps_of(trace)]


def after_a_restart():
    """The guard then has the prints, and no tape."""
    for task, (folder, pattern) in SETS.items():
        paths = sorted((DATA / folder).glob(pattern))[:PEOPLE]
        traces, history = [trace_of(read_recording(path)) for path in paths], History()
        for trace in traces:
            alarms(history, trace)
        saved, refused = history.latest(HISTORY_PRINTS), Counter()
        for name, trick in TRICKS.items():
            for trace in traces:
                said = alarms(History(saved), trick.play(trace, 17.313, 20))
                # Verifying takes over 3 s of gaze without an alarm.
                refused[name] += all(
                    any(said[i : i + AT_3_S + 1]) for i in range(len(said) - AT_3_S)
                )
        print(f"{task}: {len(traces)} recordings, {history.taken} prints; never 3 s without alarm")
        for name, count in refused.items():
            print(f"  {name:24}{count:4}")


if __name__ == "__main__":
    false_alarms()
    after_a_restart()
