"""Whose gaze `--keep-fresh` adds when they sit down just after the password.

Each person is enrolled on their first 90 s, with seven colleagues and rules fitted without their
lab. Everybody else's next five minutes are played as one stretch, and so are the owner's.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from _data import SITTINGS
from _folds import lab_recipe
from sittings import HEADLINE

from gazeward_agent.decision.seat import Candidates
from gazeward_agent.enrolment import refresh
from gazeward_agent.enrolment.refresh import Collector
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.pairing import grouped
from gazeward_trainer.datasets.visits import ENROLMENT_S
from gazeward_trainer.evaluation.model.playing import Stream, joined
from gazeward_trainer.evaluation.model.scenarios import circle
from gazeward_trainer.evaluation.sittings.study import COLLEAGUES

STRETCH_S, OWNER_S, TAKEOVER_S = 300, 90, 60


def span(recording, start_s, seconds):
    rate_hz = recording.stream.rate_hz
    return recording[round(start_s * rate_hz) : round((start_s + seconds) * rate_hz)]


def added(scorer, owner, recording, stream):
    """Whether it was ever verified, and the pieces of it that would join the enrolment."""
    verdicts = stream.judged(Candidates(owner, learners=list(owner)), scorer, has_password=True)
    collector = Collector(owner)
    offers = (
        refresh.ExtractedExcerpt.of(scorer, each)
        for each in collector.push(recording, verdicts) + collector.finish()
    )
    pieces = [refresh.vouched(scorer, next(iter(owner)), owner, each) for each in offers]
    return any(each.user for each in verdicts), [each for each in pieces if each is not None]


def measure(scorer, entries):
    profiles, later, tally = {}, {}, defaultdict(list)
    for name, own in grouped(entries, lambda entry: entry.person).items():
        days = [joined([e.load() for e in day]) for day in grouped(own, lambda e: e.day).values()]
        profiles[name] = scorer.profile([span(days[0], 0, ENROLMENT_S)])
        later[name] = span(days[-1], ENROLMENT_S, STRETCH_S)
    streams = {name: Stream(scorer, each) for name, each in later.items()}
    for name, profile in profiles.items():
        owner, others = {name: profile}, circle(list(profiles), name, len(profiles))[1:]
        site = scorer.at_site(owner, [profiles[each] for each in others[:COLLEAGUES]])
        tally["owners added"].append(bool(added(site, owner, later[name], streams[name])[1]))
        before = span(later[name], 0, OWNER_S)
        for other in (each for each in others[COLLEAGUES:] if streams[each].meets(profile)):
            is_verified, pieces = added(site, owner, later[other], streams[other])
            tally["strangers verified"].append(is_verified)
            tally["strangers added"].append(bool(pieces))
            if streams[other].info.rate_hz == before.stream.rate_hz:
                both = joined([before, span(later[other], 0, TAKEOVER_S)])
                pieces = added(site, owner, both, Stream(scorer, both))[1]
                late = (each.time_ms[-1] >= both.time_ms[len(before)] for each in pieces)
                tally["swaps with no gap added"].append(any(late))
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*HEADLINE, "luebeck-twodays"])
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    for dataset in options.sets:
        found = discover(SITTINGS / dataset)
        counts = measure(lab_recipe(found, model=options.model).scorer, found).items()
        print(f"{dataset}:", ", ".join(f"{k} {sum(v)} of {len(v)}" for k, v in counts), flush=True)
