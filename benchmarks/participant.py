"""`Participant` on real sessions, each other lab by rules that were fitted without it.

A session is one person's day. Its runs are its blocks, with a minute's break between them; a day
in one run is cut in three. In a swap, somebody else does the block after the first or the second
break. A clean session is flagged if it is ever `different`, even for a moment. A swap is noticed
if the stand-in's block has a part that is still `different` when the block ends.
"""

import argparse
import copy
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median

from _data import DATA, SITTINGS
from _folds import folds_of, lab_recipe

from gazeward_agent.decision.screening import by_step
from gazeward_agent.decision.staying import ParticipantSession
from gazeward_agent.matchers.extraction import best_tables, usable_s
from gazeward_protocol.events import Answer, Source
from gazeward_protocol.samples import StreamInfo
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.pairing import grouped, in_order
from gazeward_trainer.datasets.splicing import after_gaze_ms, part
from gazeward_trainer.datasets.visits import are_alike
from gazeward_trainer.evaluation.model.scenarios import circle

STAND_INS, STAND_IN_S = 6, 120.0
KEYS = ("noticed", "flagged", "passed", "same")
TRAINING_SETS = ("gazebase", "bioeye")
EXCERPTS_OF_SITTINGS = ("marseille-dots", "telaviv-pictures")


def blocks_of(runs):
    if len(runs) > 1:
        return runs
    third_s = usable_s(best_tables(runs[0])) / 3
    cuts_ms = [after_gaze_ms(runs[0], n * third_s) if n else 0.0 for n in range(4)]
    return [part(runs[0], *span) for span in pairwise(cuts_ms)]


def play(stay, block):
    """After a long break. Gives the answer at each step with gaze."""
    eyes = "".join(block.eyes)
    stay.open(StreamInfo(stream_id="", rate_hz=block.rate_hz, eyes=eyes, source=Source.LIVE))
    steps = zip(*(by_step(own, block.rate_hz) for own in block.eyes.values()), strict=True)
    return [
        stay.answers[-1] for e in steps if stay.take(dict(zip(eyes, e, strict=True))) is not None
    ]


def measure(scorer, sessions, colleagues):
    """`sessions` has the blocks of each person and day."""
    found = defaultdict(list)
    for (person, day), blocks in sessions.items():
        people = [who for who, when in sessions if when == day]
        others = [sessions[who, day] for who in circle(people, person, len(people))[1:]]
        # Colleagues are taken from the far end of the circle, and never stand in.
        known = others[STAND_INS:][::-1][:colleagues]
        site = scorer.at_site({}, [scorer.profile(each[:1]) for each in known])
        stay, answers = ParticipantSession(site), []
        play(stay, blocks[0])
        for place, block in enumerate(blocks[1:], 1):
            turns = min(len(blocks) - 1, 2)  # the breaks among which the stand-ins are shared
            for other in others[place - 1 : STAND_INS : turns] if place <= turns else ():
                if len(other) > place and are_alike(other[place], block):
                    shared = {id(each): each for each in (site, site.matcher, site.cohort)}
                    swap(copy.deepcopy(stay, shared), other[place], found)
            answers += play(stay, block)
        found["flagged"].append(Answer.DIFFERENT in answers)
        found["same"].append(answers.count(Answer.SAME) / max(len(answers), 1))
    return found


def swap(stay, block, found):
    before = len(stay.answers)
    answers = play(stay, part(block, 0.0, after_gaze_ms(block, STAND_IN_S)))
    found["noticed"].append(Answer.DIFFERENT in stay.answers[before:] + answers[-1:])
    found["passed"].append(answers[-1:] == [Answer.SAME])
    if Answer.DIFFERENT in answers:
        found["after_s"].append(answers.index(Answer.DIFFERENT) / 2)


def data_sets(entries, model):
    for name, own in grouped(entries, lambda entry: entry.dataset).items():
        scorer = lab_recipe(own, model=model).scorer
        days = grouped(in_order(own), lambda entry: (entry.person, entry.day))
        runs = {key: [scorer.extract(e.load()) for e in each] for key, each in days.items()}
        yield name, scorer, {key: blocks_of(each) for key, each in runs.items()}


def report(title, sets, colleagues):
    print(f"\n{title}: swaps noticed; clean sessions flagged; stand-ins left `same`; ", end="")
    print("the participant's time `same`; median seconds to notice")
    shares = []
    for name, scorer, sessions in sets:
        found = measure(scorer, sessions, colleagues)
        counts = (f"{sum(found[key]):3} of {len(found[key]):3}" for key in KEYS[:3])
        shares.append([fmean(found[key]) for key in KEYS])
        after_s = median(found["after_s"] or [float("nan")])
        print(f"  {name:20}", *counts, f"{shares[-1][3]:10.0%}", f"{after_s:5.0f}", sep="   ")
    print(f"  {'Mean':20}", *(f"{fmean(e):10.1%}" for e in zip(*shares, strict=True)), sep="   ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--colleagues", type=int, default=0, help="at most; by default none")
    options = parser.parse_args()
    excerpts = [e for e in discover(DATA / "labs") if e.dataset not in EXCERPTS_OF_SITTINGS]
    ((_, unseen),) = folds_of([options.model])
    groups = {
        "Whole sittings": discover(SITTINGS),
        "Two short excerpts": excerpts,
        "The training lab's unseen people": [e for e in unseen if e.dataset in TRAINING_SETS],
    }
    for title, entries in groups.items():
        report(title, data_sets(entries, options.model), options.colleagues)
    print(f"\nThat took {time.process_time():.0f} s of CPU.")
