"""What `enroll --keep-fresh` gains across tasks, and whether anyone else's gaze ever gets in.

Each model is tested on people whom it was not fitted on. The labs are tested with the first model,
each with the thresholds that were fitted without it.
"""

import argparse
import math
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

from _data import DATA
from _folds import folds_of

from gazeward_agent.enrolment import refresh
from gazeward_agent.enrolment.collecting import MIN_GAZE_S, SEQUEL_S, Collector, Excerpt
from gazeward_agent.recordings.eyes import tracked_eyes
from gazeward_agent.scoring.identification import margins
from gazeward_agent.store import Enrolment
from gazeward_agent.store.archive import MAX_LATER_S
from gazeward_protocol.events import State
from gazeward_trainer.datasets import discover
from gazeward_trainer.evaluation.model.held_out import lab_among
from gazeward_trainer.evaluation.model.playing import Stream, joined

ENROLLED = datetime(2026, 1, 5, 9, tzinfo=UTC)
TAKEOVER_S, VISIT_S = 20, 10
IMPOSTORS_EACH = 8  # who try a refreshed enrolment


class Owner:
    def __init__(self, scorer, recording):
        self.scorer, self.profile = scorer, profile_of(scorer, [recording])
        self.enrolment = Enrolment("owner", ENROLLED, [recording], consented=ENROLLED)
        self.anchor = refresh.Anchor.of(scorer, self.profile, self.profile)

    def excerpts(self, recording):
        """What the agent sets aside."""
        collector = Collector(["owner"])
        verdicts = Stream(self.scorer, recording).verdicts({"owner": self.profile})
        return collector.push(recording, verdicts) + collector.finish()

    def after(self, recording, seen):
        enrolment = self.enrolment
        for excerpt in self.excerpts(recording):
            enrolment = refresh.refreshed(self.scorer, enrolment, self.anchor, excerpt, seen)
        return enrolment

    def takes(self, excerpt):
        offer = refresh.Offer.of(self.scorer, excerpt)
        return refresh.vouched(self.scorer, self.anchor, offer) is not None

    def takes_in(self, before, foreign, *after):
        """Whether any sample of `foreign` is added, when these follow one another with no gap."""
        whole = joined([before, foreign, *after])
        first_ms, last_ms = whole.time_ms[[len(before), len(before) + len(foreign) - 1]]
        return any(
            ((first_ms <= each.gaze.time_ms) & (each.gaze.time_ms <= last_ms)).any()
            and self.takes(each)
            for each in self.excerpts(whole)
        )


def profile_of(scorer, recordings):
    return scorer.profile(recordings)


def span(recording, start_s, end_s):
    return recording[slice(*(round(s * recording.stream.rate_hz) for s in (start_s, end_s)))]


def length_s(recording):
    return len(recording) / recording.stream.rate_hz


def recordings(entries, dataset, task="TEX", day="1", session="1"):
    wanted = (dataset, task, day, session)
    return {e.person: e.load() for e in entries if (e.dataset, e.task, e.day, e.session) == wanted}


def as_if_verified(recording):
    """The shortest and longest excerpts, had the agent verified every moment."""
    room_s = max(length_s(recording) - SEQUEL_S, length_s(recording) / 2)
    for gaze_s in {min(MIN_GAZE_S, room_s), min(MAX_LATER_S, room_s)}:
        for start_s in {0, room_s - gaze_s}:
            end_s = start_s + gaze_s
            sequel = span(recording, end_s, end_s + SEQUEL_S)
            yield Excerpt("owner", span(recording, start_s, end_s), sequel)


def impostors(scorer, owners, sitters, tally):
    """The rule alone must refuse them, since added gaze might get an impostor verified."""
    for sitter, recording in sitters.items():
        others = [owner for person, owner in owners.items() if person != sitter]
        taken = set()
        for excerpt in as_if_verified(recording):
            gaze = scorer.encoded(excerpt.gaze)
            for eye in tracked_eyes([gaze]):
                llrs = margins(scorer, gaze.of_eye(eye), [owner.profile for owner in others])[0]
                for owner, llr in zip(others, llrs.tolist(), strict=True):
                    margin = llr - owner.anchor.threshold
                    tally["closest"] = max(tally.get("closest", -math.inf), margin)
                    if margin >= 0 and owner.takes(excerpt):
                        taken.add(owner)
        tally.update({"impostors": len(others), "impostors added": len(taken)})


