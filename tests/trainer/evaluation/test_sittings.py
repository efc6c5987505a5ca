"""The sittings benchmark's plumbing, on simulated people."""

import json
from pathlib import Path

import numpy as np
import pytest

from gazeward_agent.matchers.extraction import best_tables, usable_s
from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.verifier import Expected, Verifier
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import ONE_DAY
from gazeward_trainer.datasets.splicing import spliced
from gazeward_trainer.datasets.visits import ENROLMENT_S, OTHER_DAY, visits_of
from gazeward_trainer.evaluation.model.playing import joined
from gazeward_trainer.evaluation.sittings.study import ALONE
from gazeward_trainer.evaluation.sittings.trials import SeatTrials
from gazeward_trainer.evaluation.sittings.workstation import Workstation
from support.gaze import OWNER, STRANGER, gaze, lost


@pytest.fixture(scope="module")
def scorer():
    return Scorer(load_model(), CoreSettings())


@pytest.fixture(scope="module")
def ada(scorer):
    return {"ada": scorer.profile([gaze(OWNER, 60, take=0)])}


def test_the_enrolment_is_cut_from_the_first_day_and_never_played(scorer):
    runs = {("1", "1"): 80, ("1", "2"): 80, ("2", "1"): 50}
    extracted = {
        Entry(
            dataset="x", person="p", day=day, session=session, path=Path(f"{take}")
        ): scorer.extract(gaze(OWNER, seconds, take=take, rate_hz=250.0))
        for take, ((day, session), seconds) in enumerate(runs.items())
    }
    first, second, later = (usable_s(best_tables(each)) for each in extracted.values())
    enrolment, sittings = visits_of(extracted)["p"]
    parts = (enrolment, sittings[ONE_DAY], sittings[OTHER_DAY])
    assert [usable_s(best_tables(each)) for each in parts] == pytest.approx(
        [ENROLMENT_S, first + second - ENROLMENT_S, later], abs=1
    )


def test_a_spliced_takeover_gets_the_states_that_the_agent_gives_its_samples(scorer, ada):
    runs = [gaze(OWNER, 20), gaze(STRANGER, 20)]
    samples = lost(joined([runs[0], gaze(OWNER, 6, take=2), runs[1]]), 20, 26)
    live = Verifier(scorer, Expected(ada)).push(samples)
    whole = spliced(list(map(scorer.encoded, runs)), 6)
    played = Workstation(scorer, ada, whole, trust=False).play(whole)
    assert np.mean([a.state is b.state for a, b in zip(live, played, strict=True)]) > 0.95


@pytest.mark.parametrize(("person", "is_owner"), [(STRANGER, False), (OWNER, True)])
def test_the_strangers_figures_count_whoever_gets_in(scorer, ada, person, is_owner):
    trials = SeatTrials(scorer, ada, scorer.encoded(gaze(OWNER, 40)))
    strangers = [scorer.encoded(gaze(person, 70, take=2))]
    trials.play_owner()
    trials.play_strangers(strangers)
    trials.play_takeovers(strangers)
    got_in = ("admitted", "verified_after_gap", "still_verified")
    locked = ("locked_from_empty", "locked_after_gap", "locked_after_trusted", "locked_quick")
    assert {each for name in got_in for each in trials.tally[name]} == {is_owner}
    assert {each for name in locked for each in trials.tally[name]} == {not is_owner}


def test_a_sitter_who_is_never_verified_is_locked_out_again_and_again(scorer, ada):
    trials = SeatTrials(scorer, ada, scorer.encoded(gaze(STRANGER, 130)))
    trials.play_owner()
    assert (trials.tally["time_verified"], trials.tally["false_locks"][0] > 1) == ([0], True)


def test_evaluate_runs_it(gazeward, write_gaze, tmp_path):
    for person in (1, STRANGER, OWNER):
        write_gaze(tmp_path / f"p{person}" / "1.csv", person, 0, seconds=135)
    result = gazeward("evaluate", tmp_path, "--study", "sittings", "--json", "--jobs", 1)
    (found,) = json.loads(result.stdout)["sittings"]
    alone = found["scenarios"][ALONE]
    assert (alone["owners"], alone["strangers"]) == (3, 6)
    assert alone["owners_time_verified_share"] > 0.5 > alone["strangers_admitted_share"]
