"""The rule for enrolments with the training people's task and set-up, on real recordings."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from gazeward_agent.model import Model
from gazeward_agent.scoring.identification import evidence_of
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_bridge.files import read_recording
from gazeward_trainer.datasets.alterations import noisier

READING = "gazebase/S_2006_S1_TEX.csv.xz"


@pytest.mark.parametrize(
    ("file", "noise_deg", "is_familiar"),
    [
        (READING, 0.0, True),
        (READING, 0.05, False),
        ("bioeye/RAN_30min_dv/ID_006_1.txt.xz", 0.0, False),
        ("labs/nantes-video/p01_1.csv.xz", 0.0, False),
    ],
    ids=["reading at home", "on a noisier set-up", "another task", "another lab"],
)
def test_it_takes_both_the_task_and_the_setup(scorer, data, file, noise_deg, is_familiar):
    profile = scorer.profile([noisier(read_recording(data / file), noise_deg)])
    assert Profile.from_bytes(profile.to_bytes()).is_familiar == is_familiar


def test_gaze_at_another_task_loses_some_of_a_familiar_llr(model, data):
    def llrs(other_task):
        lenient = copy.deepcopy(model.manifest.parts)
        lenient["evidence"]["rules"]["fused"]["familiar"]["other_task"] = other_task
        scorer = Scorer(Model.of(lenient, model.files, []), CoreSettings())
        profile = scorer.profile([read_recording(data / "bioeye/TEX_30min_dv" / name)])
        probes = (data / "bioeye" / f"{task}_30min_dv" / later for task in ("TEX", "RAN"))
        found = (scorer.extract(read_recording(each)) for each in probes)
        return np.array([scorer.window_scores(each, [profile], None)[1][0, 0] for each in found])

    name = min((data / "bioeye/TEX_30min_dv").glob("*_1.txt.xz")).name
    later = name.replace("_1.txt", "_2.txt")
    reading, dots = llrs(0.0) - llrs(1.5)
    assert reading == pytest.approx(0.0, abs=0.1)
    assert 1.0 < dots < 1.5


def test_each_profile_is_judged_by_its_own_rule(scorer, data):
    familiar = scorer.profile([read_recording(data / READING)])
    profiles = [familiar, replace(familiar, is_familiar=False)]
    probe = scorer.extract(read_recording(data / READING.replace("S1", "S2")))
    (together,) = scorer.window_scores(probe, profiles, None)[1]
    alone = [scorer.window_scores(probe, [each], None)[1][0, 0] for each in profiles]
    assert together.tolist() == pytest.approx(alone)
    assert alone[0] != pytest.approx(alone[1])
    lower, usual = (
        e.score - e.margin for e in (evidence_of(scorer, probe, {"a": p}) for p in profiles)
    )
    assert lower < usual == pytest.approx(scorer.threshold)
