"""Scores that were made elsewhere, and the paired test."""

import json

import numpy as np
import pytest

from gazeward_trainer import metrics
from gazeward_trainer.datasets import Entry
from gazeward_trainer.evaluation.model.given import read_scores
from gazeward_trainer.evaluation.model.windows import paired_tests
from gazeward_trainer.evaluation.scores import Scores
from support.scores import windows_of

HEAD = "gallery,probe,gallery_person,probe_person,score"
SOUND = ["a1,a2,a,a,2", "b1,a2,b,a,1", "a1,b2,a,b,0", "b1,b2,b,b,3"]


def as_csv(table):
    rows = (
        f"{person} 1,probe {row},{person},{table.people[table.mates[row]]},{score}"
        for (row, column), score in np.ndenumerate(table.values)
        for person in [table.people[column]]
    )
    return "\n".join([HEAD, *rows]).replace("nan", "")


def test_two_files_are_measured_and_compared(gazeward, tmp_path):
    good = windows_of(20, 2)
    good.values[0, 3] = np.nan
    poor = Scores(good.values - 1.5 * good.is_genuine, good.people, good.mates)
    (tmp_path / "good.csv").write_text(as_csv(good))
    as_excel_saves_it = as_csv(poor).replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    (tmp_path / "<b>.csv").write_bytes(as_excel_saves_it.encode("utf-8-sig"))
    files = ("--scores", tmp_path / "good.csv", "--scores", tmp_path / "<b>.csv")
    result = gazeward("evaluate", *files, "--out", tmp_path / "out")
    assert "Rank-1" in result.stdout
    assert "Paired by person" in result.stdout
    assert "<b>" not in (tmp_path / "out/report.html").read_text()
    figures = json.loads((tmp_path / "out/results.json").read_text())
    for table, found in zip((good, poor), figures["given"], strict=True):
        assert found["lengths"][0]["eer"] == table.eer()
        assert found["lengths"][0]["rank1"] == metrics.cmc(table.values, table.mates)[0]
    (paired,) = figures["paired"]
    assert 0 < paired["ci95"][0] < paired["eer_difference"] == poor.eer() - good.eer()
    assert paired["p"] < 0.01


def test_the_score_commands_output_gives_the_windows_figures(gazeward, lab, tmp_path):
    names = {take: [lab / f"{person}-{take}.csv" for person in range(4, 12)] for take in (0, 1)}
    rows = (f"{e},p{e.stem[:-2]},{take}" for take, own in names.items() for e in own)
    (data := tmp_path / "manifest.csv").write_text("\n".join(["file,person,session", *rows]))
    scores = gazeward("score", "--gallery", *names[0], "--probes", *names[1], "--seconds", 5)
    (tmp_path / "ours.csv").write_text(scores.stdout)
    given = gazeward("evaluate", data, "--scores", tmp_path / "ours.csv", "--json")
    options = ("--study", "windows", "--seconds", 5, "--matcher", "fused", "--matcher", "cemp")
    text = gazeward("evaluate", data, *options, "--jobs", 1).stdout
    length = json.loads(given.stdout)["given"][0]["lengths"][0]
    eer, rank1 = (
        line.split()[-1]
        for line in text.splitlines()
        if "fused  " in line[:60] and "5 s" not in line
    )
    assert (eer, rank1) == (f"{100 * length['eer']:.1f}", f"{100 * length['rank1']:.1f}")
    assert "5 s     cemp     fused" in text


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "needs the columns"),
        ([HEAD], "two enrolled people"),
        ([HEAD, *SOUND[:3]], "lacks some pairs"),
        ([HEAD, *SOUND, SOUND[0]], "twice"),
        ([HEAD, *SOUND, "a1,a1,a,a,9"], "line 6: a recording is compared with itself"),
        ([HEAD, "a1,a2,a,a,high"], "line 2"),
        ([HEAD, "a1,a2,a,a,0,5"], "5 cells"),
        (["gallery,probe,score", "a1,a2,1"], "nothing says whose a1 is"),
    ],
)
def test_scores_that_would_mislead_are_refused(gazeward, tmp_path, lines, message):
    (tmp_path / "scores.csv").write_text("\n".join(lines))
    result = gazeward("evaluate", "--scores", tmp_path / "scores.csv")
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_paired_test_counts_people_and_not_windows():
    def p(seed, windows):
        tables = {name: [windows_of(20, windows, seed + n)] for n, name in enumerate("ab")}
        return next(paired_tests(None, 5, tables, 0)).p

    assert p(0, 1) == pytest.approx(p(0, 10))
    assert np.mean([p(2 * seed, 1) < 0.05 for seed in range(40)]) <= 0.1
    same = {"a": [windows_of(20, 1)], "b": [windows_of(20, 1)]}
    assert next(paired_tests(None, 5, same, 0)).p == 1
    assert not list(paired_tests(None, 5, same | {"b": [windows_of(19, 1)]}, 0))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_spreadsheets_encoding_and_empty_rows_change_nothing(tmp_path, encoding):
    text = "\r\n".join([HEAD, *SOUND, ",,,,"]).replace(",a,", ",é,").replace(",a,", ",é,")
    (tmp_path / "s.csv").write_bytes(
        text.replace(",b,", ",ü,").replace(",b,", ",ü,").encode(encoding)
    )
    (table,) = read_scores(tmp_path / "s.csv", [])
    assert table.values.tolist() == [[2, 1], [0, 3]]


def test_recordings_may_be_named_without_their_suffix(tmp_path):
    entries = [
        Entry(dataset="d", person=name[0], path=tmp_path / f"{name}.asc")
        for name in ("a1", "a2", "b1", "b2")
    ]
    (tmp_path / "s.csv").write_text("gallery,probe,score\na1,a2,2\nb1,a2,1\na1,b2,0\nb1,b2,3")
    (table,) = read_scores(tmp_path / "s.csv", entries)
    assert (table.people, table.values.tolist()) == (["a", "b"], [[2, 1], [0, 3]])
