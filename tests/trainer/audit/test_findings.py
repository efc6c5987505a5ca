from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gazeward_bridge.playback import joined
from gazeward_bridge.simulator import simulate
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import concatenate
from gazeward_trainer.audit.calibration import BETWEEN_FILES, StudyScale
from gazeward_trainer.audit.cohort import Pairs
from gazeward_trainer.audit.pieces import observe
from gazeward_trainer.audit.run import _refuse_misread, judge
from gazeward_trainer.audit.sitters import MISMATCH_THRESHOLD
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.workers import Batch
from support.gaze import binocular, lost

OUTSIDER = 7


def told(audit):
    return [(each.finding, each.people, each.files) for each in audit.findings]


def test_a_clean_study_has_no_finding(audited):
    audit = audited()
    assert (told(audit), audit.is_clean, audit.files, audit.people) == ([], True, 12, 6)


def test_with_two_sessions_either_may_be_the_stand_in(audited, pieces):
    audit = audited({"p1_2": pieces(OUTSIDER, take=1)})
    assert told(audit) == [("mismatch", ["p1"], ["p1_1", "p1_2"])]
    assert audit.findings[0].either
    assert "either may be the wrong one" in audit.findings[0].summary
    assert not audit.is_clean


def test_a_third_session_tells_which(audited, pieces):
    audit = audited({"p1_0": pieces(OUTSIDER, take=1)})
    assert told(audit) == [("mismatch", ["p1"], ["p1_0"])]
    assert not audit.findings[0].either


def test_a_stand_in_does_not_outvote_the_person_with_the_files_of_one_day(audited, pieces):
    audit = audited({f"p1_3_{take}": pieces(OUTSIDER, take=take) for take in (1, 2, 3)})
    assert told(audit) == [("mismatch", ["p1"], ["p1_3_1", "p1_3_2", "p1_3_3"])]


def test_a_mislabelled_file_is_traced_to_its_person_and_is_no_duplicate(audited, pieces):
    audit = audited({"p1_2": pieces(4, take=2), "p4_2": None})
    assert told(audit) == [("mismatch", ["p1", "p4"], ["p1_2"])]
    assert audit.seen_once == 1


def test_two_swapped_files_name_each_other(audited, pieces):
    audit = audited({"p1_2": pieces(4, take=2), "p4_2": pieces(1, take=2)})
    found = [(each.finding, each.people, each.either) for each in audit.findings]
    assert found == [("mismatch", ["p1", "p4"], True), ("mismatch", ["p4", "p1"], True)]
    swap = "the finding for p4 are one swap: p1_1 with p4_1, or p1_2 with p4_2."
    assert audit.findings[0].summary.endswith(swap)


def test_with_a_third_session_a_swap_names_its_two_files(audited, pieces):
    third = {f"p{who}_3": pieces(who, take=3) for who in (1, 4)}
    audit = audited(third | {"p1_2": pieces(4, take=2), "p4_2": pieces(1, take=2)})
    assert [each.files for each in audit.findings] == [["p1_2"], ["p4_2"]]
    assert audit.findings[1].summary.endswith("one swap: p4_2 with p1_2.")


def test_one_person_under_two_labels_is_one_finding(audited, pieces):
    audit = audited({"q_1": pieces(2, take=3)})
    assert told(audit) == [("duplicate", ["p2", "q"], ["p2_1", "p2_2", "q_1"])]
    assert [line.file for line in audit.timelines[0]] == ["p2_1", "p2_2", "q_1"]


def test_duplicates_are_found_where_everyone_came_once(audited, pieces):
    audit = audited({f"p{who}_2": None for who in range(6)} | {"q_1": pieces(2, take=2)})
    assert told(audit) == [("duplicate", ["p2", "q"], ["p2_1", "q_1"])]


def test_a_change_of_person_is_timed_and_traced(audited, pieces):
    audit = audited({"p1_2": pieces(1, 4, take=3)})
    assert told(audit) == [("changed_hands", ["p1", "p4"], ["p1_2"])]
    assert (audit.findings[0].at_s, audit.findings[0].until_s) == (pytest.approx(30, abs=3), None)
    first, second = audit.timelines[0][0].cosines.values()
    assert first[0] > second[0] and first[-1] < second[-1]


def test_a_visit_in_the_middle_of_a_long_file_has_a_start_and_an_end(audited, pieces):
    long = pieces(1, 1, 1, 1, OUTSIDER, 1, 1, 1, take=3)
    assert len(long.sums) <= 250
    (finding,) = audited({"p1_2": long}).findings
    assert finding.finding == "changed_hands"
    assert (finding.at_s, finding.until_s) == pytest.approx((120, 150), abs=3)


def test_a_copy_under_another_label_is_a_duplicate_and_the_wrong_label_is_named(audited):
    audit = audited({"p1_2": None}, copies={"p1_2": "p4_1"})
    assert told(audit) == [
        ("mismatch", ["p1", "p4"], ["p1_2"]),
        ("duplicate", ["p4", "p1"], ["p4_1", "p1_2"]),
    ]
    assert [each.identical for each in audit.findings] == [False, True]


