"""Simulated people prove the plumbing here. They say nothing about accuracy."""

import json
import shutil

import numpy as np
import pytest

from gazeward_bridge.simulator import simulate
from gazeward_trainer import api
from gazeward_trainer.risk import attack, remedies, report

ONE_JOB = api.Workers(jobs=1)


@pytest.fixture
def quick(monkeypatch):
    """With one remedy."""
    chosen = (remedies.AS_RECORDED, "Fixations only")
    few = {name: remedies.remedies_for(250)[name] for name in chosen}
    monkeypatch.setattr(attack, "remedies_for", lambda rate_hz: few)


def first_sessions(lab, people):
    return [e for e in api.discover(lab) if e.path.stem in [f"{n}-0" for n in range(people)]]


def test_the_command_reports_every_remedy_against_chance(gazeward, lab, tmp_path):
    data, out = tmp_path / "<b>study", tmp_path / "out"
    data.mkdir()
    for person in range(6):
        for take in (0, 1):
            shutil.copy(lab / f"{person}-{take}.csv", data / f"visit{take}-who{person}.csv")
    (data / "visit1-who5.csv").write_text("junk")
    labels = ("--labels", "visit{session}-{person}.csv")
    result = gazeward("risk", data, *labels, "--out", out, "--jobs", 1)
    assert result.exit_code == 0, result.output
    text = " ".join(result.stdout.split())
    for words in ("Chance is 16.7%", "lower bound", "so few people", "or as copies: 1."):
        assert words in text
    assert text.count("anonymous") == text.count("cannot show that any version of the data is") == 1

    (found,) = json.loads((out / "risk.json").read_text())["line_ups"]
    assert (found["known"], found["tested"], found["interval"]) == (6, 5, "same day")
    rates = {(each["remedy"], each["seconds"]): each["rate"] for each in found["rates"]}
    assert len(rates) == 6 * 3
    assert None not in rates.values()
    assert rates["As recorded", None] >= 0.8 > rates["Noise of 1° added", 5]
    page = (out / "risk.html").read_text()
    assert "lower bound" in page
    assert "<b>" not in page
    assert "who1" not in page
    report.check_destination(out)


def test_with_one_recording_each_its_halves_are_compared(lab, quick):
    (found,) = api.assess_risk(first_sessions(lab, 5), workers=ONE_JOB).line_ups
    assert (found.tested, found.interval) == (5, None)
    assert {each.seconds for each in found.rates} == {5, None}  # a half has 12 s
    assert "Halves of one recording share their set-up" in report.paragraph(found, "1")


def test_people_whom_the_model_knows_are_left_out_and_a_crowd_is_sampled(
    lab, quick, model_fitted_on, monkeypatch
):
    monkeypatch.setattr(attack, "MOST_PEOPLE", 4)
    core = api.CoreSettings(model=model_fitted_on("p0", "p1"))
    risk = api.assess_risk(first_sessions(lab, 8), core, ONE_JOB)
    assert "2 people of lab are left out" in risk.notes[0]
    assert "For 4 of the 8 people" in " ".join(report.as_text(risk).split())
    for people in (2, 5):
        with pytest.raises(attack.GazewardError, match=r"4 people or more.*does not show"):
            api.assess_risk(first_sessions(lab, people), core, ONE_JOB)


def test_gaze_with_nothing_to_score_is_not_called_safe(gazeward, tmp_path):
    for person in range(4):
        rows = (f"{4 * i},{person + i / 1e5},0,0\n" for i in range(3000))
        (tmp_path / f"p{person}_1.csv").write_text("n,x,y,val\n" + "".join(rows))
    text = " ".join(gazeward("risk", tmp_path, "--jobs", 1).stdout.split())
    assert "As recorded not scored not scored" in text
    assert "fixations only, unknown, with too little to score" in text


def test_the_best_matcher_counts_and_a_piece_without_a_score_is_a_guess():
    right, owners = np.eye(4), np.arange(4)
    right[0] = np.nan
    tables = {"blind": np.full((4, 4), np.nan), "sharp": right, "wrong": -np.eye(4)}
    rate = attack.best_rate("", 5, tables, owners)
    assert (rate.matcher, rate.rate, rate.unscored) == ("sharp", (3 + 1 / 4) / 4, 0.25)
    assert attack.best_rate("", 5, {"blind": tables["blind"]}, owners).rate is None
    perfect = attack.best_rate("", 5, {"": np.eye(10)}, np.arange(10))
    assert perfect.ci95 == pytest.approx((0.722, 1), abs=1e-3)


def test_mended_gaze_keeps_its_saccades():
    def saccades(recording):
        return np.count_nonzero(api.events(recording)["kind"] == "saccade")

    recording = simulate(1, 20)
    rebuilt = remedies.rebuilt_from_fixations(recording)
    assert saccades(rebuilt) == pytest.approx(saccades(recording), rel=0.15)
    assert np.nanmedian(np.abs(np.diff(rebuilt.gaze_deg, axis=0))) == 0  # no drift or tremor
    assert saccades(remedies.noisy_then_smoothed(recording, 1.0)) > saccades(recording) / 2


def test_somebody_elses_file_is_not_replaced(gazeward, lab, tmp_path):
    (tmp_path / "risk.html").write_text("mine")
    result = gazeward("risk", lab, "--out", tmp_path)
    assert (result.exit_code, (tmp_path / "risk.html").read_text()) == (2, "mine")
