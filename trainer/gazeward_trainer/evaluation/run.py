"""Run the chosen studies on a list of recordings."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from itertools import product
from pathlib import Path

from msgspec.structs import replace

from gazeward_agent import registry
from gazeward_agent.matchers import plugins
from gazeward_agent.model import Model, load_model
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import (
    MIN_PEOPLE_TO_SPLIT,
    ONE_DAY,
    Condition,
    Setting,
    grouped,
    paper_conditions,
    window_conditions,
)
from gazeward_trainer.datasets.workers import Arrays, Workers
from gazeward_trainer.evaluation.liveness.study import liveness_study
from gazeward_trainer.evaluation.model.given import read_scores
from gazeward_trainer.evaluation.model.held_out import (
    ExtractionCache,
    Recipe,
    lab_among,
    set_aside,
    unseen,
)
from gazeward_trainer.evaluation.model.scenarios import ALONE, USUAL, WITH_COLLEAGUES
from gazeward_trainer.evaluation.model.streams import hardest, over_labs, stream_result
from gazeward_trainer.evaluation.model.windows import (
    LEAST_PAIRED,
    WindowResult,
    length_result,
    paired_tests,
    window_study,
)
from gazeward_trainer.evaluation.papers.halves import PairedEvents, events_of, is_scorable
from gazeward_trainer.evaluation.papers.holland import effects, holland_study
from gazeward_trainer.evaluation.papers.rigas import rigas_study
from gazeward_trainer.evaluation.papers.saccades import example_saccades
from gazeward_trainer.evaluation.results import Evaluation, Figures, ModelUse
from gazeward_trainer.evaluation.scores import Scores, people_of
from gazeward_trainer.evaluation.settings import STUDIES, EvaluationSettings, Study
from gazeward_trainer.evaluation.sittings.study import sittings_study
from gazeward_trainer.evaluation.tiers import model_tier, paper_tier, tiers_of

log = logging.getLogger(__name__)

_Events = Mapping[Entry, Arrays]

_OF_A_MODEL: tuple[Study, ...] = ("windows", "streams", "labs", "sittings")
_ONE_DAY_NOTE = (
    "Streams marked 'same day' were enrolled on that day, often in the same sitting. That flatters"
    " owners: expect fewer to be verified on another day. Impostors are not flattered."
    " Where a person has one recording to stream, takeovers and controls join halves of recordings."
)
_RAW_NOTE = (
    "The scores of {0} are not calibrated, so it has no Cllr, reliability, streams or labs. For"
    " those, run `gazeward train DATA --matcher {0} --hold-out 1/4 --out MODEL`, and give --model."
)
_LAB_NOTE = (
    "Some of these labs are in the model's calibration. Each was tested with a calibration and"
    " thresholds that were fitted without it."
)


def evaluate(
    entries: Sequence[Entry],
    settings: EvaluationSettings | None = None,
    workers: Workers | None = None,
) -> Evaluation:
    """Run the chosen studies. One that cannot run leaves a note; if none can, that is an error."""
    settings, workers = settings or EvaluationSettings(), workers or Workers()
    for name in settings.matchers:
        plugins.find(name)  # one that cannot be imported fails now, not after the other studies
    guessed = sum(entry.is_guessed for entry in entries)
    entries = _selected([entry for entry in entries if not entry.is_guessed], settings)
    model = load_model(settings.core.model) if _tests_a_model(settings) else None
    run = _after_papers(entries, settings, workers)
    figures = run.evaluation.figures
    if guessed:
        figures.notes.append(f"Left out {guessed} model-labelled recordings, which only train.")
    if model:
        run.model(model)
    if settings.runs("liveness"):
        run.liveness()
    if not any(getattr(figures, study) for study in STUDIES):
        raise GazewardError(" ".join(["Nothing could be evaluated.", *figures.notes]))
    return run.evaluation


def evaluate_scores(
    files: Sequence[Path | str], entries: Sequence[Entry] = (), seed: int = 0
) -> Evaluation:
    """Each file is one matcher's scores. `entries` say whose the recordings that it names are."""
    paths, setting = list(map(Path, files)), Setting("scores", "made elsewhere", "")
    are_distinct = len({path.stem for path in paths}) == len(paths)
    found = {path.stem if are_distinct else str(path): read_scores(path, entries) for path in paths}
    people = people_of([table for own in found.values() for table in own])
    figures = Figures(
        gazeward_version=version("gazeward"),
        settings=EvaluationSettings(seed=seed),
        recordings=len(entries),
        people=len(people),
        paired=list(paired_tests(setting, None, found, seed)),
    )
    for name, tables in found.items():
        tested = len({table.people[mate] for table in tables for mate in set(table.mates)})
        length = length_result(None, tables, seed, is_calibrated=False)
        gallery = len(tables[0].people)
        figures.given.append(WindowResult(setting, name, tested, gallery, math.nan, [length], []))
        if length.eer > 0.5:
            figures.notes.append(
                f"{name} is worse than chance. If it gives distances, negate them."
            )
    if len(figures.paired) < len(found) - 1:
        figures.notes.append(f"A paired test needs the same {LEAST_PAIRED} or more people in both.")
    return Evaluation(figures, {f"given {name}": tables for name, tables in found.items()})