def test_a_copy_that_is_a_label_of_its_own_is_one_finding(audited):
    assert told(audited(copies={"q_1": "p4_1"})) == [("duplicate", ["p4", "q"], ["p4_1", "q_1"])]


def test_a_session_copied_over_another_is_a_finding_and_confirms_nothing(audited):
    audit = audited({"p1_2": None}, copies={"p1_2": "p1_1"})
    assert told(audit) == [("duplicate", ["p1"], ["p1_1", "p1_2"])]
    assert (audit.findings[0].identical, audit.is_clean, audit.seen_once) == (True, False, 1)


@pytest.mark.parametrize("order", [1, -1])
def test_the_first_or_last_seconds_alone_are_no_change(audited, pieces, order):
    parts = [simulate(1, 30, take=3, rate_hz=250), simulate(OUTSIDER, 4, rate_hz=250)][::order]
    both = observe(None, "shipped", concatenate(joined([part] for part in parts)))
    assert all(
        not 0 < each.at_s < 5 and not each.at_s > 29 for each in audited({"p1_2": both}).findings
    )


def test_a_clock_that_restarts_is_a_gap_and_adds_no_time(audited):
    first, second = (simulate(who, 24, take=3, rate_hz=250) for who in (1, OUTSIDER))
    both = observe(None, "shipped", concatenate([first, replace(second, stream=first.stream)]))
    (finding,) = audited({"p1_2": both}).findings
    assert (finding.at_s, both.duration_s) == pytest.approx((24, 48), abs=0.5)


def test_each_site_is_its_own_cohort_and_duplicates_are_found_across_them(pieces):
    def at(site, label, take):
        return Entry(
            dataset=site,
            site=site,
            person=f"{site}/{label}",
            session=str(take),
            path=Path(f"{site}/{label}_{take}"),
        )

    files = {at("a", who, take): pieces(who, take=take) for who in range(6) for take in (1, 2)}
    for label, who in enumerate([2, 7, 8, 9, 10]):
        files |= {at("b", label, take): pieces(who, take=take) for take in (3, 4)}
    (finding,) = judge(Batch(files, {}, {})).findings
    assert (finding.finding, finding.people) == ("duplicate", ["a/2", "b/0"])
    assert finding.sites == ["a", "a", "b", "b"]


def test_three_people_are_too_few_to_accuse_anyone(audited, pieces):
    gone = {f"p{who}_{take}": None for who in (3, 4, 5) for take in (1, 2)}
    audit = audited(gone | {"p1_2": pieces(OUTSIDER, take=1)})
    assert [(each.finding, len(each.files)) for each in audit.findings] == [("inconclusive", 6)]


@pytest.mark.parametrize(
    ("recording", "cause"),
    [
        (lambda: simulate(1, 4, rate_hz=250), "a verdict takes 20"),
        (lambda: lost(simulate(1, 10, rate_hz=250), 0, 10), "too brief"),
        (lambda: simulate(1, 10, rate_hz=120), "slowly sampled"),
    ],
)
def test_too_little_or_poor_gaze_gets_no_verdict(recording, cause):
    with pytest.raises(GazewardError, match=cause):
        observe(None, "shipped", recording())


def test_two_eyes_weigh_as_one_and_a_lost_one_is_left_out():
    left = simulate(1, 12, rate_hz=250)
    right = replace(left, gaze_deg=left.gaze_deg * np.float32([-1, 1]))
    one, both, blind = (
        observe(None, "shipped", each)
        for each in (left, binocular(left, right), binocular(left, lost(right, 0, 12)))
    )
    assert (both.eyes, blind.eyes) == ("LR", "L")
    np.testing.assert_allclose(both.sums, one.sums, atol=1e-4)


def test_evidence_grows_with_the_cosine_and_unreliable_gaze_accuses_nobody():
    calibration, cosines = StudyScale(BETWEEN_FILES, -0.05, 0.08), np.linspace(-1, 1, 41)
    sure, unsure = (calibration(Pairs(cosines, np.full(41, r), np.zeros(41))) for r in (0.9, 0.2))
    assert (np.diff(sure) >= 0).all()
    assert sure[0] < -3 and sure[-1] > 10
    assert unsure.min() > MISMATCH_THRESHOLD


def test_a_stand_in_who_begins_a_file_is_said_to_be_its_first_part(audited, pieces):
    (finding,) = audited({"p1_2": pieces(4, 1, take=3)}).findings
    assert finding.summary.endswith("resembles p1. So it is the first part that is in doubt.")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (lambda who, take: f"P{who:02}{' b' * take}", "' b' at the end of a label marks a session"),
        (lambda who, take: f"{'ab'[who // 6]}/x{who % 6}_{'xy'[take]}", "'{site}/{person}_"),
    ],
)
def test_misread_labels_are_refused_with_the_best_remedy(pieces, name, message):
    files = {}
    for who, take in np.ndindex(12, 2):
        path = Path("/study", f"{name(who, take)}.csv")
        entry = Entry(dataset="d", person=Path(name(who, take)).parts[0], path=path)
        files[entry] = pieces(who, take=take + 1)
    with pytest.raises(GazewardError, match=message) as refusal:
        _refuse_misread(files, judge(Batch(files, {}, {})))
    assert "{day}" not in str(refusal.value)
