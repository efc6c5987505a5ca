"""Run one function over many recordings: across cores, cached, and past the bad ones."""

import contextlib
import hashlib
import io
import logging
import shutil
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

import click
import cloudpickle
import joblib
import numpy as np
from numpy.typing import NDArray

import gazeward_agent
import gazeward_bridge
import gazeward_trainer
from gazeward_agent import registry
from gazeward_agent.matchers.base import Matcher
from gazeward_agent.store.cache import source_digest
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError, MissingExtraError
from gazeward_protocol.home import Home, private_folder, write_private
from gazeward_protocol.samples import SampleBlock
from gazeward_trainer.datasets import Entry

log = logging.getLogger(__name__)

Arrays: TypeAlias = dict[str, NDArray[Any]]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_ERASE_LAST_LINE = "\033[A\033[K"
_SAMPLES_DIGEST = "samples_digest"
_CODE = source_digest(gazeward_agent, gazeward_bridge, gazeward_trainer)


@dataclass(frozen=True)
class Batch(Generic[_Result]):
    results: dict[Entry, _Result]
    failures: dict[Entry, str]  # with the cause
    copies: dict[Entry, Entry]  # the failures that are copies, with their originals


@dataclass(frozen=True)
class Workers:
    """How to read recordings, and how to spread the work."""

    settings: BridgeSettings = field(default_factory=BridgeSettings)
    jobs: int = -1  # as in joblib: -1 is every core
    cache: Path | None = None  # a private folder, since features are biometric data

    def map(
        self, function: Callable[[_Item], _Result], items: Sequence[_Item], label: str
    ) -> Iterator[_Result]:
        """Results in order, under a progress bar. See `on_cluster` for many machines."""
        for matcher in registry.registered.values():  # whose module a worker may not find
            cloudpickle.register_pickle_by_value(sys.modules[matcher.__module__])
        job = partial(_with_matchers, dict(registry.registered), function)
        # joblib replaces a worker that has grown, as by importing torch, and loses no job.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
        parallel = joblib.Parallel(self.jobs, return_as="generator", max_nbytes=None)
        results: Iterable[_Result] = parallel(map(joblib.delayed(job), items))
        hidden = not sys.stderr.isatty()
        with click.progressbar(
            results, len(items), label, hidden=hidden, show_pos=True, file=sys.stderr
        ) as bar:
            yield from bar
        if not hidden:
            click.echo(_ERASE_LAST_LINE, nl=False, err=True)

    def attempt(
        self, entries: Sequence[Entry], function: Callable[[SampleBlock], _Result], label: str
    ) -> Batch[_Result]:
        """`function` of each recording. One that cannot be read, or is a copy, is a failure."""
        return self._gather(entries, partial(self._read, function), label)

    def extract(
        self, entries: Sequence[Entry], function: Callable[[SampleBlock], _Result], label: str
    ) -> Batch[_Result]:
        """The same, with a warning for each failure."""
        return _warned(self.attempt(entries, function, label))

    def extract_cached(
        self, entries: Sequence[Entry], function: Callable[[SampleBlock], Arrays], label: str
    ) -> Batch[Arrays]:
        """The same, kept in the cache. `label` must say all that `function` depends on but code."""
        if self.cache is None:
            return self.extract(entries, function, label)
        folder = private_folder(private_folder(self.cache) / f"code-{_CODE}")
        for stale in set(self.cache.glob(f"code-{'[0-9a-f]' * 16}")) - {folder}:
            shutil.rmtree(stale, ignore_errors=True)
        recipe = repr((label, self.settings))

        def recall(entry: Entry) -> tuple[str, Arrays]:
            file = folder / f"{hashlib.sha256((entry.digest() + recipe).encode()).hexdigest()}.npz"
            try:
                with np.load(file) as stored:
                    arrays = dict(stored)
                return str(arrays.pop(_SAMPLES_DIGEST)), arrays
            except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
                digest, arrays = self._read(function, entry)
            kept = arrays | {_SAMPLES_DIGEST: np.array(digest)}
            np.savez(content := io.BytesIO(), allow_pickle=False, **kept)
            with contextlib.suppress(OSError):  # a full disk is no fault of the recording
                write_private(file, content.getvalue())
            return digest, arrays

        return _warned(self._gather(entries, recall, label))

    def _read(
        self, function: Callable[[SampleBlock], _Result], entry: Entry
    ) -> tuple[str, _Result]:
        """A digest of the samples, which any copy of them shares, and the function's result."""
        recording = entry.load(self.settings)
        digest = hashlib.sha256(np.ascontiguousarray(recording.time_ms).data)
        digest.update(np.ascontiguousarray(recording.gaze_deg).data)
        return digest.hexdigest(), function(recording)

    def _gather(
        self, entries: Sequence[Entry], function: Callable[[Entry], tuple[str, _Result]], label: str
    ) -> Batch[_Result]:
        def attempt(entry: Entry) -> tuple[str, _Result] | str:
            try:
                return function(entry)
            except registry.PluginError:
                raise
            except (GazewardError, OSError) as error:
                return str(error).removeprefix(f"{entry.name}: ")

        batch: Batch[_Result] = Batch({}, {}, {})
        originals: dict[str, Entry] = {}
        for entry, outcome in zip(entries, self.map(attempt, entries, label), strict=True):
            if isinstance(outcome, str):
                batch.failures[entry] = outcome
            elif (original := originals.setdefault(outcome[0], entry)) != entry:
                # It would match its original perfectly, and flatter every figure.
                batch.failures[entry] = f"It is a copy of {original.name}."
                batch.copies[entry] = original
            else:
                batch.results[entry] = outcome[1]
        return batch


def _warned(batch: Batch[_Result]) -> Batch[_Result]:
    for entry, cause in batch.failures.items():
        log.warning("Skipped %s: %s", entry.name, cause)
    return batch


@contextlib.contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Within it, Workers use the Dask cluster at that address, if one is given.

    Its machines need the same gazeward, and the files under the same paths.
    """
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise MissingExtraError("dask") from error
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise GazewardError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}): start one, or correct it."
        ) from error
    with client, joblib.parallel_config("dask"):
        try:
            yield
        except TimeoutError as error:  # joblib's, which advises on its own Python options
            if client.nthreads():
                raise
            raise GazewardError(
                f"The Dask scheduler at {scheduler} has no workers: start some with `dask worker`."
            ) from error


def _with_matchers(
    matchers: dict[str, type[Matcher]], function: Callable[[_Item], _Result], item: _Item
) -> _Result:
    """A worker is another process, which has not seen what this one registered."""
    registry.registered.update(matchers)
    return function(item)


def feature_cache() -> Path:
    """The commands' cache, which `users remove` empties."""
    return Home.locate().cache / "features"
