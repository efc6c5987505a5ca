"""A model, and the people on whom it may be tested."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from gazeward_agent.enrolment.quality import assess
from gazeward_agent.matchers.extraction import Extracted
from gazeward_agent.model import Model, load_model
from gazeward_agent.scoring import calibration
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eye, SampleBlock
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.workers import Arrays, Workers

_MOST_HELD = 600  # recordings, at about 0.2 MB a minute


@dataclass(frozen=True)
class Recipe:
    """All that it takes to build a Scorer. It is sent to each worker, which builds one once."""

    core: CoreSettings
    fingerprint: str  # so that a model trained again in the same folder is loaded again
    bridge: BridgeSettings
    site: tuple[Entry, ...] = ()
    without_lab: str | None = None

    @property
    def scorer(self) -> Scorer:
        return _build(self)


@functools.lru_cache(maxsize=1)
def _build(recipe: Recipe) -> Scorer:
    scorer = Scorer(load_model(recipe.core.model), recipe.core, recipe.without_lab)
    # Raw scores have no threshold to adapt.
    site = [entry.load(recipe.bridge) for entry in recipe.site if scorer.is_calibrated]
    return scorer.at_site({}, [scorer.profile([each]) for each in site])


def lab_among(entries: Sequence[Entry], model: Model) -> str | None:
    """The lab of the model's calibration that these people are from, if any."""
    labs = model.part(calibration.PART, calibration.EvidencePart).labs
    people = {entry.person for entry in entries}
    found = [name for name, lab in labs.items() if not people.isdisjoint(lab.people)]
    if len(found) > 1:
        raise GazewardError(
            f"The model was calibrated on both {found[0]} and {found[1]}, and can be tested on one "
            "at a time: give each its own manifest."
        )
    return found[0] if found else None


def unseen(entries: Sequence[Entry], seen: Collection[str]) -> list[Entry]:
    """The entries of people who are not in `seen` under any of their ids."""
    known = {entry.person for entry in entries if not entry.identities.isdisjoint(seen)}
    return [entry for entry in entries if entry.person not in known]


def set_aside(
    entries: Sequence[Entry], people: int, seed: int
) -> tuple[tuple[Entry, ...], list[Entry]]:
    """One recording each of some people, to calibrate on, and the entries of everyone else."""
    firsts = list({entry.person: entry for entry in reversed(entries)}.values())
    site = tuple(firsts[i] for i in np.random.default_rng(seed).permutation(len(firsts))[:people])
    return site, unseen(entries, {name for entry in site for name in entry.identities})


class ExtractionCache:
    """Extracts recordings on demand, and keeps them in memory unless there are too many."""

    def __init__(self, recipe: Recipe, workers: Workers) -> None:
        self.recipe, self._workers = recipe, workers
        self.refused: set[Entry] = set()  # those that `enroll` would refuse
        self._held: dict[Entry, Extracted] = {}
        self.profiles: dict[Entry, Profile] = {}  # filled by `score_block`

    def extract(self, entries: Sequence[Entry]) -> dict[Entry, Extracted]:
        missing = [entry for entry in entries if entry not in self._held]
        found, refused = observe_all(missing, self.recipe, self._workers)
        self.refused |= refused
        if len(self._held) + len(found) <= _MOST_HELD:
            self._held |= found
        else:
            self.profiles.clear()
        return self._held | found


def observe_all(
    entries: Sequence[Entry], recipe: Recipe, workers: Workers
) -> tuple[dict[Entry, Extracted], set[Entry]]:
    """Each recording's tables, and the recordings that `enroll` would refuse."""
    extract = functools.partial(_observed_arrays, recipe)
    run = workers.extract_cached if recipe.scorer.is_cacheable else workers.extract
    found = run(entries, extract, f"Extracting for {recipe.scorer.matcher.name}").results
    refused = {entry for entry, arrays in found.items() if arrays["refused"]}
    return {entry: _from_arrays(arrays) for entry, arrays in found.items()}, refused


def _observed_arrays(recipe: Recipe, recording: SampleBlock) -> Arrays:
    prepared = recipe.scorer.prepare(recording)
    extracted = prepared.extracted
    return {
        "clock": np.array([extracted.rate_hz, extracted.duration_ms]),
        "refused": np.array(assess([prepared]).flaw is not None),
        **{
            f"{eye}.{name}": rows
            for eye, own in extracted.eyes.items()
            for name, rows in own.items()
        },
    }


def _from_arrays(arrays: Arrays) -> Extracted:
    eyes = {
        eye: {name[2:]: rows for name, rows in arrays.items() if name.startswith(f"{eye}.")}
        for eye in get_args(Eye)
    }
    rate_hz, duration_ms = arrays["clock"].tolist()
    return Extracted(rate_hz, duration_ms, {eye: tables for eye, tables in eyes.items() if tables})
