"""How well `gazeward audit` finds planted faults, among people whom its network never saw.

    python benchmarks/audit.py build/fold1 build/fold2 ... [--people 4] [--seconds 10]

Each study has two recordings of each person. At home they are reading on two days, or reading and
then dots. In other labs they are excerpts of one day, or whole sittings: those of two days, or else
a day's two halves. One label in eight gets a fault of one kind. An intruder is as often an outsider
as another participant, who then loses the recording that was used. A change of person lies at 30 to
70% of a file, with no gap or with one of 6 s. A false finding is any that no planted fault
explains, in these and in clean studies. For `--new`, each person's second recording arrives, or
another's in its place. The labs use the shipped network, which was fitted on none of them.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from _data import DATA, SITTINGS
from _folds import folds_of

from gazeward_agent.matchers import learned
from gazeward_agent.matchers.extraction import best_tables, extract, usable_s
from gazeward_agent.model import load_model
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.audit.arrivals import COHORT_PEOPLE, answers
from gazeward_trainer.audit.pieces import pieces_of
from gazeward_trainer.audit.run import judge
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.pairing import grouped, in_order
from gazeward_trainer.datasets.splicing import after_gaze_ms, part, spliced
from gazeward_trainer.datasets.visits import BETWEEN_RUNS_S, are_alike
from gazeward_trainer.datasets.workers import Batch

ROWS = {
    "mismatch": "Stand-ins found, % (target 92)",
    "duplicate": "Duplicates found, % (92)",
    "change": "Changes with no gap found within 10 s, % (90)",
    "gap": "Changes at a gap found within 10 s, % (90)",
    "false": "False findings in 100 clean files (1; the worst lab 4)",
    "inconclusive": "Inconclusive files, %",
    "own same": "--new: true participants `same`, % (90)",
    "other same": "--new: stand-ins `same`, % (1)",
    "own different": "--new: true participants `different`, % (1)",
    "other different": "--new: stand-ins `different`, %",
}
GAPS_S = {"change": 0.0, "gap": BETWEEN_RUNS_S}
TIMED_S = 10.0


def encoded(entries, model):
    matcher = learned.LearnedMatcher(load_model(model))
    extractors = {learned.PART: matcher.extractor}
    return {entry: extract(extractors, entry.load(), matcher.encoded) for entry in entries}


def whole_sittings(gaze):
    """For each person, two recordings that are made of all their runs."""
    joined = {}
    for own in grouped(in_order(gaze), lambda entry: entry.person).values():
        days = [
            spliced([gaze[e] for e in runs if are_alike(gaze[e], gaze[runs[0]])], BETWEEN_RUNS_S)
            for runs in grouped(own, lambda entry: entry.day).values()
        ]
        half_ms = after_share_ms(days[0], 0.5)
        both = days[:2] if days[1:] else [part(days[0], 0, half_ms), part(days[0], half_ms)]
        for n, each in enumerate(both):
            path = Path(f"{own[0].person}_{n}")
            joined[replace(own[0], day=str(n * len(days[1:2])), session=str(n), path=path)] = each
    return joined


def usable(gaze):
    try:
        return pieces_of(gaze)
    except GazewardError as error:
        return str(error)


class Recordings:
    """A data set's gaze, read once, and what the audit makes of it."""

    def __init__(self, gaze, seconds=None):
        self.gaze = {e: part(g, 0, seconds * 1000) if seconds else g for e, g in gaze.items()}
        self.pieces = {entry: usable(each) for entry, each in self.gaze.items()}
        self._people = list(grouped(self.gaze, lambda entry: entry.person).values())

    def draw(self, random):
        """Two recordings of each person, from two days if they have them."""
        pairs = []
        for own in self._people:
            days, sessions = grouped(own, lambda e: e.day), grouped(own, lambda e: e.session)
            if len(visits := days if len(days) > 1 else sessions) == 2:
                pairs.append([each[random.integers(len(each))] for each in visits.values()])
        return [pairs[place] for place in random.permutation(len(pairs))]


def after_share_ms(gaze, share):
    return after_gaze_ms(gaze, share * usable_s(best_tables(gaze)))


def handed_over(first, second, share, gap_s):
    """The first's start and the second's end, and the time of the second's first saccade."""
    head_ms, tail_ms = (after_share_ms(each, share) for each in (first, second))
    # Saccades are encoded as a left eye's, so either eye can follow.
    eyes = {eye: second.eyes.get(eye, next(iter(second.eyes.values()))) for eye in first.eyes}
    parts = [part(first, 0, head_ms), part(replace(second, eyes=eyes), tail_ms)]
    first_ms = best_tables(parts[1])[learned.PART][:, 0].min(initial=np.inf)
    return spliced(parts, gap_s), (head_ms + first_ms) / 1000 + gap_s


