"""Training end to end, on simulated people."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_bridge.simulator import simulate
from gazeward_trainer import training
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.splitting import Fold
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.model.streams import try_out
from gazeward_trainer.fitting import saving
from support.stored import STORED


def ranks_newcomers(model):
    """Whether people who were not in the training are each most like themselves."""
    scorer = Scorer(model, CoreSettings())
    enrolled, probes = (
        [scorer.extract(simulate(person, 40, take=take, rate_hz=250.0)) for person in (6, 7)]
        for take in (0, 1)
    )
    profiles = [scorer.profile([each]) for each in enrolled]
    scores = np.vstack([scorer.window_scores(each, profiles, None)[1] for each in probes])
    return scores.argmax(axis=1).tolist() == [0, 1]


def test_without_torch_the_papers_model_is_fitted(gazeward, lab, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(training, "find_spec", lambda _: None)
    result = gazeward("train", lab, "--out", tmp_path / "model", "--hold-out", "1/4", "--jobs", 1)
    assert result.exit_code == 0
    assert "'neural' extra" in caplog.text
    model = load_model(tmp_path / "model")
    assert Scorer(model, CoreSettings()).matcher.name == "cemb"
    assert len(model.manifest.fitted_on) == 9
    assert ranks_newcomers(model)
    assert "On 3 people kept back" in result.stdout
    folder = tmp_path / "model"
    assert not any(each.stat().st_mode & 0o077 for each in (folder, *folder.iterdir()))


@pytest.mark.parametrize(
    ("threshold", "fault"), [(99.0, "too few owners"), (-99.0, "too many impostors"), (None, None)]
)
def test_an_unfit_model_is_called_so(lab, tmp_path, threshold, fault):
    model = load_model()
    if threshold:
        model.manifest.parts["evidence"]["rules"]["fused"]["threshold"] = threshold
    saving.save_model(model, tmp_path)
    tried = try_out(tmp_path, discover([lab])[:8], Workers(jobs=1))
    assert "of 4 owners' minutes" in tried.summary
    assert fault in tried.fault if fault else tried.fault is None


def test_a_person_may_not_be_in_the_data_and_in_a_lab(gazeward, lab, tmp_path):
    result = gazeward("train", lab, "--labs", lab, "--out", tmp_path / "model")
    assert (result.exit_code, "give each once" in result.stderr) == (2, True)


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
def test_a_folder_that_is_no_model_is_left_alone(gazeward, lab, tmp_path, name):
    (tmp_path / name).write_text('{"name": "mine"}')
    result = gazeward("train", lab, "--out", tmp_path)
    assert result.exit_code == 2
    assert [file.read_text() for file in tmp_path.iterdir()] == ['{"name": "mine"}']


def test_an_earlier_model_may_be_replaced(tmp_path):
    folder = tmp_path / "new" / "model"
    shutil.copytree(STORED / "model-v1", folder)
    for _ in range(2):
        saving.check_model_folder(folder)
        saving.save_model(load_model(), folder)
    assert load_model(folder).fingerprint == load_model().fingerprint
    assert not (folder / "learned_cohort.json").exists()  # the earlier people's embeddings


def test_a_folder_that_cannot_be_written_is_refused_at_once(gazeward, lab, tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, _: path != tmp_path)
    result = gazeward("train", lab, "--out", tmp_path / "model")
    assert result.exit_code == 2
    assert f"Cannot write in {tmp_path}" in result.stderr


def test_tables_are_found_by_their_configured_columns(gazeward, home, tmp_path):
    (home / "config.toml").write_text('[bridge.files]\nx_column = "across"\ny_column = "up"\n')
    for name in ("p1_a", "p1_b", "p2_a", "p2_b"):
        (tmp_path / f"{name}.csv").write_text("time_ms,across,up\n0,1,1\n")
    assert "there are 2 " in gazeward("train", tmp_path, "--out", tmp_path / "model").stderr


def test_too_few_people_are_refused(gazeward, lab, tmp_path):
    for person in sorted(lab.iterdir())[:3]:
        shutil.copytree(person, tmp_path / "few" / person.name)
    result = gazeward("train", tmp_path / "few", "--out", tmp_path / "model")
    assert result.exit_code == 2
    assert "8 people or more" in result.stderr


@pytest.mark.full
def test_a_held_out_person_changes_nothing_in_the_model(lab, tmp_path):
    pytest.importorskip("torch")
    settings = training.TrainingSettings(30, hold_out=Fold(1, 4))
    first = training.train(discover([lab]), settings, Workers(jobs=1))
    changed = shutil.copytree(lab, tmp_path / lab.name)
    held_out = [each for each in changed.iterdir() if each.name not in first.manifest.fitted_on]
    for file in (file for person in held_out for file in person.iterdir()):
        file.write_text("".join(file.read_text().splitlines(keepends=True)[:2000]))
    second = training.train(discover([changed]), settings, Workers(jobs=1))
    assert len(held_out) == 3
    assert second.manifest.parts == first.manifest.parts
    assert second.files["learned_network.onnx"] == first.files["learned_network.onnx"]


@pytest.mark.full
def test_the_network_trains_and_resumes_from_checkpoints(lab, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    settings = training.TrainingSettings(150, checkpoints=tmp_path)
    model = training.train(discover([lab]), settings, Workers(jobs=1))
    assert Scorer(model, CoreSettings()).matcher.name == "fused"
    assert ranks_newcomers(model)
    monkeypatch.setattr("gazeward_trainer.neural.training._fit", None)
    resumed = training.train(discover([lab]), replace(settings, skip_papers=True), Workers(jobs=1))
    rules = [each.manifest.parts["evidence"]["rules"] for each in (model, resumed)]
    assert "cemb_wm" in rules[0]
    assert rules[1] == {"fused": rules[0]["fused"]}
    assert resumed.files["learned_network.onnx"] == model.files["learned_network.onnx"]


@pytest.mark.full
def test_onnx_agrees_with_torch():
    torch = pytest.importorskip("torch")
    from gazeward_agent.matchers.learned.matcher import OUTPUT
    from gazeward_agent.matchers.learned.waveforms import WaveformExtractor
    from gazeward_agent.onnx_runner import Graph
    from gazeward_agent.signal.trace import trace_of
    from gazeward_trainer.neural.ensemble import Ensemble
    from gazeward_trainer.neural.fit import export
    from gazeward_trainer.neural.network import FineNetwork, HardyNetwork

    torch.manual_seed(0)
    ensemble = Ensemble([HardyNetwork(), FineNetwork()]).eval()
    rows = WaveformExtractor(1000.0).push(trace_of(simulate(1, 10)))
    expected = ensemble(torch.tensor(rows, dtype=torch.float32)).detach().numpy()
    assert Graph(export(ensemble), OUTPUT)(rows) == pytest.approx(expected, abs=1e-4)
