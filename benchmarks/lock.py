"""The screen lock's own rule on real verdicts: false locks in an owner's day, and takeovers.

Owners are enrolled on one minute of reading, each of two in turn, and play another day's. The lock
has its defaults, and the owner gives the password 5 s after each lock.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from _folds import folds_of
from seat import Readers, junk

from gazeward_agent.lock.policy import LockPolicy
from gazeward_agent.lock.rule import LockRule
from gazeward_protocol.events import State
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.model.playing import Stream, joined

PASSWORD_S, TARGET_S = 5.0, 15.0
STRANGERS, STRANGER_MS = 4, 35_000
SWAPS_MS = {"no gap": 0, "5 s with no eye": 5000}


def locks(verdicts, *, trust, unlocked=False, owner_until_s=np.inf):
    """The time and cause of each lock. `unlocked`: the password was given at the start."""
    rule = LockRule(LockPolicy.of(trust_unlock=trust), 0.0)
    rule.afresh(0.0, password=unlocked)
    found = []
    for verdict in verdicts:
        now_s = verdict.stream_s
        if rule.is_locked and found[-1][0] + PASSWORD_S <= now_s <= owner_until_s:
            rule.afresh(now_s, password=True)
        said = {name: getattr(verdict, name) for name in ("state", "reason", "user", "sitting")}
        event = SimpleNamespace(**said, stream_id="", anyone=False)
        if (due := rule.see(event, now_s)) and not due.left_s:
            rule.locked()
            found.append((now_s, due.cause))
    return found


def takeover(verdicts, left_s, sat_s):
    """How the owner stood, and the stranger's seconds until the lock; None if it was locked."""
    times_s = [s for s, _ in locks(verdicts, trust=True, unlocked=True, owner_until_s=left_s)]
    if any(left_s - PASSWORD_S < each <= left_s for each in times_s):
        return None
    verified = [each.state is State.VERIFIED for each in verdicts if each.stream_s <= left_s]
    standing = "verified" if verified[-1] else "in doubt" if any(verified) else "trusted"
    return standing, min((s - sat_s for s in times_s if s > left_s), default=np.inf)


def measure(fold):
    readers, random = Readers(*fold), np.random.default_rng(0)
    scorer, load, people = readers.scorer, readers.load, readers.people
    days, takeovers = defaultdict(list), defaultdict(list)
    for place, owner in enumerate(people):
        enrolments = [{owner: scorer.profile([scorer.extract(load(owner, "2", s))])} for s in "12"]
        first, second = (load(owner, "3", session) for session in "12")
        day = Stream(scorer, joined([first, second]))
        for verdicts in map(day.verdicts, enrolments):
            for name, trust in (("without", False), ("with", True)):
                days[name].append((verdicts[-1].stream_s, locks(verdicts, trust=trust)))
        left_s = len(first) / 1000
        for number in range(1, STRANGERS + 1):
            stranger = load(people[(place + number) % len(people)], "3", "2")[:STRANGER_MS]
            for swap, gap_ms in SWAPS_MS.items():
                gap = [replace(first[:gap_ms], gaze_deg=first.gaze_deg[:gap_ms] * np.nan)]
                stream = Stream(scorer, joined([first, *gap[: bool(gap_ms)], stranger]))
                for expected in [*enrolments, {}]:  # with no enrolment, only `sitting` can tell
                    if found := takeover(stream.verdicts(expected), left_s, left_s + gap_ms / 1000):
                        takeovers[swap, found[0] if expected else "not enrolled"].append(found[1])
        chair = Stream(scorer, joined([first, junk(second, random)]))
        for expected in [*enrolments, {}]:
            if found := takeover(chair.verdicts(expected), left_s, left_s):
                takeovers["simulated junk", found[0] if expected else "not enrolled"].append(
                    found[1]
                )
    return days, takeovers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    found = list(Workers(jobs=options.jobs).map(measure, folds_of(options.models), "Locks"))
    for name in ("without", "with"):
        lengths_s, days = zip(*(day for own, _ in found for day in own[name]), strict=True)
        counts = np.array([len(day) for day in days])
        causes = Counter(str(cause) for day in days for _, cause in day)
        print(
            f"{len(days)} days of {np.mean(lengths_s):.0f} s, {name} --trust-unlock: "
            f"{counts.mean():.2f} false locks a day ({dict(causes)}); days with 0, 1, 2...: "
            f"{np.bincount(counts).tolist()}, so {(counts <= 1).mean():.1%} have one at most."
        )
    for kind in sorted({kind for _, own in found for kind in own}):
        delays_s = np.concatenate([own[kind] for _, own in found])
        print(
            f"Takeover ({kind[0]}), owner {kind[1]}: of {len(delays_s)}, "
            f"{(delays_s <= TARGET_S).mean():.1%} are locked within {TARGET_S:g} s and "
            f"{np.isfinite(delays_s).mean():.1%} at all, in a median {np.median(delays_s):g} s."
        )


if __name__ == "__main__":
    main()
