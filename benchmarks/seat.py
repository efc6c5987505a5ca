"""A shared seat, on another day: ten enrolled, an empty chair, an hour of tries, a long queue."""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from _folds import folds_of

from gazeward_agent.decision.tries import Tries
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.events import State
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.model.playing import Stream, joined

ENROLLED = 10
CLOSEST_SHARE = 0.08  # an hour of tries takes a second to play, so only these pairs get one
PARTICIPANTS, MINUTES_EACH = 40, 5


class Readers:
    """A fold's people who read on two days. The first session of the first day is enrolled."""

    def __init__(self, recipe, entries):
        self.scorer = recipe.scorer
        self._entries = {
            (e.person, e.day, e.session): e
            for e in entries
            if (e.dataset, e.task) == ("gazebase", "TEX")
        }
        self.people = sorted({person for person, day, _ in self._entries if day == "3"})
        self.load = cache(lambda *key: self._entries[key].load()[:60_000])
        self.stream = cache(lambda *key: Stream(self.scorer, self.load(*key)))
        extracted = {p: self.scorer.extract(self.load(p, "2", "1")) for p in self.people}
        self.profiles = {p: self.scorer.profile([each]) for p, each in extracted.items()}

    def all_of(self, person):
        return [self.load(person, day, session) for day in "23" for session in "12"]


def first_verified_s(verdicts):
    return next((v.stream_s for v in verdicts if v.state is State.VERIFIED), np.inf)


def ten_enrolled(readers):
    """For two galleries: each minute's time to the right name, and whether it got a wrong one."""
    colleagues, strangers = [], []
    for names in (readers.people[:ENROLLED], readers.people[-ENROLLED:]):
        gallery = {name: readers.profiles[name] for name in names}
        site = readers.scorer.at_site(gallery)
        for sitter in readers.people:
            for session in "12":
                verdicts = readers.stream(sitter, "3", session).verdicts(gallery, site)
                wrong = any(each.user not in (None, sitter) for each in verdicts)
                right_s = first_verified_s(each for each in verdicts if each.user == sitter)
                (colleagues if sitter in gallery else strangers).append((right_s, wrong))
    return colleagues, strangers


def junk(like, random):
    """A simulated empty chair: sudden steps, seen 0.4 s in every 1.3 s."""
    steps_deg = random.normal(0, 0.7, (-(-len(like) // 200), 1, 2)).repeat(200, axis=0)[: len(like)]
    junk_deg = (steps_deg + random.normal(0, 0.03, steps_deg.shape)).astype(np.float32)
    junk_deg[(np.arange(len(like)) + random.integers(1300)) % 1300 >= 400] = np.nan
    return replace(like, gaze_deg=junk_deg)


def empty_chair(readers):
    """How long `verified` lasts on junk."""
    random, lasted_s = np.random.default_rng(0), []
    for person in readers.people:
        owner = readers.load(person, "3", "1")[:30_000]
        verifier = Verifier(readers.scorer, Expected({person: readers.profiles[person]}))
        verdicts = verifier.push(joined([owner, junk(owner, random)]))
        if verdicts[59].state is State.VERIFIED:
            lasted_s.append(max(v.stream_s for v in verdicts if v.state is State.VERIFIED) - 29.5)
    return lasted_s


def hour_of_tries(readers):
    """The number of pairs, and for the closest, whether the impostor ever gets in.

    A try is a new stream of 5 to 40 s, cut at random from the impostor's four recordings.
    """
    scorer, people, random = readers.scorer, readers.people, np.random.default_rng(0)
    profiles = list(readers.profiles.values())
    closeness = np.array(
        [
            np.fmax.reduce(
                [scorer.window_scores(scorer.extract(r), profiles, None)[1][0] for r in own]
            )
            for own in map(readers.all_of, people)
        ]
    )
    np.fill_diagonal(closeness, -np.inf)
    pairs, got_in = len(people) * (len(people) - 1), []
    for place in np.argsort(-closeness, axis=None)[: round(CLOSEST_SHARE * pairs)]:
        sitter, enrolled = divmod(place, len(people))
        tries, expected = Tries(), {"": profiles[enrolled]}
        streams = excerpts(scorer, readers.all_of(people[sitter]), random)
        got_in.append(
            any(first_verified_s(s.verdicts(expected, None, tries)) < np.inf for s in streams)
        )
    return pairs, got_in


def excerpts(scorer, recordings, random):
    left_s = 3600
    while left_s > 0:
        recording, seconds = recordings[random.integers(len(recordings))], random.uniform(5, 40)
        length = round(seconds * recording.stream.rate_hz)
        start = random.integers(max(1, len(recording) - length))
        yield Stream(scorer, recording[start : start + length])
        left_s -= seconds


def long_queue(readers):
    """For every third owner, the time to verify on a fresh seat and after the participants.

    The fold's other people take turns as participants, each with two minutes of gaze repeated.
    """
    waits_s = []
    for owner in readers.people[::3]:
        expected, tries = {owner: readers.profiles[owner]}, Tries()
        others = [person for person in readers.people if person != owner]
        for number in range(PARTICIPANTS * MINUTES_EACH):
            sitter = others[number // MINUTES_EACH % len(others)]
            readers.stream(sitter, "3", "12"[number % 2]).verdicts(expected, None, tries)
        own = readers.stream(owner, "3", "1")
        waits_s.append(
            [first_verified_s(own.verdicts(expected, None, t)) for t in (Tries(), tries)]
        )
    return waits_s


def measure(fold):
    readers = Readers(*fold)
    return [study(readers) for study in (ten_enrolled, empty_chair, hour_of_tries, long_queue)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    found = Workers(jobs=options.jobs).map(measure, folds_of(options.models), "Seats")
    tens, chairs, hours, queues = zip(*found, strict=True)
    colleagues, strangers = (np.concatenate(each) for each in zip(*tens, strict=True))
    print(
        f"Ten enrolled: of {len(colleagues)} minutes, {np.isfinite(colleagues[:, 0]).mean():.1%} "
        f"get the right name, in a median {np.median(colleagues[:, 0]):g} s, and "
        f"{colleagues[:, 1].mean():.2%} another's. Of {len(strangers)} strangers' minutes, "
        f"{strangers[:, 1].mean():.2%} get a name."
    )
    lasted_s = np.concatenate(chairs)
    print(f"Junk ends `verified` within {lasted_s.max():g} s for {len(lasted_s)} owners.")
    pairs, got_in = zip(*hours, strict=True)
    print(
        f"An hour of tries, closest {sum(map(len, got_in))} of {sum(pairs)} pairs: "
        f"{sum(map(sum, got_in)) / sum(pairs):.2%} of all get in, "
        f"{sum(sum(each[len(each) // 2 :]) for each in got_in)} from the farther half of those."
    )
    before, after = (np.concatenate(queues) <= 15).sum(axis=0)
    print(
        f"Of {sum(map(len, queues))} owners, {before} are verified in 15 s on a fresh seat, and "
        f"{after} after {PARTICIPANTS} participants of {MINUTES_EACH} minutes."
    )


if __name__ == "__main__":
    main()
