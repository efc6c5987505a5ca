"""The people are simulated."""

import csv
import subprocess
import sys
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_trainer import api
from gazeward_trainer.export import files


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


@pytest.fixture(scope="module")
def both_eyes():
    """The right eye mirrors the left."""
    left = simulate(1, 10)
    stream = msgspec.structs.replace(left.stream, eyes="LR")
    mirrored = left.gaze_deg * np.float32([-1, 1])
    return replace(left, stream=stream, gaze_deg=np.hstack([left.gaze_deg, mirrored]))


def test_the_tables_are_the_matchers_own_for_each_eye(both_eyes):
    events, features, embeddings = map(api.tables(both_eyes).get, files.TABLES)
    left = events["eye"] == "L"
    for name, values in api.events(both_eyes).items():
        np.testing.assert_array_equal(events[name][left], values)
    np.testing.assert_array_equal(
        events["amplitude_x_deg"][~left], -events["amplitude_x_deg"][left]
    )
    vigors = events["vigor_x_deg_s"][left & (events["kind"] == "saccade")]
    np.testing.assert_array_equal(vigors, api.cemb_features(both_eyes)["vigor_x_deg_s"])
    assert features.pop("eye").tolist() == ["L", "R"]
    assert {name: values[0] for name, values in features.items()} == api.cemp_features(both_eyes)

    vectors = np.column_stack([v for name, v in embeddings.items() if name[1:].isdigit()])
    profile = Scorer(load_model(), api.CoreSettings()).profile([both_eyes] * 3)
    for eye in "LR":
        own, total = embeddings["eye"] == eye, profile.eyes[eye].template["sums"][-1]
        expected = total[-vectors.shape[1] :] / 3
        assert embeddings["weight"][own] @ vectors[own] == pytest.approx(expected, abs=1e-3)


def test_files_give_the_same_however_they_are_cut(gazeward, both_eyes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record([both_eyes], tmp_path / "=a,b.csv")
    whole = api.read_recording("=a,b.csv")
    blocks = [whole[start : start + 777] for start in range(0, len(whole), 777)]
    monkeypatch.setattr(files, "read_blocks", lambda *_: blocks)
    assert gazeward("export", "=a,b.csv", "--out", "out").exit_code == 0
    for name, table in api.tables(whole).items():
        rows = rows_of(path := tmp_path / "out" / f"{name}.csv")
        rows.sort(key=lambda row: row["eye"])
        assert {row["file"] for row in rows} == {"./=a,b.csv"}
        assert not path.stat().st_mode & 0o077
        for column, values in table.items():
            if values.dtype.kind == "f":
                cells = [float(row[column] or "nan") for row in rows]
                np.testing.assert_allclose(cells, values, rtol=1e-4, atol=1e-5)
    assert len(list((tmp_path / "out").iterdir())) == 3


def test_a_file_that_breaks_halfway_leaves_no_row(gazeward, lab, tmp_path, monkeypatch, caplog):
    def read(path, settings):
        yield api.read_recording(path)
        if path.name != "1-0.csv":
            raise files.GazewardError(f"{path}: junk")

    monkeypatch.setattr(files, "read_blocks", read)
    paths = [lab / f"{person}-0.csv" for person in range(3)]
    assert gazeward("export", *paths, "--out", tmp_path).exit_code == 2
    assert "0-0.csv: junk" in caplog.text
    for name in files.TABLES:
        assert {row["file"] for row in rows_of(tmp_path / f"{name}.csv")} == {str(paths[1])}
    assert "nothing was written" in gazeward("export", paths[0], "--out", tmp_path / "none").stderr
    assert not list((tmp_path / "none").iterdir())


def test_no_file_is_replaced(gazeward, lab, tmp_path):
    (tmp_path / "features.csv").write_text("mine")
    assert "features.csv exists" in gazeward("export", lab, "--out", tmp_path).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.full
def test_it_needs_no_training_library(lab, tmp_path):
    absent = "cloudpickle jinja2 joblib matplotlib onnx scipy sklearn torch tqdm"
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({absent!r}.split()));"
        "from gazeward_cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "export", lab / "0-0.csv", "--out", tmp_path]
    subprocess.run(command, check=True)
    assert len(rows_of(tmp_path / "features.csv")) == 1


def test_one_path_needs_no_list(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study").mkdir()
    record([simulate(1, 4)], tmp_path / "study/a.csv")
    assert api.export("study", "out").skipped == {}


def test_a_kill_would_find_no_file_to_leave_behind(both_eyes, tmp_path, monkeypatch):
    def looking(*arguments):
        write(*arguments)
        seen.append(list((tmp_path / "out").rglob("*")))

    write, seen = files._write, []
    monkeypatch.setattr(files, "_write", looking)
    record([both_eyes], tmp_path / "gaze.csv")
    files.export(tmp_path / "gaze.csv", tmp_path / "out")
    assert seen
    assert not any(seen)
