from dataclasses import replace
from pathlib import Path

import numpy as np

from gazeward_trainer.datasets import Entry, discover, same_recording
from gazeward_trainer.datasets.entry import origin_of
from gazeward_trainer.datasets.pairing import paper_conditions, window_conditions
from gazeward_trainer.evaluation.groups import by_group, members_of_groups
from gazeward_trainer.evaluation.model.held_out import set_aside, unseen
from gazeward_trainer.evaluation.scores import Scores


def published(name, **changes):
    return replace(Entry(**origin_of(Path(name))._asdict(), path=Path(name)), **changes)


def own(person, day="1", session="1", **more):
    path = Path(f"{person}-{day}-{session}-{more}")
    return Entry(dataset="lab", person=str(person), day=day, session=session, path=path, **more)


def shapes(conditions):
    return {str(c.setting): [(len(b.gallery), len(b.probes)) for b in c.blocks] for c in conditions}


def test_the_real_data_is_paired_as_the_protocols_say(data):
    entries = discover([data / "gazebase", data / "bioeye"])
    assert shapes(paper_conditions(entries)) == {
        "bioeye TEX, same day": [(123, 123)],
        "bioeye RAN, same day": [(123, 123)],
        "gazebase TEX, same day": [(105, 105)],
    }
    conditions = window_conditions(entries)
    assert shapes(conditions)["gazebase TEX, day 2 to 3"] == [(105, 74)] * 4
    assert shapes(conditions)["bioeye RAN to TEX, same day"] == [(123, 123)]
    for block in (block for condition in conditions for block in condition.blocks):
        enrolled = {entry.person: entry for entry in block.gallery}
        assert len(enrolled) == len(block.gallery)
        assert not any(same_recording(enrolled[probe.person], probe) for probe in block.probes)


def test_a_missing_first_session_enrols_nobody_on_the_second():
    entries = [published(f"S_2{p:03}_S{s}_TEX.csv") for p in range(12) for s in (1, 2)]
    (block,) = paper_conditions(entries[1:])[0].blocks
    assert len(block.gallery) == 11
    assert {entry.session for entry in block.gallery} == {"1"}
    assert [e.person for e in block.gallery] == [e.person for e in block.probes]


def test_dates_that_differ_by_person_count_as_first_and_second_days():
    entries = [own(p, f"week {p + gap}") for p in range(10) for gap in (0, 7)]
    (condition,) = paper_conditions(entries)
    assert condition.setting.interval == "day 1 to 2"
    assert {entry.day for entry in condition.blocks[0].gallery} == {f"week {p}" for p in range(10)}


def test_two_files_of_one_session_are_never_a_pair():
    entries = [own(p) for p in range(12)]
    entries += [replace(entry, path=entry.path / "part 2") for entry in entries]
    assert paper_conditions(entries) == window_conditions(entries) == []


def test_a_manifest_cannot_pair_a_recording_with_its_twin():
    entries = [
        published(name.format(person), dataset="mixed", session=session)
        for person in range(12)
        for session, name in (("a", "S_1{:03}_S1_TEX.csv"), ("b", "TEX_30min/ID_{:03}_1.txt"))
    ]
    assert window_conditions(entries) == []


def test_a_fitted_person_is_left_out_in_every_data_set_and_under_any_name():
    stranger = published("S_2008_S1_TEX.csv")
    entries = [
        published("S_2007_S1_TEX.csv"),
        published("RAN_30min_dv/ID_007_2.txt"),
        published("S_3007_S1_TEX.csv", dataset="lab", person="renamed"),
        own("renamed"),
        stranger,
    ]
    assert unseen(entries, {"gazebase:007"}) == [stranger]


def test_people_set_aside_for_calibration_are_not_tested():
    entries = [own(person, session=session) for person in range(9) for session in "12"]
    site, tested = set_aside(entries, 5, seed=0)
    colleagues = {entry.person for entry in site}
    assert (len(site), len(colleagues), len(tested)) == (5, 5, 8)
    assert colleagues.isdisjoint(entry.person for entry in tested)


def test_each_group_gets_its_own_error_and_a_small_one_none():
    genders = ["F", "f", "f", "f", "f", "m", "m", "m", "m", "m", "x"]
    entries = [own(i, groups=(("age", str(20 + i)), ("gender", g))) for i, g in enumerate(genders)]
    assert members_of_groups(entries)["age over 25"] == {"6", "7", "8", "9", "10"}
    table = Scores.square(np.diag([1.0] * 5 + [-1.0] * 6), [entry.person for entry in entries])
    results = {result.group: result for result in by_group(entries, [[table]])}
    assert (results["gender f"].eer, results["gender f"].rank1) == (0, 1)
    assert (results["gender m"].eer, results["gender m"].rank1) == (1, 0)
    assert np.isnan(results["gender x"].eer)
