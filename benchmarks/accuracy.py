"""The figures of docs/accuracy.md: each model on the people it was not fitted on, then pooled."""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from _data import DATA
from _folds import folds_of
from _setups import SETUPS

from gazeward_agent.settings import CoreSettings
from gazeward_trainer import metrics
from gazeward_trainer.api import EvaluationSettings, as_text, discover, evaluate
from gazeward_trainer.datasets.pairing import Block, Condition, window_conditions
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.model import streams
from gazeward_trainer.evaluation.model.held_out import observe_all
from gazeward_trainer.evaluation.model.scenarios import USUAL, Scenario
from gazeward_trainer.evaluation.model.windows import Reliability, score_block
from gazeward_trainer.evaluation.scores import pooled

ANOTHER_DAY = "gazebase TEX, day 2 to 3"
SECONDS = (5, 10, 20, 60)


def windows(folds, workers, plot):
    tables = defaultdict(lambda: defaultdict(list))
    for recipe, entries in folds:
        twice = [e for e in entries if e.path.is_relative_to(DATA / e.dataset)]
        extracted, _ = observe_all(twice, recipe, workers)
        for condition in window_conditions(extracted):
            for block in condition.blocks:
                found = score_block(recipe, block, extracted, SECONDS, workers)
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
    enrolled = {e.person for e in own if (e.task, e.session) == ("TEX", "1")}
    watched = (e for e in own if e.task in ("VD1", "BLG") and e.session == "2")
    probes = tuple(e for e in watched if e.person in enrolled)
    galleries = (
        tuple(e for e in own if (e.task, e.session) == (task, "1")) for task in ("TEX", "RAN")
    )
    return Condition(None, tuple(Block(gallery, probes) for gallery in galleries))


def tasks(folds, workers):
    for setting in ("bioeye RAN, same day", "bioeye TEX to RAN, same day"):
        played(folds, workers, [Scenario(setting)], named(setting))
    played(folds, workers, [Scenario("video or a game", added=True)], watching)


def labs(matcher, workers):
    """The shipped model, with each lab's calibration and thresholds fitted without that lab."""
    settings = EvaluationSettings(studies=("labs",), core=CoreSettings(matcher=matcher))
    print(as_text(evaluate(discover([DATA / "labs"]), settings, workers).figures))


def shown(name, value):
    if value is None:
        return "-"
    return f"{100 * value:.2f}%" if name.endswith("_share") else f"{value:.4g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument(
        "--study",
        action="append",
        choices=["windows", "streams", "setups", "tasks", "labs"],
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
        "streams": partial(played, gazebase, workers, USUAL, named(ANOTHER_DAY)),
        "setups": partial(played, gazebase, workers, SETUPS, named(ANOTHER_DAY)),
        "tasks": partial(tasks, folds, workers),
        "labs": partial(labs, options.matcher, workers),
    }
    for name in options.study or studies:
        studies[name]()


if __name__ == "__main__":
    main()
