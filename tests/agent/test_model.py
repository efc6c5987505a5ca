import json
import os
import shutil
import subprocess
import sys

import pytest

from gazeward_agent.model import MANIFEST, SHIPPED, ModelError, load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_protocol.events import State
from gazeward_trainer.evaluation.model.playing import Stream
from support.gaze import OWNER, STRANGER, gaze, states
from support.stored import STORED

# Tiny, fitted on simulated people, and never made again
VERSIONS = [STORED / f"model-v{number}" for number in (1, 2, 3, 4)]
VERSION_1, VERSION_2, VERSION_3, VERSION_4 = VERSIONS


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
@pytest.mark.parametrize(
    ("matcher", "fusion"),
    [("fused", "wm"), ("cemp", "wm"), *(("cemb", each) for each in ("sm", "wm", "rf", "lr"))],
)
def test_a_stored_model_opens_whole(folder, matcher, fusion):
    scorer = Scorer(load_model(folder), CoreSettings(matcher=matcher, fusion=fusion))
    profiles = [scorer.profile([gaze(p, 60, take=0)]) for p in (OWNER, STRANGER)]
    ((own, other),) = scorer.window_scores(scorer.extract(gaze(OWNER, 30)), profiles, None)[1]
    assert own > other


def test_a_format_1_model_verifies_its_owner_and_no_stranger_and_is_left_as_it_was():
    before = [file.read_bytes() for file in sorted(VERSION_1.iterdir())]
    scorer = Scorer(load_model(VERSION_1), CoreSettings())
    profile = scorer.profile([gaze(OWNER, 60, take=0)])
    own, other = (Stream(scorer, gaze(p, 60)).verdicts({"ada": profile}) for p in (OWNER, STRANGER))
    assert (State.VERIFIED in states(own), State.VERIFIED in states(other)) == (True, False)
    assert before == [file.read_bytes() for file in sorted(VERSION_1.iterdir())]


def test_a_format_1_model_gives_the_score_that_its_release_gave_on_any_setup():
    scorer = Scorer(load_model(VERSION_1), CoreSettings())
    profiles = [scorer.profile([gaze(p, 60, take=0)]) for p in (OWNER, STRANGER)]
    (scores,) = scorer.window_scores(scorer.extract(gaze(OWNER, 30)), profiles, None)[1]
    assert scores == pytest.approx([13.761, -9.781], abs=0.01)


def test_a_format_2_model_is_run_with_the_values_that_format_3_writes_down():
    old, new = (Scorer(load_model(each), CoreSettings()) for each in (VERSION_2, VERSION_3))
    scores = [
        scorer.window_scores(
            scorer.extract(gaze(OWNER, 5)), [scorer.profile([gaze(OWNER, 90, take=0)])], 2
        )[1]
        for scorer in (old, new)
    ]
    assert (old.levels, scores[0].tolist()) == (new.levels, scores[1].tolist())


def test_the_levels_come_from_the_manifest(tmp_path):
    folder = shutil.copytree(VERSION_4, tmp_path / "model")
    edit(lambda m: m["parts"]["evidence"]["levels"].update(reject=99))(folder)
    assert Scorer(load_model(folder), CoreSettings()).levels.reject == 99


def test_a_fusion_that_has_no_effect_is_named(model, caplog):
    Scorer(model, CoreSettings(matcher="cemb", fusion="rf"))
    assert not caplog.text
    Scorer(model, CoreSettings(fusion="rf"))
    assert "--matcher cemb" in caplog.text


def edit(change):
    def apply(folder):
        manifest = json.loads((folder / MANIFEST).read_text())
        change(manifest)
        (folder / MANIFEST).write_text(json.dumps(manifest))

    return apply


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda folder: (folder / MANIFEST).unlink(), "Cannot read a model"),
        (lambda folder: (folder / MANIFEST).write_bytes(b"\xff{"), "Cannot read a model"),
        (lambda folder: (folder / "learned_network.onnx").write_bytes(b"x"), "checksum"),
        (edit(lambda m: m.update(format_version=5)), "upgrade gazeward"),
        (edit(lambda m: m["parts"]["evidence"].pop("rules")), "damaged"),
        (edit(lambda m: m["sha256"].pop("learned_network.onnx")), "learned_network.onnx"),
        (edit(lambda m: m["parts"]["learned"]["layout"].update(grid_ms=2)), "other waveforms"),
    ],
)
def test_a_bad_model_is_refused_by_name(tmp_path, spoil, words):
    folder = shutil.copytree(VERSION_1, tmp_path / "model")
    spoil(folder)
    with pytest.raises(ModelError, match=words):
        Scorer(load_model(folder), CoreSettings())


def test_the_shipped_model_is_under_five_megabytes():
    assert 1e6 < sum(file.stat().st_size for file in SHIPPED.iterdir()) < 5e6


def test_running_a_model_leaves_no_telemetry_behind(tmp_path):
    """Left alone, ONNX Runtime writes a device id into the user's folders."""
    code = (
        "from gazeward_agent.scoring.scorer import *; from gazeward_agent.model import load_model;"
    )
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run(
        [sys.executable, "-c", code + "Scorer(load_model(), CoreSettings())"], env=env, check=True
    )
    assert [
        file for file in tmp_path.rglob("*") if "numba" not in file.parts and file.is_file()
    ] == []
