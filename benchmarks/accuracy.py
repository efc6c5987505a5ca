"""The figures of docs/accuracy.md: each model on the people it was not fitted on, then pooled."""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from _data import DATA
from _folds import folds_of

from gazeward_agent.decision.tries import Tries
from gazeward_agent.settings import CoreSettings
from gazeward_protocol.events import State
from gazeward_trainer import metrics
from gazeward_trainer.api import EvaluationSettings, as_text, discover, evaluate
from gazeward_trainer.evaluation import streams
from gazeward_trainer.evaluation.held_out import observe_all
from gazeward_trainer.evaluation.pairing import Block, Condition, window_conditions
from gazeward_trainer.evaluation.playing import Stream
from gazeward_trainer.evaluation.scores import pooled
from gazeward_trainer.evaluation.windows import Reliability, score_block
from gazeward_trainer.extraction import Workers

ANOTHER_DAY = "gazebase TEX, day 2 to 3"
SECONDS = (5, 10, 20, 60)
CLOSEST_SHARE = 0.08  # an hour of tries takes a second to play, so only these pairs get one


def windows(folds, workers, plot):
    tables = defaultdict(lambda: defaultdict(list))
    for recipe, entries in folds:
        twice = [e for e in entries if e.path.is_relative_to(DATA / e.dataset)]
        observed, _ = observe_all(twice, recipe, workers)
        for condition in window_conditions(observed):
            for block in condition.blocks:
                found = score_block(recipe, block, observed, SECONDS, workers)
                for seconds, scores in zip(SECONDS, found, strict=True):
                    tables[str(condition.setting)][seconds].append(scores)
    print(f"At {SECONDS} s: EER %; Cllr; its minimum; windows too empty to score, %")
    for setting, by_length in sorted(tables.items()):
        people = {each.people[mate] for each in by_length[5] for mate in each.mates}
        scores = [pooled(each) for each in by_length.values()]
        rows = (
            [f"{100 * metrics.eer(*each):.2f}" for each in scores],
            [f"{metrics.cllr(*each):.3f}" for each in scores],
            [f"{metrics.min_cllr(*each):.3f}" for each in scores],
            [f"{100 * np.isnan(genuine).mean():.1f}" for genuine, _ in scores],
        )
        print(f"{setting} ({len(people)} people):", "; ".join(" / ".join(row) for row in rows))
    if plot:
        draw_reliability(tables[ANOTHER_DAY], plot)


def draw_reliability(by_length, path):
    from matplotlib.figure import Figure

    axes = Figure(figsize=(4.2, 4), layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], color="0.7")
    for seconds in SECONDS[:3]:
        curve = Reliability.of(*pooled(by_length[seconds]))
        axes.plot(curve.claimed, curve.observed, "o-", label=f"{seconds} s")
    axes.set(xlabel="Confidence", ylabel="Share that was the owner", title="Another day")
    axes.legend()
    axes.figure.savefig(path, dpi=90)


def played(folds, workers, scenarios, condition_of):
    by_fold = [streams.play(recipe, condition_of(own), scenarios, workers) for recipe, own in folds]
    for scenario in scenarios:
        parts = [each[scenario] for each in by_fold]
        whole = streams.Outcomes(
            [one for part in parts for one in part.owners],
            [one for part in parts for one in part.others],
        )
        figures = streams.summary(scenario, whole).items()
        print(f"{scenario.name}:", ", ".join(f"{n} {shown(n, v)}" for n, v in figures), flush=True)


def named(setting):
    return lambda entries: next(c for c in window_conditions(entries) if str(c.setting) == setting)


def watching(entries):
    """The first session's reading and dots are enrolled, and the second's video or game plays."""
    people = {entry.person for entry in entries}
    more = discover([DATA / "bioeye", DATA / "bioeye-more", DATA / "gazebase-tasks"])
    own = [entry for entry in more if entry.person in people and entry.day == "1"]
    probes = tuple(e for e in own if e.task in ("VD1", "BLG") and e.session == "2")
    galleries = (
        tuple(e for e in own if (e.task, e.session) == (task, "1")) for task in ("TEX", "RAN")
    )
    return Condition(None, tuple(Block(gallery, probes) for gallery in galleries))


