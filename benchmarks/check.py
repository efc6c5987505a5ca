"""Checks with dots, on BioEye's jumping dots and their recorded targets.

    python benchmarks/check.py build/fold1 build/fold2 build/fold3 build/fold4

Each person is tested by a model that was not fitted on them, and is enrolled on the other
session's reading and dots. Impostors follow their own dots, as a live one would.
"""

import lzma
import random
import sys
from collections import Counter

import numpy as np
from _folds import folds_of

from gazeward_agent.check import Check
from gazeward_agent.liveness.challenge import DWELL_S, LIVE_NATS, DotBet, Landing, next_place
from gazeward_agent.verifier import Expected
from gazeward_bridge.geometry import from_fractions
from gazeward_bridge.settings import ScreenSettings
from gazeward_protocol.checks import CheckReason

RATE_HZ, DOTS, LONGEST_S, TRIES = 250, 99, 15, 100_000
TO_DEG = from_fractions(ScreenSettings(width_mm=474, height_mm=297, distance_mm=550))
SHARES = np.linspace(0, 1, 201)
STARTS = range(1, DOTS - LONGEST_S, 16)  # the dots at which an owner's checks begin
IMPOSTORS = 6  # against each enrolment


class Run:
    """One recording of dots. A dot stands for a second, and the first is in the middle."""

    def __init__(self, entry):
        self.gaze = entry.load()
        with lzma.open(entry.path, "rt") as file:
            targets_deg = np.loadtxt(file.readlines()[1 + RATE_HZ // 2 :: RATE_HZ], usecols=(4, 5))
        grid_deg = TO_DEG(np.column_stack([SHARES, SHARES]))
        self.places = [
            (np.interp(x, grid_deg[:, 0], SHARES), np.interp(-y, -grid_deg[:, 1], SHARES))
            for x, y in targets_deg
        ]

    def landings(self, lag_s=0.0, gain=1.0, offset_deg=0.0):
        gaze_deg = self.gaze.gaze_deg[:, 0] * gain + offset_deg
        since_s, lag = np.arange(RATE_HZ) / RATE_HZ, round(lag_s * RATE_HZ)
        starts = (max(dot * RATE_HZ - lag, 0) for dot in range(DOTS))
        return [Landing.of(since_s, gaze_deg[at : at + RATE_HZ], RATE_HZ) for at in starts]

    def check(self, scorer, expected, first):
        """The answer, and after how many seconds it came."""
        check = Check(scorer, expected, first * DWELL_S, dots=True)
        for dot in range(first, first + LONGEST_S):
            check.show(self.places[dot], dot * DWELL_S)
            block = self.gaze[dot * RATE_HZ + (dot > first) : (dot + 1) * RATE_HZ + 1]
            if answer := check.push(block, (dot + 1) * DWELL_S):
                return answer, dot + 1 - first
        return check.give_up(), LONGEST_S


def dots_to_live(places, landings):
    following = DotBet()
    for count, pair in enumerate(zip(places, landings, strict=False), 1):
        following.add(*pair)
        if abs(following.nats) >= LIVE_NATS:
            return count if following.nats > 0 else np.inf
    return np.inf


def liveness(runs):
    for what, fault in {
        "as recorded": {},
        "with 150 ms of display lag": {"lag_s": 0.15},
        "with an offset of 2 degrees on both axes, and 10% of gain": {"gain": 1.1, "offset_deg": 2},
        "on a screen of 0.6 times the size": {"gain": 0.6},
    }.items():
        counts = [
            dots_to_live(run.places[first:][:LONGEST_S], landings[first:])
            for run in runs
            for landings in [run.landings(**fault)]
            for first in range(1, DOTS - LONGEST_S, 8)
        ]
        within = np.mean(np.array(counts)[:, None] <= (6, LONGEST_S), axis=0)
        print(f"Live, {what}: {within[0]:.1%} of {len(counts)} in 6 s, {within[1]:.1%} in 15 s")


def playback(runs):
    """A recording, a loop of 2 to 5 s of it, or its seconds in any order, against fresh dots."""
    source, everyone, passed = random.Random(0), [run.landings() for run in runs], 0
    for number in range(TRIES):
        own = source.choice(everyone)[source.randrange(DOTS - LONGEST_S) :][:LONGEST_S]
        kinds = own, own[: source.randint(2, 5)] * LONGEST_S, source.sample(own, len(own))
        passed += dots_to_live(fresh_places(source), kinds[number % 3][:LONGEST_S]) < np.inf
    print(f"Recordings, loops and rebuilt gaze that pass as live: {passed} of {TRIES}")


def fresh_places(source, place=None):
    while True:
        yield (place := next_place(place, source))


def identity(scorer, entries, runs, owners, impostors):
    source = random.Random(0)
    for entry, run in runs.items():
        other = [e for e in entries if e.person == entry.person and e.session != entry.session]
        if {each.task for each in other} != {"TEX", "RAN"}:
            continue
        recordings = [each.load() for each in other]
        enrolled = Expected.of({"": scorer.profile(recordings)}, recordings)

        def check(whose, first, enrolled=enrolled):
            return whose.check(
                scorer, Expected(enrolled.profiles, enrolled=enrolled.enrolled), first
            )

        owners += [check(run, first) for first in STARTS]
        others = [own for e, own in runs.items() if e.person != entry.person]
        impostors += [check(own, source.choice(STARTS)) for own in source.sample(others, IMPOSTORS)]


def main():
    everyone, owners, impostors = [], [], []
    for recipe, entries in folds_of(sys.argv[1:]):
        entries = [e for e in entries if "_30min_dv" in str(e.path)]
        runs = {entry: Run(entry) for entry in entries if entry.task == "RAN"}
        everyone += runs.values()
        identity(recipe.scorer, entries, runs, owners, impostors)
    times_s = [s if answer is CheckReason.MATCH else np.inf for answer, s in owners]
    print(f"Owners: {np.isfinite(times_s).mean():.1%} of {len(owners)} pass")
    print(f"The median owner takes {np.median(times_s):g} s")
    for who, answers in (("Owners", owners), ("Impostors", impostors)):
        print(who, {str(k): n for k, n in Counter(answer for answer, _ in answers).items()})
    liveness(everyone)
    playback(everyone)


if __name__ == "__main__":
    main()
