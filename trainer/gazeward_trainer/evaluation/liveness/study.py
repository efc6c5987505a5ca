"""How well an SVM on the CEM-P features tells real recordings from artificial ones."""

import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from gazeward_agent.matchers.cemp import CempExtractor, features
from gazeward_agent.signal.columns import FIXATION, KIND
from gazeward_agent.signal.tables import Floats
from gazeward_agent.signal.trace import trace_of
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.liveness.artificial import GENERATORS

_LEAST_PEOPLE = 3
_FOLDS = 5
# An SVM's cost grows faster than its training set, and one is fitted for every person.
_MOST_FITTED = 1000


def liveness_study(
    entries: Sequence[Entry],
    workers: Workers,
    seed: int,
    *,
    seconds: float | None = None,
    never_fitted: Sequence[Entry] = (),
) -> dict[str, Any]:
    """Error rates as fractions, ready for JSON. Nobody is judged by an SVM fitted on them.

    `seconds` keeps only the start of each recording. `never_fitted` are tested but never train.
    """
    measure = partial(real_and_artificial, seed=seed, seconds=seconds)
    measured = workers.extract([*entries, *never_fitted], measure, "liveness").results
    kept = [entry for entry in entries if entry in measured]
    people = np.array([entry.person for entry in kept])
    if len(set(people)) < _LEAST_PEOPLE:
        raise GazewardError(
            f"The liveness study needs usable recordings of {_LEAST_PEOPLE} or more people."
        )
    table = np.array([measured[entry] for entry in kept])
    datasets = np.array([entry.dataset for entry in kept])

    live = _cross_validated(table, people, LeaveOneGroupOut(), seed)
    folds = GroupKFold(min(_FOLDS, len(set(people))))
    unseen_generator = {
        name: float(_cross_validated(table, people, folds, seed, without=column)[:, column].mean())
        for column, name in enumerate(GENERATORS, 1)
    }
    others = [entry for entry in never_fitted if entry in measured]
    return {
        "people": len(set(people)),
        "recordings": len(kept),
        "accuracy": float(live[:, 0].mean() + (~live[:, 1:]).mean()) / 2,
        "real_called_fake": {
            name: float((~live[datasets == name, 0]).mean())
            for name in sorted(set(datasets.tolist()))
        },
        "fake_called_real": dict(zip(GENERATORS, live[:, 1:].mean(axis=0).tolist(), strict=True)),
        "unseen_generator": unseen_generator,
        "unseen_dataset": _unseen_datasets(measured, kept, others, seed),
    }


def real_and_artificial(recording: SampleBlock, seed: int, seconds: float | None = None) -> Floats:
    """The features of a recording, and below them those of each generator's imitation."""
    trace = trace_of(recording)
    if seconds is not None:
        trace = trace[: round(seconds * trace.rate_hz)]
    rows = CempExtractor(trace.rate_hz).push(trace)
    real = features(rows)
    if np.isnan(real).any():
        raise GazewardError("It has too few fixations and saccades to imitate.")
    rng = np.random.default_rng([seed, zlib.crc32(trace.x_deg.tobytes())])
    fixations = rows[rows[:, KIND] == FIXATION]
    fakes = (generate(trace, fixations, rng) for generate in GENERATORS.values())
    return np.array([real, *(features(CempExtractor(f.rate_hz).push(f)) for f in fakes)])


def fit_svm(table: Floats, seed: int, without: int | None = None) -> Pipeline:
    """Fit on each real recording and one of its imitations, never that in column `without`."""
    rng = np.random.default_rng(seed)
    table = table[rng.permutation(len(table))[:_MOST_FITTED]]
    columns = [column for column in range(1, table.shape[1]) if column != without]
    fakes = table[np.arange(len(table)), np.resize(columns, len(table))]
    fakes = fakes[~np.isnan(fakes).any(axis=1)]
    labels = np.repeat([True, False], [len(table), len(fakes)])
    return make_pipeline(StandardScaler(), SVC(C=10)).fit(np.vstack([table[:, 0], fakes]), labels)


def called_live(svm: Pipeline, table: Floats) -> NDArray[np.bool_]:
    """Which recordings the SVM calls live. One too poor to have features is called fake."""
    measured = ~np.isnan(table).any(axis=-1)
    live = np.zeros(table.shape[:-1], np.bool_)
    live[measured] = svm.predict(table[measured])
    return live


def _cross_validated(
    table: Floats, people: NDArray[np.str_], splitter: Any, seed: int, without: int | None = None
) -> NDArray[np.bool_]:
    live = np.empty(table.shape[:2], np.bool_)
    for fitted, tested in splitter.split(table, groups=people):
        live[tested] = called_live(fit_svm(table[fitted], seed, without), table[tested])
    return live


def _unseen_datasets(
    measured: dict[Entry, Floats], fittable: Sequence[Entry], others: Sequence[Entry], seed: int
) -> dict[str, float]:
    """The share of each data set called fake by an SVM that saw neither it nor its people."""
    shares = {}
    for name in sorted({entry.dataset for entry in measured}):
        tested = [entry for entry in (*fittable, *others) if entry.dataset == name]
        people = {entry.person for entry in tested}
        fitted = [entry for entry in fittable if entry.person not in people]
        if len({entry.person for entry in fitted}) >= _LEAST_PEOPLE:
            svm = fit_svm(np.array([measured[entry] for entry in fitted]), seed)
            live = called_live(svm, np.array([measured[entry][0] for entry in tested]))
            shares[name] = float((~live).mean())
    return shares