def tasks(folds, workers):
    for setting in ("bioeye RAN, same day", "bioeye TEX to RAN, same day"):
        played(folds, workers, [streams.Scenario(setting)], named(setting))
    played(folds, workers, [streams.Scenario("video or a game", added=True)], watching)


def labs(matcher, workers):
    """The shipped model, with each lab's calibration and thresholds fitted without that lab."""
    settings = EvaluationSettings(studies=("labs",), core=CoreSettings(matcher=matcher))
    print(as_text(evaluate(discover([DATA / "labs"]), settings, workers).figures))


def shown(name, value):
    if value is None:
        return "-"
    return f"{100 * value:.2f}%" if name.endswith("_share") else f"{value:.4g}"


def hour_of_tries(fold):
    """For each pair, closest first: is the impostor ever verified, with tries counted and not?

    A try is a new stream of 5 to 40 s, cut at random from the impostor's four recordings.
    """
    recipe, entries = fold
    scorer, random = recipe.scorer, np.random.default_rng(0)
    people = sorted({entry.person for entry in entries if entry.day == "3"})
    own = {p: [e.load() for e in entries if e.person == p and e.day in "23"] for p in people}
    profiles = [scorer.profile([scorer.observe(own[person][0])]) for person in people]
    closeness = np.array(
        [
            np.fmax.reduce(
                [scorer.window_scores(scorer.observe(r), profiles, None)[1][0] for r in own[p]]
            )
            for p in people
        ]
    )
    np.fill_diagonal(closeness, -np.inf)
    pairs = len(people) * (len(people) - 1)
    outcomes = []
    for place in np.argsort(-closeness, axis=None)[: round(CLOSEST_SHARE * pairs)]:
        sitter, enrolled = divmod(place, len(people))
        tries = list(excerpts(scorer, own[people[sitter]], random))
        outcomes.append([gets_in(tries, profiles[enrolled], count) for count in (Tries(), None)])
    return pairs, np.array(outcomes)


def excerpts(scorer, recordings, random):
    left_s = 3600
    while left_s > 0:
        recording, seconds = recordings[random.integers(len(recordings))], random.uniform(5, 40)
        length = round(seconds * recording.stream.rate_hz)
        start = random.integers(max(1, len(recording) - length))
        yield Stream(scorer, recording[start : start + length])
        left_s -= seconds


def gets_in(tries, profile, count):
    return any(
        v.state is State.VERIFIED
        for each in tries
        for v in each.verdicts({"": profile}, tries=count)
    )


def tries(folds, workers):
    pairs, outcomes = zip(*workers.map(hour_of_tries, folds, "Tries"), strict=True)
    counted, uncounted = sum(each.sum(axis=0) for each in outcomes) / sum(pairs)
    distant = sum(each[len(each) // 2 :, 0].sum() for each in outcomes)
    print(
        f"An hour of tries, closest {sum(map(len, outcomes))} of {sum(pairs)} pairs: {counted:.2%} "
        f"of all get in ({distant} from the more distant half of those played); at least "
        f"{uncounted:.2%} if tries were not counted."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument(
        "--study",
        action="append",
        choices=["windows", "streams", "setups", "tasks", "labs", "tries"],
    )
    parser.add_argument("--matcher")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--plot", type=Path, help="where to save the reliability plot")
    options = parser.parse_args()
    folds, workers = folds_of(options.models, options.matcher), Workers(jobs=options.jobs)
    gazebase = [
        (recipe, [e for e in own if (e.dataset, e.task) == ("gazebase", "TEX")])
        for recipe, own in folds
    ]
    studies = {
        "windows": partial(windows, folds, workers, options.plot),
        "streams": partial(played, gazebase, workers, streams.USUAL, named(ANOTHER_DAY)),
        "setups": partial(played, gazebase, workers, streams.ALTERED, named(ANOTHER_DAY)),
        "tasks": partial(tasks, folds, workers),
        "labs": partial(labs, options.matcher, workers),
        "tries": partial(tries, gazebase, workers),
    }
    for name in options.study or studies:
        studies[name]()


if __name__ == "__main__":
    main()