def intrusions(owners, sitters, tally):
    """Against each owner whose own sitting is added; the others' add nothing to begin with."""
    for person, own in sitters.items():
        if (owner := owners.get(person)) is None:
            continue
        added = any(map(owner.takes, owner.excerpts(own)))
        tally.update({"owners": 1, "owners added": added})
        if not added:
            continue
        # Early enough for what follows to fall within an excerpt
        joint_s = min(length_s(own), MIN_GAZE_S + SEQUEL_S)
        before, after = span(own, 0, joint_s), span(own, joint_s, MAX_LATER_S + SEQUEL_S - VISIT_S)
        for sitter, other in sitters.items():
            alike = (other.stream.rate_hz, other.stream.eyes) == (
                own.stream.rate_hz,
                own.stream.eyes,
            )
            if sitter == person or not alike:
                continue
            tally["takeovers"] += 1
            tally["takeovers added"] += owner.takes_in(
                before, span(other, 0, SEQUEL_S + TAKEOVER_S)
            )
            if length_s(after) >= SEQUEL_S:
                tally["visits"] += 1
                tally["visits added"] += owner.takes_in(before, span(other, 0, VISIT_S), after)


def safety(scorer, owners, sitters, tally):
    impostors(scorer, owners, sitters, tally)
    intrusions(owners, sitters, tally)


def gain(scorer, owners, seen, probes, tally):
    minutes = {person: Stream(scorer, span(each, 0, 60)) for person, each in probes.items()}

    def verified(sitter, profile):
        """The share of the minute."""
        return fmean(
            v.state is State.VERIFIED for v in minutes[sitter].verdicts({"owner": profile})
        )

    for person in probes:
        owner = owners[person]
        enrolment = owner.after(seen[person], ENROLLED)
        profiles = {
            "without it": owner.profile,
            "with it": profile_of(scorer, enrolment.recordings),
            "with `--add` of the same dots": profile_of(
                scorer, [*enrolment.original, seen[person]]
            ),
        }
        for title, profile in profiles.items():
            tally[f"owners verified {title}"].append(verified(person, profile))
        tally["owners whose dots were added"].append(bool(enrolment.later))
        others = [other for other in probes if other != person] if enrolment.later else []
        for other in others[:IMPOSTORS_EACH]:
            for title in ("without it", "with it"):
                tally[f"their impostors verified {title}"].append(verified(other, profiles[title]))


def owners_of(scorer, enrolled, among):
    return {person: Owner(scorer, each) for person, each in enrolled.items() if person in among}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL")
    folds, gains, rows = (
        folds_of(parser.parse_args().models),
        defaultdict(list),
        defaultdict(Counter),
    )
    for recipe, own in folds:
        scorer, probes = recipe.scorer, recordings(own, "bioeye", "RAN", session="2")
        both = [entry for entry in own if entry.person in probes]
        owners = owners_of(scorer, recordings(both, "bioeye"), probes)
        dots, reading = recordings(both, "bioeye", "RAN"), recordings(both, "bioeye", session="2")
        gain(scorer, owners, dots, probes, gains)
        safety(scorer, owners, dots, rows["BioEye, dots"])
        safety(scorer, owners, reading, rows["BioEye, reading"])
        later = recordings(own, "gazebase", day="3")
        owners = owners_of(scorer, recordings(own, "gazebase", day="2"), later)
        safety(scorer, owners, later, rows["GazeBase, another day"])
    recipe, everyone = folds[0][0], discover([DATA / "labs"])
    model = recipe.scorer.model
    for dataset in sorted({entry.dataset for entry in everyone}):
        own = [entry for entry in everyone if entry.dataset == dataset]
        scorer = replace(recipe, without_lab=lab_among(own, model)).scorer
        later = recordings(own, dataset, "any", session="2")
        owners = owners_of(scorer, recordings(own, dataset, "any"), later)
        safety(scorer, owners, later, rows[dataset])

    print("Enrolled on reading, one session of dots seen, and a minute of the next session's dots:")
    for title, outcomes in gains.items():
        ever = sum(map(bool, outcomes))
        time = f", for {fmean(outcomes):.0%} of the time" if "verified" in title else ""
        print(f"  {title}: {ever} of {len(outcomes)}{time}")
    kinds = ("owners", "impostors", "takeovers", "visits")
    print(f"\n{'Gaze added, of':24}{''.join(f'{kind:>14}' for kind in kinds)}  closest impostor")
    for title, tally in rows.items():
        cells = "".join(f"{tally[f'{kind} added']} of {tally[kind]}".rjust(14) for kind in kinds)
        print(f"{title:24}{cells}  {tally['closest']:+.1f} of +{refresh.WIDE_MARGIN:.1f}")


if __name__ == "__main__":
    main()
