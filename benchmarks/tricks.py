"""What the whole core says to gaze that comes from no live eye, made from real recordings."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from _disguises import DISGUISES, Disguise
from _folds import folds_of

from gazeward_agent.liveness.guard import History
from gazeward_agent.matchers.cemp import CempExtractor
from gazeward_agent.signal.columns import FIXATION, KIND
from gazeward_agent.signal.trace import trace_of
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.events import Source, State
from gazeward_protocol.samples import SampleBlock, StreamInfo
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.liveness.artificial import noisy, plant, steps

SECONDS = 20
LOOPS_S = (0.5, 1, 2, 3, 10)
TASKS = {"reading": ("gazebase", "TEX", "2"), "dots": ("bioeye", "RAN", "1")}
HONEST = "the owner's other recording, once"


def tricks(enrolled, other, rng):
    """Each trick's name, the seconds until it gives itself away, and its streams."""
    start_s, seed = rng.uniform(0, 30), rng.integers(2**31)
    yield HONEST, 0, [Disguise().play(other, start_s, SECONDS)]
    for name, disguise in DISGUISES.items():
        yield f"enrolment: {name}", 0, [disguise.play(enrolled, start_s, SECONDS, seed)]
    for noise_deg in (0, 0.03):
        again = Disguise(noise_deg=noise_deg)
        for period_s in LOOPS_S:
            piece = Disguise().play(other, start_s, period_s)
            yield (
                f"loop of {period_s} s, noise {noise_deg}",
                period_s,
                [again.play(piece, 0, SECONDS)],
            )
        twice = [again.play(other, start_s, SECONDS, seed + each) for each in (0, 1)]
        yield f"again in a new stream, noise {noise_deg}", 0, twice
    followed = Disguise().play(enrolled, start_s, SECONDS)
    events = CempExtractor(followed.rate_hz).push(followed)
    if len(fixations := events[events[:, KIND] == FIXATION]) > 1:
        for eye in (steps, plant, noisy):
            yield f"artificial eye: {eye.__name__}", 0, [eye(followed, fixations, rng)]


def as_live(trace, number, eyes):
    stream = StreamInfo(stream_id=str(number), rate_hz=trace.rate_hz, eyes=eyes, source=Source.LIVE)
    gaze_deg = np.c_[trace.x_deg, trace.y_deg][:, None].astype(np.float32)
    return SampleBlock(stream, trace.time_ms, gaze_deg, trace.breaks)


def play(job):
    """For each trick, the times in its last stream at which it was verified."""
    seed, recipe, first, second = job
    scorer, enrolment = recipe.scorer, first.load()
    profile, found = scorer.profile([enrolment]), {}
    traces = trace_of(enrolment), trace_of(second.load())
    for name, due_s, streams in tricks(*traces, np.random.default_rng(seed)):
        verifier = Verifier(scorer, Expected.of({"ada": profile}, [enrolment], history=History()))
        for number, trace in enumerate(streams):
            verdicts = verifier.push(as_live(trace, number, enrolment.stream.eyes))
        found[name] = [each.stream_s - due_s for each in verdicts if each.state is State.VERIFIED]
    return found


def pairs(folds, kind):
    for recipe, entries in folds:
        own = {(e.person, e.session): e for e in entries if (e.dataset, e.task, e.day) == kind}
        for (person, session), entry in own.items():
            if session == "1" and (person, "2") in own:
                yield recipe, entry, own[person, "2"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    folds = folds_of(options.models)
    for task, kind in TASKS.items():
        jobs = [(seed, *pair) for seed, pair in enumerate(pairs(folds, kind))]
        outcomes = defaultdict(list)
        for found in Workers(jobs=options.jobs).map(play, jobs, task):
            for name, times_s in found.items():
                outcomes[name].append(times_s)
        print(f"{task}: streams ever verified; the last `verified`, after a loop first repeats")
        for name, streams in outcomes.items():
            last_s = [each[-1] for each in streams if each]
            late = f"median {np.median(last_s):g} s, at most {max(last_s):g} s" if last_s else ""
            print(f"  {name:60}{len(last_s):4} of {len(streams)}  {late}", flush=True)


if __name__ == "__main__":
    main()
