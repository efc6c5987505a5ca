"""Impostors at the threshold of a check with dots, in labs that the thresholds never saw.

Those labs recorded no targets, so the dots are taken as followed, and the gaze is the first 15 s
of each lab's own task. Everyone is tried against everyone else's first recording.
"""

from _data import DATA

from gazeward_agent.check import relief
from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_protocol.events import State
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.pairing import grouped
from gazeward_trainer.evaluation.model.held_out import lab_among
from gazeward_trainer.evaluation.model.playing import Stream


def impostors_verified(model, entries):
    scorer = Scorer(model, CoreSettings(), lab_among(entries, model))
    scorer = scorer.lowered(relief(scorer))
    people = grouped(entries, lambda entry: entry.person)
    profiles = {person: scorer.profile([own[0].load()]) for person, own in people.items()}
    for person, own in people.items():
        gaze = own[-1].load()
        stream = Stream(scorer, gaze[: round(scorer.levels.check_s * gaze.stream.rate_hz)])
        for other, profile in profiles.items():
            if other != person and profile.for_eyes(gaze.stream.eyes):
                verdicts = stream.verdicts({other: profile})
                yield any(each.state is State.VERIFIED for each in verdicts)


if __name__ == "__main__":
    for name, entries in grouped(discover([DATA / "labs"]), lambda entry: entry.dataset).items():
        found = list(impostors_verified(load_model(), entries))
        print(f"{name}: {sum(found)} of {len(found)} impostors", flush=True)
