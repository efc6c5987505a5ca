"""Other labs, each by rules fitted without it: short windows, checks, and the other eye."""

import argparse
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from _data import DATA, SITTINGS
from _folds import lab_recipe

from gazeward_agent.decision.seat import Candidates
from gazeward_agent.decision.tries import Tries
from gazeward_agent.recordings.eyes import one_eye
from gazeward_protocol.events import State
from gazeward_trainer import metrics
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.pairing import grouped
from gazeward_trainer.datasets.visits import visits_of
from gazeward_trainer.evaluation.model.playing import Stream

WINDOW_S, CHECKS = 10, 6


def data_sets(folder, model):
    for name, entries in grouped(discover(folder), lambda entry: entry.dataset).items():
        yield name, lab_recipe(entries, model=model).scorer, entries


def sessions(entries):
    """Each person's first two recordings."""
    people = grouped(entries, lambda entry: entry.person)
    return [(own[0].load(), own[1].load()) for own in people.values()]


def is_verified(verdicts):
    return [each.state is State.VERIFIED for each in verdicts]


def eer(scorer, pairs):
    """From each person's enrolment and later gaze. A window with no score is left out."""
    profiles, sides = [scorer.profile([enrolled]) for enrolled, _ in pairs], ([], [])
    for place, (_, later) in enumerate(pairs):
        scores = scorer.window_scores(later, profiles, WINDOW_S)[1]
        sides[0].append(scores[:, place])
        sides[1].append(np.delete(scores, place, axis=1).ravel())
    return metrics.eer(*(each[np.isfinite(each)] for each in map(np.concatenate, sides)))


def windows(model):
    found = {}
    for name, scorer, entries in data_sets(DATA / "labs", model):
        found[name] = eer(scorer, [tuple(map(scorer.extract, e)) for e in sessions(entries)])
    for name, scorer, entries in data_sets(SITTINGS, model):
        people = visits_of({entry: scorer.extract(entry.load()) for entry in entries}).values()
        pairs = [(each.enrolment, [*each.sittings.values()][-1]) for each in people]
        found[f"sittings of {name}"] = eer(scorer, pairs)
    for name, value in (found | {"Mean": fmean(found.values())}).items():
        print(f"EER on {WINDOW_S} s, {name}: {value:.1%}")


def passes_at(scorer, streams, profile):
    """The number of the first check that the gaze passes, or 0."""
    tries = Tries()
    for number, stream in enumerate(streams, 1):
        relief = scorer.levels.check_relief - tries.check_penalty
        if any(is_verified(stream.judged(Candidates({"": profile}, relief=relief)))):
            return number
        tries.fail_check()
    return 0


def checks(model):
    """These labs recorded no targets, so the dots are taken as followed, in the lab's own task."""
    for name, scorer, entries in data_sets(DATA / "labs", model):
        people, found = sessions(entries), []
        profiles = [scorer.profile([enrolled]) for enrolled, _ in people]
        for place, (_, gaze) in enumerate(people):
            length = round(scorer.levels.check_s * gaze.stream.rate_hz)
            starts = np.linspace(0, len(gaze) - length, CHECKS).astype(int)
            streams = [Stream(scorer, gaze[start : start + length]) for start in starts]
            others = [each for each in profiles if each is not profiles[place]]
            found += [passes_at(scorer, streams, e) for e in others if streams[0].meets(e)]
        print(
            f"Checks in {name}: of {len(found)} impostors, {found.count(1)} pass the first, "
            f"and {np.count_nonzero(found)} one of {CHECKS}.",
            flush=True,
        )


def eyes(model):
    ((_, scorer, entries),) = data_sets(DATA / "labs" / "zhejiang-phone", model)
    people, found = sessions(entries), {}
    profiles = {eye: [scorer.profile([one_eye(e, eye)]) for e, _ in people] for eye in "LR"}
    for place, (enrolled, gaze) in enumerate(people):
        for column, eye in enumerate("LR"):
            stream = Stream(scorer, one_eye(gaze, eye))
            for enrolled_eye, own in profiles.items():
                for other, profile in enumerate(own):
                    who = "Owners" if other == place else "Impostors"
                    key = f"{who} on the {'same' if eye == enrolled_eye else 'other'} eye"
                    found.setdefault(key, []).append(
                        any(is_verified(stream.verdicts({"": profile})))
                    )
            gaze_deg, half = gaze.gaze_deg.copy(), len(gaze) // 2
            gaze_deg[half:, column] = np.nan
            stream = Stream(scorer, replace(gaze, gaze_deg=gaze_deg))
            verdicts = stream.verdicts({"": scorer.profile([enrolled])})
            after = is_verified(each for each in verdicts if each.tracker_ms >= gaze.time_ms[half])
            if after[0]:
                found.setdefault("Time after one of two eyes is lost", []).append(fmean(after))
    for key, values in sorted(found.items()):
        print(f"{key}: {fmean(values):.2%} of {len(values)} verified")


if __name__ == "__main__":
    studies = {each.__name__: each for each in (windows, checks, eyes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", action="append", choices=studies)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    for name in options.study or studies:
        studies[name](options.model)
