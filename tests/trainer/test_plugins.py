"""Matchers from installed packages, as the commands meet them. The people are simulated."""

import csv
import importlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from gazeward_trainer import api

EXAMPLE = Path(__file__).parents[2] / "examples" / "matcher"
SOUND = """
import numpy as np
from gazeward_agent.matchers.base import Matcher
class Theirs(Matcher):
    name = "theirs"
    def template(self, rows): return {"count": [len(rows)]}
    def compare(self, probe, templates): return [0.5] * len(templates)
"""
EXTRACTOR = """
    class extractor:
        def __init__(self, rate_hz): pass
        def push(self, trace): return trace.x_deg
"""
FAULTS = {
    "import no_such_library": "cannot be imported from theirs:Theirs: ModuleNotFoundError",
    "raise SystemExit(0)": "cannot be imported",
    "Theirs = 5": "is not a subclass",
    SOUND.replace('"theirs"', '"other"'): "must say `name = 'theirs'`",
    SOUND.replace("def compare", "def score"): "lacks compare",
    SOUND.replace("[len(rows)]", "1 / 0"): "theirs.py, line 6): ZeroDivisionError",
    SOUND.replace('{"count": [len(rows)]}', "rows"): "return a dict of arrays",
    SOUND.replace("[0.5] * len(templates)", "0.5"): "the shape (1,), not ()",
    SOUND.replace("0.5", "np.inf"): "finite scores",
    SOUND + EXTRACTOR: "`push`: return a table",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source):
        (info := tmp_path / "site" / "theirs-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[gazeward.matchers]\ntheirs = theirs:Theirs\n")
        (info.parent / "theirs.py").write_text(source)
        monkeypatch.syspath_prepend(info.parent)

    yield install
    sys.modules.pop("theirs", None)


@pytest.mark.parametrize(("source", "message"), FAULTS.items(), ids=range(len(FAULTS)))
def test_a_fault_is_told_as_the_plugins_own(gazeward, install, lab, source, message):
    install(source)
    score = ("score", "--gallery", lab / "0-0.csv", "--probes", lab / "0-1.csv", "--matcher")
    result = gazeward(*score, "theirs")
    assert result.exit_code == 2
    assert "The matcher theirs" in result.stderr
    assert message in result.stderr
    assert gazeward(*score, "cemb").exit_code == 0


def test_evaluate_blames_no_recording_for_it(gazeward, install, lab, caplog):
    install(SOUND + EXTRACTOR)
    result = gazeward("evaluate", lab, "--matcher", "theirs", "--jobs", 1)
    assert (result.exit_code, "The matcher theirs" in result.stderr) == (2, True)
    assert "Skipped" not in caplog.text


@pytest.mark.full
def test_the_example_installs_and_runs_beside_ours_and_a_broken_one(
    gazeward, install, lab, tmp_path
):
    install("import no_such_library")
    site, out, model = tmp_path / "site", tmp_path / "report", tmp_path / "model"
    pip = (sys.executable, "-m", "pip", "install", "--quiet")
    subprocess.run([*pip, "--target", site, EXAMPLE], check=True)
    importlib.invalidate_caches()

    score = ("score", "--gallery", lab / "0-0.csv", lab / "1-0.csv", "--probes", lab / "0-1.csv")
    table = gazeward(*score, "--matcher", "briskness").stdout.splitlines()
    own, other = (float(row["score"]) for row in csv.DictReader(table))
    assert other < own < 0

    both = ("--matcher", "fused", "--matcher", "briskness", "--seconds", 10, "--jobs", 1)
    gazeward("evaluate", lab, *both, "--study", "windows", "--out", out)
    figures = json.loads((out / "results.json").read_text())
    ours, _, theirs, _ = (each["lengths"][0] for each in figures["windows"])
    assert (theirs["genuine"], theirs["impostor"]) == (ours["genuine"], ours["impostor"])
    assert (theirs["cllr"], theirs["min_cllr"], theirs["reliability"]) == (None, None, None)
    assert theirs["eer"] < 0.4
    assert ours["cllr"] > 0
    (file,) = out.glob("tables/windows-03-*")
    rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    assert [(row["Matcher"], bool(row["Cllr"])) for row in rows] == [
        ("fused", True),
        ("briskness", False),
    ]

    training = api.TrainingSettings(steps=0, matchers=("briskness",))
    api.save_model(api.train(api.discover([lab]), training, api.Workers(jobs=1)), model)
    table = gazeward(*score, "--matcher", "briskness", "--model", model).stdout.splitlines()
    own, other = (float(row["score"]) for row in csv.DictReader(table))
    assert other < 0 < own
