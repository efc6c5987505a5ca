"""From a data set to a model."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

from gazeward_agent.core import rules
from gazeward_agent.core.observing import STEPS, Extractors, Observed, Tables, observe
from gazeward_agent.core.panels import FusedPanel, Panel
from gazeward_agent.core.scorer import best_tables
from gazeward_agent.core.setups import Setup, known_setups
from gazeward_agent.matchers import learned
from gazeward_agent.matchers.cemb import CembExtractor
from gazeward_agent.matchers.cemp import CempExtractor
from gazeward_agent.matchers.learned.waveforms import WaveformExtractor
from gazeward_agent.model import Model
from gazeward_agent.settings import FusionName, MatcherName
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.alterations import FOR_FITTING
from gazeward_trainer.datasets import Entry
from gazeward_trainer.extraction import Workers
from gazeward_trainer.fitting import Fitted
from gazeward_trainer.fitting.cemb import fit_cemb
from gazeward_trainer.fitting.cemp import fit_cemp
from gazeward_trainer.fitting.evidence import Recordings, fit_rules
from gazeward_trainer.splitting import Fold, split, without_fold

log = logging.getLogger(__name__)

_EXTRACTORS: Extractors = {
    "cemb": CembExtractor,
    "cemp": CempExtractor,
    learned.PART: WaveformExtractor,
}
_PAPERS: list[tuple[MatcherName, FusionName]] = [("cemb", each) for each in get_args(FusionName)]
_PAPERS += [("cemp", "wm")]


@dataclass(frozen=True)
class TrainingSettings:
    steps: int  # for each network; 0 fits the papers' matchers alone
    seed: int = 0
    hold_out: Fold | None = None
    checkpoints: Path | None = None


def train(entries: Sequence[Entry], settings: TrainingSettings, workers: Workers) -> Model:
    if settings.hold_out:
        entries = without_fold(entries, settings.hold_out)
    split(entries)  # refuses too few people before anything is read
    observed = workers.extract(entries, partial(observe, _EXTRACTORS), "Reading").results
    trainers, calibrators = split(list(observed))
    log.info(
        "Fitting the matchers on %d people, and the thresholds on %d others.",
        *(len({entry.person for entry in each}) for each in (trainers, calibrators)),
    )
    tables = {entry: best_tables(each) for entry, each in observed.items()}
    fitted = _fit_matchers({entry: tables[entry] for entry in trainers}, settings, workers)
    people = [name for entry in observed for name in entry.identities]
    matchers = Model.of(fitted.parts, fitted.files, people)

    panels = ([("fused", "wm")] if learned.PART in fitted.parts else []) + _PAPERS
    home = {entry: tables[entry] for entry in calibrators}
    job = partial(_fit_panel, matchers, home, _altered(calibrators, observed, workers))
    # CEM-P takes nearly as long as the rest together, so the last panel starts first.
    calibrated = list(workers.map(job, panels[::-1], "Calibrating"))[::-1]
    evidence = rules.EvidencePart(
        known_setups(Setup.of(observed[e].rate_hz, tables[e][STEPS]) for e in observed),
        dict(calibrated),
    )
    return Model.of({**fitted.parts, rules.PART: evidence}, fitted.files, people)


def _fit_matchers(tables: Recordings, settings: TrainingSettings, workers: Workers) -> Fitted:
    rows = {name: [(entry, own[name]) for entry, own in tables.items()] for name in _EXTRACTORS}
    fits = [fit_cemb(rows["cemb"], settings.seed), fit_cemp(rows["cemp"], settings.seed)]
    if settings.steps and find_spec("torch"):
        from gazeward_trainer.neural.fit import fit_learned

        fits.append(
            fit_learned(
                rows[learned.PART], workers, settings.steps, settings.seed, settings.checkpoints
            )
        )
    elif settings.steps:
        log.warning("Fitting the papers' matchers alone: the learned one needs the 'neural' extra.")
    return Fitted(
        {name: part for each in fits for name, part in each.parts.items()},
        {name: file for each in fits for name, file in each.files.items()},
    )


def _altered(
    entries: Sequence[Entry], observed: Mapping[Entry, Observed], workers: Workers
) -> list[Recordings]:
    """The recordings at the highest rate, which can stand in for the most set-ups."""
    fastest_hz = max(observed[entry].rate_hz for entry in entries)
    fastest = [entry for entry in entries if observed[entry].rate_hz > fastest_hz / 2]
    versions = workers.extract(fastest, _versions, "Imitating other set-ups").results
    return [{entry: own[name] for entry, own in versions.items()} for name in FOR_FITTING]


def _versions(recording: SampleBlock) -> dict[str, Tables]:
    return {
        name: best_tables(observe(_EXTRACTORS, alter(recording)))
        for name, alter in FOR_FITTING.items()
    }


def _fit_panel(
    model: Model,
    home: Recordings,
    altered: Sequence[Recordings],
    choice: tuple[MatcherName, FusionName],
) -> tuple[str, rules.Rules]:
    panel = FusedPanel(model) if choice[0] == "fused" else Panel(model, *choice)
    return panel.name, fit_rules(home, altered, panel)
