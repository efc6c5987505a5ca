"""The sittings benchmark on the shipped model, each lab by rules that were fitted without it."""

import argparse
import time
from pathlib import Path
from statistics import fmean

from _data import SITTINGS
from _folds import lab_recipe

from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.workers import Workers, feature_cache
from gazeward_trainer.evaluation.sittings.study import sittings_study

HEADLINE = ("marseille-dots", "telaviv-pictures", "luebeck-video")


def shown(name, value):
    if value is None:
        return "-"
    return f"{100 * value:.1f}%" if name.endswith("_share") else f"{value:.3g}"


def print_table(title, columns, *, with_mean):
    print(f"\n{title}: {', '.join(columns)}{', and their mean' * with_mean}")
    for name in next(iter(columns.values())):
        values = [each[name] for each in columns.values()]
        if None not in values:
            values += [fmean(values)] * with_mean
            print(f"  {name:62}", *(f"{shown(name, each):>7}" for each in values), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=HEADLINE, help="folders in build/sittings")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--swap-s", type=float, default=5.0)
    parser.add_argument("--without", action="append", default=[], help="a person, such as p07")
    parser.add_argument("--jobs", type=int, default=-1)
    options, started_s, tables = parser.parse_args(), time.perf_counter(), {}
    workers = Workers(jobs=options.jobs, cache=feature_cache())
    for name in options.sets:
        found = discover(SITTINGS / name)
        entries = [each for each in found if not each.person.endswith(tuple(options.without))]
        recipe = lab_recipe(entries, model=options.model, swap_s=options.swap_s)
        for result in sittings_study(recipe, entries, workers):
            for scenario, figures in result.scenarios.items():
                tables.setdefault(f"{result.interval}, {scenario}", {})[name] = figures
    for title, columns in tables.items():
        print_table(title, columns, with_mean=len(columns) > 1)
    print(f"\nThat took {time.perf_counter() - started_s:.0f} s.")


if __name__ == "__main__":
    main()
