"""Rewrites the manifest parts of a model of format 1, 2 or 3 as those of format 4.

Its LLRs stay as they were. This works on plain JSON values, so that it need not follow the code.
"""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

_IMITATED_LABS_MARGIN = 1.0  # format 1's thresholds saw no other lab, and real ones admit more
_SITTING_MARGIN = 1.0  # all their thresholds were for a minute of a stranger's gaze
# Format 4's column for each of the network's measures in format 1, and in formats 2 and 3
_MEASURES_1, _MEASURES_3 = [1, 3, 5, 6], list(range(1, 10))
_SECOND_OPINION, _MEASURES = 14, 15

_Cohort = Annotated[list[list[float]], msgspec.Meta(min_length=1)]


def migrated(version: int, parts: Mapping[str, Any], files: Mapping[str, bytes]) -> dict[str, Any]:
    """The new parts. Damaged ones raise KeyError, TypeError, AttributeError or ValueError."""
    new, evidence = dict(parts), parts["evidence"]
    if version == 1:  # its other rules were safe only in the lab that supplied the training data
        rules = {name: each["unfamiliar"] for name, each in evidence["rules"].items()}
        new["evidence"] = {"rules": _rules(rules, _MEASURES_1)}
    else:  # format 2 is format 3, without fields whose defaults it was run with
        labs = {
            name: lab | {"rules_without": _rules(lab["rules_without"], _MEASURES_3)}
            for name, lab in evidence.get("labs", {}).items()
        }
        rules, second_eye = _rules(evidence["rules"], _MEASURES_3), evidence.get("second_eye", 0.0)
        new["evidence"] = {"rules": rules, "labs": labs, "second_eye": second_eye}
    if "learned" in parts:
        learned = _learned_of_1(parts["learned"], files) if version == 1 else parts["learned"]
        pooling = learned.get("pooling", {}) | {"type_prior": None, "pursuit_deg_s": None}
        new["learned"] = learned | {"pooling": pooling}
    return new


def _learned_of_1(old: Mapping[str, Any], files: Mapping[str, bytes]) -> dict[str, Any]:
    cohort = np.array(msgspec.json.decode(files["learned_cohort.json"], type=_Cohort))
    variety = (cohort**2).mean(axis=0)
    focus = variety / (variety + 2 * variety.mean())
    # No weight falls on a twin, so their centres, which format 1 lacks, do not matter.
    twin = {"copy": [-1.0, 1.0, 1.0], "centre": [0.0] * len(focus)}
    return {"layout": old["layout"], "focus": focus.tolist(), "twins": [twin]}


def _rules(old: Mapping[str, Any], measures: list[int]) -> dict[str, Any]:
    rules = {}
    for name, rule in old.items():
        # Gaze was compared with the gaze before it and with the enrolment, which are now one sum.
        once, twice, width = [0, *measures, _SECOND_OPINION], [0, *measures, *measures], _MEASURES
        if name != "fused":
            once, twice, width = [0, 1], [0, 1, 1], 2
        rules[name] = {
            "identity": _moved(rule["identity"], once, width),
            "continuity": _moved(rule["continuity"], twice, width),
            "sameness": _moved(rule.get("sameness") or rule["continuity"], twice, width),
            "threshold": rule["threshold"],
            "tail": rule["tail"],
            "margin": rule.get("margin", _IMITATED_LABS_MARGIN) + _SITTING_MARGIN,
        }
    return rules


def _moved(old: dict[str, Any], columns: list[int], width: int) -> dict[str, Any]:
    """A calibration with each weight added to its new column."""
    return old | {
        key: np.bincount(columns, old[key], width).tolist() for key in ("first", "second")
    }
