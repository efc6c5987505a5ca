"""Simulated people prove the plumbing here. benchmarks/audit.py measures the accuracy."""

import functools
from dataclasses import replace
from pathlib import Path

import pytest

from gazeward_bridge.simulator import simulate
from gazeward_protocol.samples import concatenate
from gazeward_trainer.audit.pieces import observe
from gazeward_trainer.audit.run import judge
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.workers import Batch


@functools.cache
def _pieces(*sitters, take, seconds=30):
    """Each of the sitters in turn."""
    parts = [
        simulate(who, seconds, take=take + 9 * n, rate_hz=250) for n, who in enumerate(sitters)
    ]
    parts = [replace(p, time_ms=p.time_ms + n * seconds * 1000) for n, p in enumerate(parts)]
    return observe(None, "shipped", concatenate(parts))


@pytest.fixture(scope="session")
def pieces():
    return _pieces


@pytest.fixture(scope="session")
def audited():
    """The audit of six people with two files each, after some are replaced or, by None, removed.

    Files are named LABEL_DAY or LABEL_DAY_SESSION.
    """

    def entry(name):
        person, day, *_ = name.split("_")
        return Entry(dataset="d", person=person, day=day, session=name, path=Path(name))

    def run(changes=(), copies=()):
        files = {f"p{who}_{take}": _pieces(who, take=take) for who in range(6) for take in (1, 2)}
        results = {entry(name): each for name, each in (files | dict(changes)).items() if each}
        copied = {entry(copy): entry(original) for copy, original in dict(copies).items()}
        return judge(Batch(results, dict.fromkeys(copied, "It is a copy."), copied))

    return run
