"""How well `gazeward audit` finds planted faults, among people whom its network never saw.

    python benchmarks/audit.py build/fold1 build/fold2 ... [--people 4] [--seconds 10]

Each study has two recordings of each person: at home, one from each of two days. One label in
eight gets a fault of one kind. An intruder is as often an outsider as another participant, who
then loses the recording that was used. A change of person lies at 30 to 70% of a file, with no
gap. A false finding is any that a planted fault does not explain, in these and in clean studies.
The labs use the shipped network, which was fitted on none of them, and none of its rules.
"""

import argparse
import functools
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from _data import DATA
from _folds import folds_of

from gazeward_agent.model import load_model
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import concatenate
from gazeward_trainer.audit.pieces import observe
from gazeward_trainer.audit.run import judge
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.pairing import grouped
from gazeward_trainer.datasets.workers import Batch

ROWS = {
    "mismatch": "Stand-ins found, % (targets 95, 80)",
    "duplicate": "Duplicates found, % (85, 70)",
    "changed_hands": "Changes found within 10 s, % (95, 75)",
    "false": "False findings in 100 clean files (3, 5)",
    "named": "Participants named as the stand-in, %",
    "inconclusive": "Inconclusive files, %",
}
TIMED_S = 10.0


class Recordings:
    """A data set's gaze, read once, and what the audit makes of it."""

    def __init__(self, entries, model, seconds):
        self._observe = functools.partial(observe, model, load_model(model).fingerprint)
        whole = {entry: entry.load() for entry in entries}
        self.gaze = {
            entry: gaze[: round(seconds * gaze.stream.rate_hz) if seconds else None]
            for entry, gaze in whole.items()
        }
        self.pieces = {entry: self.observed(gaze) for entry, gaze in self.gaze.items()}
        self._people = list(grouped(entries, lambda entry: entry.person).values())

    def observed(self, gaze):
        try:
            return self._observe(gaze)
        except GazewardError as error:
            return str(error)

    def draw(self, random):
        """Two recordings of each person, from two days where the data set has them."""
        two_days = len({entry.day for entry in self.gaze}) > 1
        pairs = []
        for own in self._people:
            visits = grouped(own, lambda entry: entry.day if two_days else entry.session).values()
            if len(visits) == 2:
                pairs.append([visit[random.integers(len(visit))] for visit in visits])
        return [pairs[place] for place in random.permutation(len(pairs))]


def handed_over(first, second, share):
    """The first's start and the second's end, and the time of the joint in seconds."""
    head, tail = first[: round(share * len(first))], second[round(share * len(second)) :]
    joint_ms = head.time_ms[-1] + 1000 / first.stream.rate_hz
    tail = replace(tail, time_ms=tail.time_ms - tail.time_ms[0] + joint_ms)
    return concatenate([head, tail]), (joint_ms - head.time_ms[0]) / 1000


def planted(recordings, kind, people, random):
    """A study's files, and for each fault its file, its label, its intruder and its time."""
    pairs = recordings.draw(random)
    count = max(1, min(len(pairs), people) // 8)
    outsiders, pairs = pairs[:count], pairs[count:][:people]
    files = {entry: recordings.pieces[entry] for pair in pairs for entry in pair}
    faults = []
    for (_, own), outsider, colleague in zip(
        pairs, outsiders if kind else [], pairs[::-1], strict=False
    ):
        label, intruder, at_s = own.person, None, None
        if kind == "duplicate":
            intruder = f"{label} again"
            files[replace(own, person=intruder)] = files.pop(own)
        else:
            _, other = colleague if random.random() < 0.5 else outsider
            if files.pop(other, None):
                intruder = other.person
            files[own] = recordings.pieces[other]
        if kind == "changed_hands":
            first, second = recordings.gaze[own], recordings.gaze[other]
            if first.stream.eyes != second.stream.eyes:  # a file has one eye throughout
                second = replace(second, gaze_deg=second.gaze_deg * np.float32([-1, 1]))
            gaze, at_s = handed_over(first, second, random.uniform(0.3, 0.7))
            files[own] = recordings.observed(gaze)
        faults.append((own.name, label, intruder, at_s))
    return files, faults


def scored(files, kind, faults):
    """Counts, each with its denominator under "of " and its name."""
    failures = {entry: cause for entry, cause in files.items() if isinstance(cause, str)}
    results = {entry: pieces for entry, pieces in files.items() if entry not in failures}
    findings = judge(Batch(results, failures, {})).findings
    unsure = {name for each in findings if each.finding == "inconclusive" for name in each.files}
    accusing = [each for each in findings if each.finding != "inconclusive"]
    counts, explained = Counter(), []
    for name, label, intruder, at_s in faults:
        about = [each for each in accusing if name in each.files]
        if kind == "duplicate":
            about = [each for each in about if set(each.people) == {label, intruder}]
        explained += about
        right = [each for each in about if each.finding == kind]
        counts[kind] += any(at_s is None or abs(each.at_s - at_s) <= TIMED_S for each in right)
        counts[f"of {kind}"] += 1
        if kind == "mismatch" and intruder:
            counts["named"] += any(intruder in each.people for each in right)
            counts["of named"] += 1
    false = [each for each in accusing if each not in explained]
    counts.update(f"false {each.finding}" for each in false)
    counts.update({"false": len(false), "of false": len(files) - len(faults)})
    counts.update({"inconclusive": len(unsure), "of inconclusive": len(files)})
    return counts


def measure(recordings, people, studies):
    random, counts = np.random.default_rng(0), Counter()
    for kind in (None, "mismatch", "duplicate", "changed_hands") * studies:
        files, faults = planted(recordings, kind, people, random)
        counts.update(scored(files, kind, faults))
    return counts


def rates(counts):
    return np.array([100 * counts[row] / max(counts[f"of {row}"], 1) for row in ROWS])


def show(name, values):
    print(f"{name:24}" + "".join(f"{value:8.1f}" for value in values), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", type=Path, help="fold models, for the rows at home")
    parser.add_argument("--studies", type=int, default=30, help="of each kind, for each data set")
    parser.add_argument("--people", type=int, default=1000, help="at most, in a study")
    parser.add_argument("--seconds", type=float, help="keep only so much of each recording")
    options = parser.parse_args()

    def counted(name, entries, model):
        recordings = Recordings(entries, model, options.seconds)
        show(name, rates(counts := measure(recordings, options.people, options.studies)))
        return counts

    print("Columns:", *ROWS.values(), sep="\n  ")
    home = Counter()
    for recipe, unseen in folds_of(options.models):
        entries = [e for e in unseen if e.dataset == "gazebase" and e.day in ("2", "3")]
        home.update(counted(recipe.core.model.name, entries, recipe.core.model))
    if home:
        show("Home, another day", rates(home))
    labs = grouped(discover([DATA / "labs"]), lambda entry: entry.dataset)
    each = [rates(counted(name, entries, None)) for name, entries in labs.items()]
    show("Mean over labs", np.mean(each, axis=0))


if __name__ == "__main__":
    main()
