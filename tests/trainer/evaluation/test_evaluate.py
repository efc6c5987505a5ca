import base64
import csv
import json
import re
import shutil
import stat
import sys
from pathlib import Path

import numpy as np
import pytest
from pyeer import cmc_stats, eer_stats

from gazeward_trainer import api

PAPERS = ("--study", "rigas", "--study", "holland", "--splits", 2, "--jobs", 1)


WINDOWS = ("--study", "windows", "--seconds", 5, "--seconds", 20, "--jobs", 1)


ODD = "<b>$x^$ ../&"


def figures_of(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def pyeer_figures(folder, name):
    genuine, impostor = (np.loadtxt(folder / kind / name) for kind in ("genuine", "impostor"))
    eer = eer_stats.get_eer_values(*eer_stats.calculate_roc(genuine, impostor)[1:])[3]
    named = cmc_stats.load_scores_from_file(folder / "all" / name, folder / "mates" / name)
    return eer, cmc_stats.get_cmc_curve(named, len(impostor) // len(genuine) + 1)


@pytest.fixture
def untidy_lab(lab, tmp_path):
    """One file is junk, one never finds the eye, and the task and a person have odd names."""
    folder = shutil.copytree(lab, tmp_path / "untidy")
    (folder / "11-1.csv").write_text("junk")
    (folder / "10-1.csv").write_text("n,x,y,val\n" + "".join(f"{4 * i},,,4\n" for i in range(6000)))
    text = (folder / "manifest.csv").read_text()
    (folder / "manifest.csv").write_text(text.replace("read", ODD).replace("p3", f"{ODD}3"))
    return folder


def test_the_report_of_an_untidy_lab(gazeward, untidy_lab, tmp_path, caplog):
    out = tmp_path / "report"
    (out / "scores/old/genuine").mkdir(parents=True)
    (out / "scores/old/genuine/01.txt").touch()
    (out / "results.json").write_text('{"gazeward_version": "0"}')
    (out / "tables").mkdir(0o700)
    (out / "tables/windows-01-old.csv").touch()
    (out / "tables/mine.csv").write_text("mine")
    result = gazeward("evaluate", untidy_lab, *PAPERS, "--out", out)
    assert result.exit_code == 0
    assert "31 recordings of 12 people, 1 skipped" in result.stdout
    assert "1 hold too few events" in result.stdout
    assert "10-1.csv holds too few" in caplog.text
    assert "11-1.csv" in caplog.text

    figures = json.loads((out / "results.json").read_text())
    (rigas,), (holland,) = figures["rigas"], figures["holland"]
    assert rigas["people"] == holland["people"] == 11
    assert [Path(name).name for name in figures["skipped"]] == ["11-1.csv"]
    assert [group["people"] for group in rigas["groups"]] == [5, 6, 6, 5]
    assert len(holland["features"]) == 15

    cemp, cemb = sorted((out / "scores").iterdir())
    for folder, ours in (
        (cemb, rigas["accuracy"]["C4"]["wm"]),
        (cemp, holland["features"]["fusion"]["accuracy"]),
    ):
        eers, cmcs = zip(
            *(pyeer_figures(folder, name) for name in ("01.txt", "02.txt")), strict=True
        )
        assert ours["unscored"] > 0
        assert ours["eer"]["values"] == pytest.approx(eers)
        assert ours["rank1"]["values"] == pytest.approx([cmc[0] for cmc in cmcs])
    assert holland["curves"]["cmc"] == pytest.approx(np.mean(cmcs, axis=0))

    page = (out / "report.html").read_text()
    assert "<b>" not in page
    assert "&lt;b&gt;$x^$" in page
    assert page.count('src="data:image/svg+xml') == 7
    plots, tables = sorted(out.glob("figures/*")), sorted(out.glob("tables/*"))
    assert (len(plots), len(tables)) == (7, page.count("<table>") + 1)
    assert all(base64.b64encode(plot.read_bytes()).decode() in page for plot in plots)
    assert sum("det_curves" in plot.name for plot in plots) == 2
    assert (out / "tables/mine.csv").read_text() == "mine"
    (cases,) = out.glob("tables/rigas-01-*")
    *_, c4 = csv.DictReader(cases.read_text("utf-8-sig").splitlines())
    assert c4["EER WM"].startswith(f"{100 * rigas['accuracy']['C4']['wm']['eer']['mean']:.1f} (")
    assert not re.search(r'(src|href)="(?!data:|#)|<script', page)
    assert all(not stat.S_IMODE(path.stat().st_mode) & 0o077 for path in out.iterdir())


def test_windows_are_scored_as_the_score_command_scores_them(gazeward, lab, tmp_path):
    out = tmp_path / "report"
    figures = figures_of(gazeward("evaluate", lab, *WINDOWS, "--json", "--out", out))
    same, later = figures["windows"]
    assert (same["people"], later["people"], later["gallery"]) == (12, 4, 12)
    assert [length["genuine"] for length in same["lengths"]] == [16 * 4, 16]
    assert [length["genuine"] for length in later["lengths"]] == [4 * 4 * 4, 4 * 4]

    gallery, probe = lab / "0-0.csv", lab / "0-1.csv"
    table = gazeward("score", "--gallery", gallery, "--probes", probe, "--seconds", 5).stdout
    expected = [float(row["score"]) for row in csv.DictReader(table.splitlines())]
    written = np.loadtxt(out / "scores/windows_lab_read_same_day_fused_5s/genuine/01.txt")
    assert written[:4] == pytest.approx(expected, abs=1e-3)
    _, scores = api.score([api.read_recording(gallery)], api.read_recording(probe), 5)
    assert scores[:, 0] == pytest.approx(written[:4])


def test_failures_to_enrol_and_acquire_are_counted(gazeward, untidy_lab, write_gaze):
    write_gaze(untidy_lab / "9-0.csv", 9, 0, seconds=5)
    options = (*WINDOWS, "--matcher", "cemp", "--json")
    same = figures_of(gazeward("evaluate", untidy_lab, *options))["windows"][0]
    assert same["matcher"] == "cemp"
    assert same["failure_to_enrol"] == pytest.approx(1 / 16)
    assert same["lengths"][1]["failure_to_acquire"] == pytest.approx(1 / 15)


def test_people_that_the_model_saw_are_left_out_and_counted(lab, model_fitted_on):
    seen = [f"p{person}" for person in range(2, 10)]
    core = api.CoreSettings(model=model_fitted_on(*seen, "somebody else"))
    settings = api.EvaluationSettings(studies=("windows",), core=core, windows_s=(20,))
    evaluation = api.evaluate(api.discover([lab]), settings, api.Workers(jobs=1))
    assert (evaluation.figures.model.people_left_out, evaluation.figures.model.people_unseen) == (
        8,
        4,
    )
    tested = {who for tables in evaluation.scores.values() for t in tables for who in t.people}
    assert tested == {"p0", "p1", "p10", "p11"}


def test_with_nobody_unseen_the_papers_still_run(gazeward, lab, model_fitted_on, home):
    model = model_fitted_on(*(f"p{person}" for person in range(12)))
    options = ("--model", model, "--matcher", "cemp", "--splits", 2, "--jobs", 1, "--no-cache")
    result = gazeward("evaluate", lab, *options)
    assert result.exit_code == 0
    assert "CEM-P" in result.stdout
    assert "CEM-B" not in result.stdout
    assert "--hold-out" in result.stdout
    assert not list(home.rglob("*.npz"))
    alone = gazeward("evaluate", lab, *options, "--study", "windows")
    assert alone.exit_code == 2
    assert "nobody to test" in alone.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--task", "TEX"], "pick among read"),
        (["--round", "9"], "No recording has the day 9"),
        (["--splits", "1"], "2 to 1000 splits"),
        (["--seed", "-1"], "a seed from 0"),
        (["--seconds", "nan"], "windows of 1 s or more"),
        (["--day", "2024-01-10", "--study", "rigas"], "10 people or more"),
        (["--seconds", "100", "--study", "windows"], "as long as a window"),
    ],
)
def test_what_cannot_be_done_is_explained(gazeward, lab, options, message):
    result = gazeward("evaluate", lab, "--jobs", 1, *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_somebody_elses_results_are_not_replaced(gazeward, lab, tmp_path):
    (tmp_path / "results.json").write_text("[1]")
    result = gazeward("evaluate", lab, "--out", tmp_path)
    assert result.exit_code == 2
    assert "not from an evaluation" in result.stderr
    assert (tmp_path / "results.json").read_text() == "[1]"


def test_a_missing_extra_is_named(gazeward, lab, monkeypatch):
    monkeypatch.delattr("gazeward_trainer.api")
    monkeypatch.setitem(sys.modules, "gazeward_trainer.api", None)
    assert "'train' extra" in gazeward("evaluate", lab).stderr


@pytest.mark.full
def test_every_study_runs_and_two_processes_agree_with_one(gazeward, lab, tmp_path):
    options = ("evaluate", lab, "--splits", 2, "--seconds", 10, "--json")
    every = figures_of(gazeward(*options, "--study", "all", "--jobs", 2, "--out", tmp_path / "out"))
    usual = figures_of(gazeward(*options, "--jobs", 1, "--no-cache"))
    for study in ("rigas", "holland", "windows", "streams"):
        assert every[study] == usual[study] != []
    assert every["liveness"]["people"] == 12

    tiers = {(t["matcher"], t["tier"]["value"]): t["accuracy"] for t in every["tiers"]}
    assert len(tiers) == 3 * 10  # no rate above the recordings' 250 Hz
    assert tiers["cemb", 0.5] == tiers["cemb", 250] == usual["rigas"][0]["accuracy"]["C4"]["wm"]
    for matcher in ("cemb", "cemp", "fused"):
        assert tiers[matcher, 3.0]["eer"]["mean"] > tiers[matcher, 0.5]["eer"]["mean"] + 0.1
        assert tiers[matcher, 30]["unscored"] == 0
    assert (tmp_path / "out/report.html").read_text().count("<h2") == 8
