"""The stream benchmark's figures, from what became of each stream."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from gazeward_trainer.evaluation.model.bootstrap import share_interval
from gazeward_trainer.evaluation.model.playing import Played

SOON_S = 30.0

StreamFigures = dict[str, float | None]  # each name ends in its unit


@dataclass
class Outcomes:
    """What became of each stream. They are lists, so that several models' can be added up."""

    owners: list[Played] = field(default_factory=list)
    others: list[Played] = field(default_factory=list)


def verification_figures(outcomes: Outcomes) -> StreamFigures:
    waits_s = [np.inf if (s := each.first_verified_s) is None else s for each in outcomes.owners]
    admitted = [each for each in outcomes.others if each.verified_s]
    return {
        "owners": len(waits_s),
        **_share("owners_verified", outcomes.owners, lambda each: each.verified_s > 0),
        "owners_verified_within_30_s_share": _mean([each <= SOON_S for each in waits_s]),
        "median_time_to_verify_s": _median(waits_s),
        "owners_ever_rejected_share": _mean([each.ever_rejected for each in outcomes.owners]),
        "owners_failing_once_or_more_people": len(
            {e.enrolled for e in outcomes.owners if not e.verified_s}
        ),
        "impostors": len(outcomes.others),
        **_share("impostors_ever_verified", outcomes.others, lambda each: each.verified_s > 0),
        "impostors_ever_rejected_share": _mean([each.ever_rejected for each in outcomes.others]),
        "impostors_highest_confidence_share": max(
            (each.top_confidence for each in outcomes.others), default=None
        ),
        "false_accepts_on_the_worst_3_owners_share": _concentration(admitted),
    }


def takeover_figures(outcomes: Outcomes) -> StreamFigures:
    counted = [each for each in outcomes.others if each.verified_at_joint]
    catches_s = list(map(_catch_s, counted))
    controls = outcomes.owners
    hours = sum(each.length_s for each in controls) / 3600
    return {
        "takeovers": len(counted),
        **_share("caught_within_30_s", counted, lambda each: _catch_s(each) <= SOON_S),
        "caught_within_10_s_share": _mean([each <= 10 for each in catches_s]),
        "median_time_to_catch_s": _median(catches_s),
        "never_caught_share": _mean(np.isinf(catches_s).tolist()),
        "controls": len(controls),
        "controls_ever_rejected_share": _mean([each.ever_rejected for each in controls]),
        **_share("controls_time_verified", controls, lambda each: each.verified_s / each.length_s),
        "false_locks_per_hour": sum(each.locks for each in controls) / hours if hours else None,
        "new_sitting_within_20_s_share": _mean(
            [(each.new_sitting_s or np.inf) <= 20 for each in outcomes.others]
        ),
        "controls_split_into_sittings_share": _mean([each.sittings > 1 for each in controls]),
    }


def _catch_s(takeover: Played) -> float:
    return np.inf if takeover.caught_s is None else takeover.caught_s


def _share(name: str, streams: Sequence[Played], value: Callable[[Played], float]) -> StreamFigures:
    """A mean over streams, with its 95% interval over people."""
    values = list(map(value, streams))
    low, high = share_interval([(each.enrolled, each.sitter) for each in streams], values)
    return {f"{name}_share": _mean(values), f"{name}_from_share": low, f"{name}_to_share": high}


def _concentration(errors: Sequence[Played]) -> float | None:
    worst = Counter(each.enrolled for each in errors).most_common(3)
    return sum(count for _, count in worst) / len(errors) if errors else None


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None


def _median(values: Sequence[float]) -> float | None:
    """The median, or None if there are no values or half of them are infinite."""
    middle = float(np.median(values)) if values else np.inf
    return middle if np.isfinite(middle) else None
