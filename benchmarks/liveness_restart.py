"""What the guard still knows after a restart, when it has the prints and no tape."""

from collections import Counter

from _data import DATA
from _disguises import DISGUISES, Disguise, steps_of

from gazeward_agent.liveness import Enrolled, History, LivenessGuard
from gazeward_agent.liveness.guard import HISTORY_PRINTS
from gazeward_agent.signal.trace import trace_of
from gazeward_bridge.files import read_recording

SETS = {"reading": ("gazebase", "S_*_S1_TEX.csv*"), "dots": ("bioeye/RAN_30min_dv", "ID_*_1.txt*")}
PEOPLE = 36  # whose gaze fits the history
TRICKS = {
    **{name: DISGUISES[name] for name in ("none", "shifted and rescaled", "mirrored")},
    **{f"noise of {deg} deg": Disguise(noise_deg=deg) for deg in (0.01, 0.03, 0.1)},
}
AT_3_S = 5  # the first step that can be `verified`


def alarms(history, trace):
    guard = LivenessGuard(Enrolled([]), history)
    return [guard.push(step) for step in steps_of(trace)]


def main():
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
    main()
