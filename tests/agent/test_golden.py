"""Scores and verdicts that no refactoring may change.

A change that is meant to move them rewrites golden.json with GAZEWARD_REPIN=1, and says why.
"""

import json
import os
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.verifier import Expected, Verifier
from gazeward_bridge.files import read_recording
from gazeward_trainer.evaluation.model.playing import joined
from support.gaze import OWNER, STRANGER, binocular, gaze, lost, paused

GOLDEN = Path(__file__).with_name("golden.json")
TOLERANCE = 5e-3  # in nats: ONNX Runtime rounds differently on each processor
SETTINGS = {
    "fused": {},
    "cemp": {"matcher": "cemp"},
    **{f"cemb {each}": {"matcher": "cemb", "fusion": each} for each in ("sm", "wm", "rf", "lr")},
}
# The owner's enrolment and later gaze, and a stranger's
REAL = {
    "reading": ("gazebase/S_{}_TEX.csv.xz", "2006_S1", "2006_S2", "2008_S2"),
    "dots": ("bioeye/RAN_30min_dv/ID_{}.txt.xz", "006_1", "006_2", "010_2"),
    "two eyes": ("labs/zhejiang-phone/{}.csv.xz", "p02_1", "p02_2", "p03_2"),
}


@pytest.fixture(params=["simulated", *REAL])
def people(request):
    if request.param == "simulated":
        return request.param, gaze(OWNER, 60, take=0), gaze(OWNER, 40), gaze(STRANGER, 40)
    pattern, *names = REAL[request.param]
    data = request.getfixturevalue("data")
    enrolled, *later = (read_recording(data / pattern.format(name)) for name in names)
    return request.param, enrolled, *(each[: round(40 * each.stream.rate_hz)] for each in later)


def check(key, numbers, words=()):
    golden = json.loads(GOLDEN.read_text())
    numbers = np.nan_to_num(np.array(numbers, float), nan=-99).round(4).ravel().tolist()
    if os.environ.get("GAZEWARD_REPIN"):
        golden[key] = [list(words), numbers]
        rows = (f"{json.dumps(name)}: {json.dumps(golden[name])}" for name in sorted(golden))
        GOLDEN.write_text("{\n" + ",\n".join(rows) + "\n}\n")
        pytest.skip("pinned anew")
    assert list(words) == golden[key][0]
    assert numbers == pytest.approx(golden[key][1], abs=TOLERANCE)


def check_stream(key, scorer, enrolments, recording):
    profiles = {name: scorer.profile([scorer.extract(each)]) for name, each in enrolments.items()}
    verdicts = Verifier(scorer, Expected.of(profiles, enrolments.values())).push(recording)
    sittings = list(dict.fromkeys(each.sitting for each in verdicts))
    steps = (f"{v.state} {v.reason} {v.user} {sittings.index(v.sitting)}" for v in verdicts)
    words = [f"{len(list(run))} x {step}" for step, run in groupby(steps)]
    check(key, [(v.score, v.confidence, v.evidence_s) for v in verdicts[::4]], words)


@pytest.mark.parametrize("settings", SETTINGS)
def test_scores(model, people, settings):
    name, enrolled, owner, stranger = people
    scorer = Scorer(model, CoreSettings(**SETTINGS[settings]))
    profiles = [scorer.profile([scorer.extract(each)]) for each in (enrolled, stranger)]
    scores = [scorer.window_scores(scorer.extract(owner), profiles, s)[1] for s in (10, None)]
    check(f"scores, {name}, {settings}", np.vstack(scores))


@pytest.mark.parametrize("settings", ["fused", "cemb wm"])
def test_verdicts_through_a_takeover(model, people, settings):
    name, enrolled, owner, stranger = people
    scorer = Scorer(model, CoreSettings(**SETTINGS[settings]))
    check_stream(
        f"takeover, {name}, {settings}", scorer, {"a": enrolled}, joined([owner, stranger])
    )


def test_verdicts_through_gaps_at_a_shared_seat(scorer, people):
    name, enrolled, owner, stranger = people
    half = len(stranger) // 2
    recording = paused(lost(joined([owner, stranger[half:], enrolled[:half]]), 12, 15), 25, 7)
    check_stream(f"seat, {name}", scorer, {"a": enrolled, "b": stranger[:half]}, recording)


def test_verdicts_as_one_of_two_eyes_is_lost(scorer):
    enrolled = binocular(gaze(OWNER, 60, take=0), gaze(9, 60, take=0))
    recording = binocular(lost(gaze(OWNER, 30), 12, 20), gaze(9, 30))
    check_stream("one eye lost, simulated", scorer, {"a": enrolled}, recording)