def _after_papers(
    entries: Sequence[Entry], settings: EvaluationSettings, workers: Workers
) -> "_Run":
    """Read every recording and run the papers' protocols. Returning frees the events' memory."""
    extracted = workers.extract_cached(entries, events_of, "Events")
    events = extracted.results
    figures = Figures(
        gazeward_version=version("gazeward"),
        settings=settings,
        recordings=len(events),
        people=_people(list(events)),
        skipped={entry.name: cause for entry, cause in extracted.failures.items()},
        too_few_events=[entry.name for entry, own in events.items() if not is_scorable(own)],
    )
    for name in figures.too_few_events:
        log.warning("%s holds too few fixations and saccades to score.", name)
    rates_hz = {entry: float(own["rate_hz"]) for entry, own in events.items()}
    run = _Run(Evaluation(figures), rates_hz, workers)
    run.papers(events)
    return run


class _Run:
    """The studies, each adding to one Evaluation. `rates_hz` has every readable recording."""

    def __init__(
        self, evaluation: Evaluation, rates_hz: Mapping[Entry, float], workers: Workers
    ) -> None:
        self.evaluation, self._rates_hz, self._workers = evaluation, rates_hz, workers
        self._figures, self._settings = evaluation.figures, evaluation.figures.settings
        self._scored: dict[tuple[Setting, float], dict[str, list[Scores]]] = defaultdict(dict)

    @contextmanager
    def _noting(self, what: str) -> Iterator[None]:
        try:
            yield
        except registry.PluginError:
            raise  # it was asked for by name, so a report without it would be no success
        except GazewardError as error:
            self._figures.notes.append(f"{what} could not run. {error}")

    def papers(self, events: _Events) -> None:
        studies: dict[Study, Callable[[Condition], None]] = {
            "rigas": partial(self._rigas, events),
            "holland": partial(self._holland, events),
            "tiers": self._paper_tiers,
        }
        chosen = [study for study in studies if self._settings.runs(study)]
        conditions = paper_conditions(events)
        if chosen and not conditions:
            self._figures.notes.append(
                f"The papers' protocols need {MIN_PEOPLE_TO_SPLIT} people or more, each with two"
                " sessions of one task."
            )
        for study, condition in product(chosen, conditions):
            with self._noting(f"The {study} study on {condition.setting}"):
                studies[study](condition)
        if self._figures.holland:
            self._figures.holland_effects = effects(self._figures.holland)

    def _rigas(self, events: _Events, condition: Condition) -> None:
        setting, (block,) = condition.setting, condition.blocks
        paired = PairedEvents.of(block, events, "cemb")
        result, tables = rigas_study(condition, paired, self._settings, self._workers)
        examples = example_saccades(block.gallery, events, self._workers.settings)
        self._figures.rigas.append(result)
        self.evaluation.saccades[setting] = examples
        self.evaluation.scores[f"rigas {setting.words} C4 {self._settings.core.fusion}"] = tables

    def _holland(self, events: _Events, condition: Condition) -> None:
        paired = PairedEvents.of(condition.blocks[0], events, "cemp")
        result, tables = holland_study(condition, paired, self._settings, self._workers)
        self._figures.holland.append(result)
        self.evaluation.scores[f"holland {condition.setting.words}"] = tables

    def _paper_tiers(self, condition: Condition) -> None:
        for tier in tiers_of(condition, self._rates_hz):
            self._figures.tiers += paper_tier(condition, tier, self._settings, self._workers)

    def liveness(self) -> None:
        with self._noting("Liveness"):
            entries, seed = list(self._rates_hz), self._settings.seed
            self._figures.liveness = liveness_study(entries, self._workers, seed)

    def model(self, model: Model) -> None:
        fingerprint = model.fingerprint
        entries = unseen(list(self._rates_hz), set(model.manifest.fitted_on))
        left_out = self._figures.people - _people(entries)
        self._figures.model = ModelUse(fingerprint, left_out, _people(entries))
        if left_out and _people(entries) < 2:
            self._figures.notes.append(
                "The model's benchmarks have nobody to test: they need two people or more that it"
                " was not fitted on. To get them, fit one without some people, by `gazeward train"
                " DATA --hold-out 1/4 --out MODEL`, and run `gazeward evaluate DATA --model MODEL`."
            )
            return
        for dataset in dict.fromkeys(entry.dataset for entry in entries):
            own = [entry for entry in entries if entry.dataset == dataset]
            site, tested = set_aside(own, self._settings.site_people, self._settings.seed)
            for matcher in dict.fromkeys(self._settings.matchers or [self._settings.core.matcher]):
                core = replace(self._settings.core, matcher=matcher)
                with self._noting(f"The model's benchmarks on {dataset}"):
                    lab = lab_among(own, model)
                    self._benchmarks(
                        Recipe(core, fingerprint, self._workers.settings, site, lab), tested
                    )
        for (setting, seconds), tables in self._scored.items():
            self._figures.paired += paired_tests(setting, seconds, tables, self._settings.seed)
        by_matcher = grouped(self._figures.labs, lambda result: result.matcher)
        self._figures.over_labs = {matcher: over_labs(own) for matcher, own in by_matcher.items()}
        played = (*self._figures.streams, *self._figures.labs, *self._figures.sittings)
        if any(each.interval == ONE_DAY for each in played):
            self._figures.notes.append(_ONE_DAY_NOTE)

    def _benchmarks(self, recipe: Recipe, entries: Sequence[Entry]) -> None:
        """Run the model's studies with one matcher on one data set."""
        settings, figures, workers = self._settings, self._figures, self._workers
        if not entries:
            raise GazewardError("They need two people or more to test.")
        dataset, matcher = entries[0].dataset, recipe.scorer.matcher.name
        if recipe.without_lab and _LAB_NOTE not in figures.notes:
            figures.notes.append(_LAB_NOTE)
        if settings.runs("sittings") and recipe.scorer.is_calibrated:
            with self._noting(f"The sittings benchmark on {dataset}"):
                figures.sittings += sittings_study(recipe, entries, workers)
            if settings.studies == ("sittings",):  # which alone needs no second session
                return
        if not (conditions := window_conditions(entries)):
            raise GazewardError("They need two people or more to test, each with two sessions.")
        if settings.runs("windows"):
            self._windows(recipe, conditions)
        if not recipe.scorer.is_calibrated:
            if (note := _RAW_NOTE.format(matcher)) not in figures.notes:
                figures.notes.append(note)
            return
        if settings.runs("streams"):
            with self._noting(f"The stream benchmark on {dataset}"):
                figures.streams.append(stream_result(recipe, hardest(conditions), USUAL, workers))
        if settings.runs("labs"):
            scenarios = (ALONE, WITH_COLLEAGUES)
            figures.labs.append(stream_result(recipe, conditions[0], scenarios, workers))
        if settings.runs("tiers") and matcher == "fused":
            figures.tiers += [
                model_tier(condition, tier, recipe, settings.seed, workers)
                for condition in paper_conditions(entries, least_people=2)
                for tier in tiers_of(condition, self._rates_hz)
            ]

    def _windows(self, recipe: Recipe, conditions: Sequence[Condition]) -> None:
        cache = ExtractionCache(recipe, self._workers)
        for condition in conditions:
            with self._noting(f"The window benchmark on {condition.setting}"):
                result, scores = window_study(condition, cache, self._settings, self._workers)
                self._figures.windows.append(result)
                for seconds, tables in scores.items():
                    name = f"windows {condition.setting.words} {result.matcher} {seconds:g}s"
                    self.evaluation.scores[name] = tables
                    self._scored[condition.setting, seconds][result.matcher] = tables


def _selected(entries: Sequence[Entry], settings: EvaluationSettings) -> Sequence[Entry]:
    for field, wanted in (("day", settings.days), ("task", settings.tasks)):
        present = sorted({getattr(entry, field) for entry in entries})
        if absent := [value for value in wanted if value not in present]:
            raise GazewardError(
                f"No recording has the {field} {absent[0]}: pick among {', '.join(present)}."
            )
        entries = [entry for entry in entries if not wanted or getattr(entry, field) in wanted]
    return entries


def _tests_a_model(settings: EvaluationSettings) -> bool:
    in_tiers = settings.runs("tiers") and "fused" in (settings.matchers or ["fused"])
    return in_tiers or any(map(settings.runs, _OF_A_MODEL))


def _people(entries: Sequence[Entry]) -> int:
    return len({entry.person for entry in entries})
