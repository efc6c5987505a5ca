"""From a data set to a model."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from gazeward_agent import registry
from gazeward_agent.matchers import learned, plugins
from gazeward_agent.matchers.base import Matcher
from gazeward_agent.matchers.cemb import CembMatcher
from gazeward_agent.matchers.cemp import CempMatcher
from gazeward_agent.matchers.extraction import (
    Extracted,
    Extractors,
    best_tables,
    extract,
    extractors_of,
)
from gazeward_agent.matchers.fused import FusedMatcher
from gazeward_agent.model import Fitted, Model
from gazeward_agent.scoring import calibration
from gazeward_agent.settings import FusionName
from gazeward_agent.signal.tables import Rows, Tables
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.alterations import FOR_FITTING
from gazeward_trainer.datasets.pairing import grouped, window_conditions
from gazeward_trainer.datasets.splitting import Fold, split
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.fitting.cemb import fit_cemb
from gazeward_trainer.fitting.cemp import fit_cemp
from gazeward_trainer.fitting.evidence import Material, fit_rules, trials_of
from gazeward_trainer.fitting.groups import Recordings

log = logging.getLogger(__name__)

# Two eyes' LLRs correlate at about 0.6, which would allow 0.25. Few labs show it, so it is less.
_SECOND_EYE = 0.15


@dataclass(frozen=True)
class TrainingSettings:
    steps: int  # for each network; 0 fits the papers' matchers alone
    seed: int = 0
    hold_out: Fold | None = None
    checkpoints: Path | None = None
    matchers: tuple[str, ...] = ()  # installed plug-ins, to fit beside those built in or registered
    skip_papers: bool = False  # if there are networks; those thresholds take longest to fit

    @property
    def kinds(self) -> list[type[Matcher]]:
        names = dict.fromkeys([*registry.BUILT_IN, *registry.registered, *self.matchers])
        return list(map(plugins.find, names))


def train(
    entries: Sequence[Entry],
    settings: TrainingSettings,
    workers: Workers | None = None,
    labs: Sequence[Entry] = (),
) -> Model:
    """`labs` fit only the calibration and the thresholds, and leave no embedding in the model."""
    if shared := {entry.person for entry in entries} & {entry.person for entry in labs}:
        raise GazewardError(f"{min(shared)} is both in the data and in --labs: give each once.")
    workers, roles = workers or Workers(), split(entries, settings.hold_out)
    extractors = extractors_of(settings.kinds)
    extracted = workers.extract(
        [*roles.trainers, *roles.calibrators, *labs], partial(extract, extractors), "Reading"
    ).results
    trainers, home = (
        {entry: best_tables(extracted[entry]) for entry in own if entry in extracted}
        for own in (roles.trainers, roles.calibrators)
    )
    log.info(
        "Fitting the matchers on %d people, and the thresholds on %d others.",
        *(len({entry.person for entry in each}) for each in (trainers, home)),
    )
    fitted = _fit_matchers(trainers, settings, workers)
    people = [name for entry in (*trainers, *home) for name in entry.identities]
    matchers = Model.of(fitted.parts, fitted.files, people)
    by_lab = grouped((entry for entry in labs if entry in extracted), lambda entry: entry.lab)
    material = Material(
        home,
        _altered(list(home), extracted, extractors, workers),
        {lab: {entry: extracted[entry] for entry in own} for lab, own in by_lab.items()},
    )
    evidence = _fit_evidence(matchers, settings, material, workers)
    return Model.of({**fitted.parts, calibration.PART: evidence}, fitted.files, people)


def _fit_evidence(
    matchers: Model, settings: TrainingSettings, material: Material, workers: Workers
) -> calibration.EvidencePart:
    kinds = settings.kinds
    if learned.PART not in matchers.manifest.parts:
        kinds.remove(FusedMatcher)
    elif settings.skip_papers:
        kinds = [kind for kind in kinds if kind not in (CembMatcher, CempMatcher)]
    # Those with one fusion take longest, so they start first.
    kinds.sort(key=lambda kind: len(kind.fusions))
    choices = [(kind, fusion) for kind in kinds for fusion in kind.fusions]
    rules = dict(workers.map(partial(_fit_rules, matchers, material), choices, "Calibrating"))
    return calibration.EvidencePart(
        {rule: own[None] for rule, own in rules.items()},
        {
            lab: calibration.Lab(
                sorted({entry.person for entry in entries}),
                {rule: own[lab] for rule, own in rules.items()},
            )
            for lab, entries in material.labs.items()
        },
        second_eye=_SECOND_EYE,
    )


def _fit_matchers(tables: Recordings, settings: TrainingSettings, workers: Workers) -> Fitted:
    def rows(kind: type[Matcher]) -> list[tuple[Entry, Rows]]:
        return [(entry, own[kind.table()]) for entry, own in tables.items()]

    # The built-in matchers' fits need libraries that the agent does without.
    fits = [fit_cemb(rows(CembMatcher), settings.seed), fit_cemp(rows(CempMatcher), settings.seed)]
    for kind in settings.kinds:
        fits.append(kind.fit([(entry.person, own) for entry, own in rows(kind)]))
    if settings.steps and find_spec("torch"):
        from gazeward_trainer.neural.fit import fit_learned

        fits.append(
            fit_learned(
                rows(FusedMatcher), workers, settings.steps, settings.seed, settings.checkpoints
            )
        )
    elif settings.steps:
        log.warning("Fitting the papers' matchers alone: the learned one needs the 'neural' extra.")
    return Fitted(
        {name: part for each in fits for name, part in each.parts.items()},
        {name: file for each in fits for name, file in each.files.items()},
    )


def _altered(
    entries: Sequence[Entry],
    extracted: Mapping[Entry, Extracted],
    extractors: Extractors,
    workers: Workers,
) -> list[Recordings]:
    """One day's recordings at the highest rate, which can stand in for the most set-ups."""
    if not (conditions := window_conditions(entries)):
        raise GazewardError("Too few usable recordings to calibrate on: give more, or longer ones.")
    fastest = max(
        (block.entries for condition in conditions for block in condition.blocks),
        key=lambda own: (round(extracted[own[0]].rate_hz), len(own)),
    )
    versions = workers.extract(
        fastest, partial(_versions, extractors), "Imitating other set-ups"
    ).results
    return [{entry: own[name] for entry, own in versions.items()} for name in FOR_FITTING]


def _versions(extractors: Extractors, recording: SampleBlock) -> dict[str, Tables]:
    return {
        name: best_tables(extract(extractors, alter(recording)))
        for name, alter in FOR_FITTING.items()
    }


def _fit_rules(
    model: Model, material: Material, choice: tuple[type[Matcher], FusionName]
) -> tuple[str, dict[str | None, calibration.DecisionRule]]:
    matcher = choice[0](model, choice[1])
    return matcher.rule, fit_rules(trials_of(material, matcher), matcher)