def planted(recordings, kind, people, random):
    """A study's files, and for each fault its file, its intruder and its time."""
    pairs = recordings.draw(random)
    count = max(1, min(len(pairs), people) // 8)
    outsiders, pairs = pairs[:count], pairs[count:][:people]
    files = {entry: recordings.pieces[entry] for pair in pairs for entry in pair}
    faults = []
    for (_, own), outsider, colleague in zip(
        pairs, outsiders if kind else [], pairs[::-1], strict=False
    ):
        people, at_s = {own.person}, None
        if kind == "duplicate":
            people.add(label := f"{own.person} again")
            files[replace(own, person=label)] = files.pop(own)
        else:
            _, other = colleague if random.random() < 0.5 else outsider
            files.pop(other, None)
            files[own] = recordings.pieces[other]
        if kind in GAPS_S:
            both = recordings.gaze[own], recordings.gaze[other]
            gaze, at_s = handed_over(*both, random.uniform(0.3, 0.7), GAPS_S[kind])
            files[own] = usable(gaze)
        faults.append((own, people, at_s))
    return files, faults


def batch_of(files):
    failures = {entry: cause for entry, cause in files.items() if isinstance(cause, str)}
    return Batch({e: pieces for e, pieces in files.items() if e not in failures}, failures, {})


def scored(files, kind, faults):
    """Counts, each with its denominator under "of " and its name."""
    findings = judge(batch_of(files)).findings
    unsure = {name for each in findings if each.finding == "inconclusive" for name in each.files}
    accusing = [each for each in findings if each.finding != "inconclusive"]
    counts, explained = Counter(), []
    for own, people, at_s in faults:
        about = [each for each in accusing if own.name in each.files]
        if kind == "duplicate":
            about = [each for each in about if set(each.people) == people]
        explained += about
        if at_s is None:
            counts[kind] += any(each.finding == kind for each in about)
        else:
            counts[kind] += any(abs((each.at_s or np.inf) - at_s) <= TIMED_S for each in about)
        counts[f"of {kind}"] += 1
    false = [each for each in accusing if each not in explained]
    counts.update(f"false {each.finding}" for each in false)
    counts.update({"false": len(false), "of false": len(files) - len(faults)})
    counts.update({"inconclusive": len(unsure), "of inconclusive": len(files)})
    return counts


def arrivals(recordings, people, random):
    """The answers of `--new` for everybody's second recording, some of which are stand-ins'."""
    files, faults = planted(recordings, "mismatch", min(people, COHORT_PEOPLE + 1), random)
    new = [own[1] for own in grouped(files, lambda entry: entry.person).values() if own[1:]]
    counts, stand_ins = Counter(), {own.name for own, _, _ in faults}
    for each in answers(batch_of(files), new):
        who = "other" if each.file in stand_ins else "own"
        counts.update([f"{who} {each.answer}", f"of {who} same", f"of {who} different"])
    return counts


def measure(recordings, people, studies):
    random, counts = np.random.default_rng(0), Counter()
    for _ in range(studies):
        for kind in (None, "mismatch", "duplicate", *GAPS_S):
            files, faults = planted(recordings, kind, people, random)
            counts.update(scored(files, kind, faults))
        for _ in range(3):  # a study of this size has only one stand-in
            counts.update(arrivals(recordings, people, random))
    return counts


def rates(counts):
    return np.array([100 * counts[row] / max(counts[f"of {row}"], 1) for row in ROWS])


def show(name, values):
    print(f"{name:28}" + "".join(f"{value:7.1f}" for value in values), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", type=Path, help="fold models, for the rows at home")
    parser.add_argument("--studies", type=int, default=12, help="of each kind, for each data set")
    parser.add_argument("--people", type=int, default=1000, help="at most, in a study")
    parser.add_argument("--seconds", type=float, help="keep only so much of each recording")
    options = parser.parse_args()

    def counted(gaze, studies=options.studies):
        return measure(Recordings(gaze, options.seconds), options.people, studies)

    print("Columns:", *ROWS.values(), sep="\n  ")
    days, tasks = Counter(), Counter()
    for recipe, unseen in folds_of(options.models):
        read = [e for e in unseen if e.dataset == "gazebase" and e.day in ("2", "3")]
        twice = grouped(read, lambda entry: entry.person).values()
        read = [entry for own in twice if own[0].day != own[-1].day for entry in own]
        wanted = [("bioeye", "TEX", "1"), ("bioeye", "RAN", "2")]
        mixed = [e for e in unseen if (e.dataset, e.task, e.session) in wanted]
        twice = grouped(mixed, lambda entry: entry.person).values()
        mixed = [entry for own in twice if len(own) == 2 for entry in own]
        for counts, entries in ((days, read), (tasks, mixed)):
            counts.update(counted(encoded(entries, recipe.core.model), options.studies // 4 or 1))
    if days:
        show("Home, another day", rates(days))
        show("Home, reading and dots", rates(tasks))
    for title, folder, join in (
        ("labs", DATA / "labs", dict),
        ("sittings", SITTINGS, whole_sittings),
    ):
        each = []
        for name, entries in grouped(discover(folder), lambda entry: entry.dataset).items():
            each.append(rates(counted(join(encoded(entries, None)))))
            show(name, each[-1])
        show(f"Mean over {title}", np.mean(each, axis=0))


if __name__ == "__main__":
    main()
