"""Building the cohort, on simulated people: plumbing, not accuracy."""

import functools
import json
import re

import pytest

from gazeward_agent.enrolment import colleagues
from gazeward_agent.enrolment.colleagues import SiteDraft
from gazeward_agent.recogniser import CoreRecogniser
from gazeward_agent.scoring.cohort import Cohort
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_cli.doctor.site import CohortReport
from gazeward_protocol.errors import GazewardError
from support.workstation import as_stream

OWNER, OTHERS = 1, (2, 3, 4, 5)


@functools.cache
def gaze(person, take=0, seconds=40, rate_hz=250.0):
    return simulate(person, seconds, take=take, rate_hz=rate_hz)


@pytest.fixture
def ada(store):
    store.create("ada", [gaze(OWNER, 9, 60)])


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """A lab's folder: two visits of five people, the owner too, and files that are of no use."""
    folder = tmp_path_factory.mktemp("old")
    for person in (OWNER, *OTHERS):
        (folder / f"sub-{person}").mkdir()
        for take in (0, 1):
            record([gaze(person, take)], folder / f"sub-{person}" / f"visit{take}.csv")
    record([gaze(6, seconds=4)], folder / "aborted.csv")
    (folder / "broken.asc").write_bytes(b"\0\1\2")
    (folder / "gone.csv").symlink_to("nowhere")
    (folder / "notes.txt").write_text("Bring a spare cable.\n")
    return folder


def needed(result):
    """What ada needs now, and needed before."""
    return tuple(map(float, re.search(r"ada (\S+) \(\w+ (\S+)\)", result.stdout).groups()))


def doctors(gazeward):
    found = map(json.loads, gazeward("doctor", "--json", "--listen", 1).stdout.splitlines())
    own = (each for each in found if each["check"] == "calibration")
    return "\n".join("{result} {detail} {remedy}".format(**each) for each in own)


def test_the_owners_own_recordings_are_told_of_and_settled_in_one_step(gazeward, store, ada, old):
    read = gazeward("calibrate", old)
    assert (read.exit_code, len(store.site())) == (0, 5)
    for words in ("10 recordings are of 5 colleagues", "Left out 3", "calibrate --same ada"):
        assert words in read.stdout
    alike = read.stdout.partition("The files like ada")[2]
    assert re.findall(r"sub-\d/visit\d", alike) == ["sub-1/visit0", "sub-1/visit1"]
    raised, _ = needed(read)
    assert "warn Among the colleagues, 1 scores like ada" in doctors(gazeward)

    settled = gazeward("calibrate", "--same", "ada")
    assert (len(store.site()), needed(settled)[1]) == (4, raised)
    assert needed(settled)[0] < raised
    assert "like ada" not in doctors(gazeward)
    assert gazeward("verify", "ada", old / "sub-1/visit0.csv").exit_code == 0
    assert gazeward("verify", "ada", old / "sub-2/visit1.csv").exit_code == 1
    again = gazeward("calibrate", "--same", "ada")
    assert (again.exit_code, len(store.site())) == (2, 4)
    gazeward("calibrate", "--undo")
    assert len(store.site()) == 5


def test_the_answer_holds_for_the_next_folder_and_nothing_is_asked(gazeward, store, ada, old, home):
    gazeward("calibrate", old / "sub-1/visit0.csv", old / "sub-2")
    gazeward("calibrate", "--same", "ada")
    assert (home / "site/same/user-ada.gaze").exists()
    result = gazeward("calibrate", old / "sub-1/visit1.csv", old / "sub-3", input="")
    assert (result.exit_code, len(store.site()), "like ada" in result.stdout) == (0, 1, False)
    assert "as being ada" in result.stdout


def test_the_answer_covers_a_near_match_only_if_it_is_the_very_same_recording(store, ada):
    def near_miss(recording):
        """A draft under the highest threshold at which this colleague is still a look-alike."""
        recogniser = CoreRecogniser()
        draft = SiteDraft(store, scorer := recogniser.scorer, recogniser.profiles())
        draft.drop_files()
        draft.add_file("later.csv", recording)
        scorer.threshold = draft.colleagues[0].closeness[0] + 2
        while not draft.look_alikes("ada"):
            scorer.threshold -= 0.5
        return draft

    for take in (0, 1):  # a second answer must not displace the first
        store.calibrate([gaze(2)], same={"ada": [gaze(OWNER, take)]})
    assert len(near_miss(gaze(OWNER, 0)).drop_as_said_before("ada")) == 1
    draft = near_miss(gaze(OWNER, 2))
    assert (draft.drop_as_said_before("ada"), len(draft.drop_as_same("ada"))) == ([], 1)


def test_an_answer_erases_no_earlier_folder_and_undoing_forgets_it(gazeward, store, ada, old):
    store.calibrate([gaze(4)])
    store.calibrate([gaze(OWNER), gaze(2)])
    assert gazeward("calibrate", "--same", "ada", input="").exit_code == 0
    assert (len(store.site()), store.among_colleagues()) == (1, ["ada"])
    gazeward("calibrate", "--undo")
    assert ([each.stream for each in store.site()], store.among_colleagues()) == (
        [gaze(4).stream],
        [],
    )


def test_the_answer_covers_no_colleague_who_sat_live(gazeward, store, ada, old):
    store.calibrate([as_stream(gaze(OWNER))], same={"ada": []})
    assert "1 scores like ada" in gazeward("calibrate", old / "sub-2").stdout


@pytest.mark.parametrize("option", [("--same", "ada"), ("--without", "sub-1")])
def test_the_owner_can_be_left_out_at_once(gazeward, store, ada, old, option):
    result = gazeward("calibrate", old / "sub-1", old / "sub-2", *option)
    assert (len(store.site()), "like ada" in result.stdout) == (1, False)


def test_enrolling_somebody_who_is_a_colleague_says_how_to_settle_it(gazeward, store, old):
    store.calibrate([gaze(person, 3) for person in (2, OWNER)])
    assert (
        'calibrate --same "Ada L"' in gazeward("enroll", "Ada L", old / "sub-1/visit0.csv").stdout
    )
    gazeward("calibrate", "--same", "Ada L")
    assert [each.stream for each in store.site()] == [gaze(2, 3).stream]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["sub-2", "aborted.csv"], "aborted.csv: There is"),
        (["sub-2", "--same", "bob"], "Nobody is enrolled as bob"),
        (["sub-2", "--without", "sub-9"], "none of the paths"),
        (["--without", "sub-2", "--live"], "goes with a folder"),
        (["--same", "ada", "--undo"], "one of"),
    ],
)
def test_a_mistake_changes_nothing(gazeward, store, ada, old, monkeypatch, arguments, said):
    monkeypatch.chdir(old)
    result = gazeward("calibrate", *arguments)
    assert (result.exit_code, said in result.stderr, store.site()) == (2, True, [])


def test_a_folder_with_nothing_usable_keeps_the_colleagues(gazeward, store, tmp_path):
    store.calibrate([gaze(2)])
    (tmp_path / "x\x1b[2J.asc").write_bytes(b"\0")
    result = gazeward("calibrate", tmp_path)
    assert (result.exit_code, len(store.site())) == (2, 1)
    assert ("No recording can be used" in result.stderr, "\\x1b" in result.stderr) == (True, True)


def test_when_there_is_no_more_room_a_look_alike_takes_a_place(
    gazeward, store, ada, old, monkeypatch
):
    monkeypatch.setattr(colleagues, "MAX_COLLEAGUES", 2)
    result = gazeward("calibrate", *(old / f"sub-{n}/visit0.csv" for n in (2, 3, 4, OWNER)))
    assert (len(store.site()), "Left out 2 more" in result.stdout) == (2, True)
    assert "--same ada" in result.stdout


def test_live_colleagues_count_from_the_first_and_outlast_a_folder(gazeward, store, ada, old):
    def sit(person, take=5):
        recogniser = CoreRecogniser()
        draft = SiteDraft(store, recogniser.scorer, recogniser.profiles())
        draft.add_live(as_stream(gaze(person, take)))
        draft.save()

    sit(2)
    with pytest.raises(GazewardError, match="sat already"):
        sit(2, take=6)
    sit(OWNER)
    assert CohortReport(CoreRecogniser()).demands["ada"].alike_colleagues == [1]
    gazeward("calibrate", old / "sub-2", old / "sub-3")
    assert [each.stream.source for each in store.site()] == ["live", "live", "replay"]


def test_a_look_alike_is_found_whatever_their_name(store, ada):
    other = gaze(2, seconds=20)
    for number in range(33):
        store.create(f"b{number}", [other])
    store.create("zoe", [gaze(OWNER)])
    assert CohortReport(CoreRecogniser(), ["ada"]).demands["ada"].look_alikes == ["zoe"]


def test_colleagues_from_another_set_up_give_no_relief_and_are_told_of(gazeward, store, ada):
    store.calibrate([gaze(person, rate_hz=500.0) for person in OTHERS])
    demand = CohortReport(CoreRecogniser()).demands["ada"]
    assert demand.needed >= demand.alone
    assert "warn 4 of the 4 others were recorded on another set-up" in doctors(gazeward)


@pytest.mark.parametrize(
    ("others", "likeness", "said"),
    [(0, 0.0, "warn .*calibrate FOLDER"), (4, -1.0, "ok .*far apart"), (4, 3.0, "warn .*e alike")],
)
def test_doctor_asks_for_people_or_says_how_they_score(
    gazeward, store, ada, monkeypatch, others, likeness, said
):
    monkeypatch.setattr(Cohort, "likeness", lambda self: likeness)
    store.calibrate([gaze(person) for person in OTHERS[:others]])
    assert re.match(said, doctors(gazeward))


def test_one_person_five_times_scores_more_alike_than_five_people(store):
    def likeness(recordings):
        store.calibrate(recordings, discard=True)
        return CoreRecogniser().scorer.cohort.likeness()

    five = likeness([gaze(person) for person in (OWNER, *OTHERS)])
    assert likeness([gaze(2, take) for take in range(5)]) > five + 3


def test_init_asks_for_a_folder_and_a_bad_one_costs_no_configuration(gazeward, store, home, old):
    answers = f"474\n297\n550\nown\nada\nnowhere\n'{old / 'sub-2'}' \n"
    assert "1 colleague" in gazeward("init", input=answers).stdout
    (home / "config.toml").unlink()
    result = gazeward("init", "--colleagues", home / "logs", input=answers)
    assert (result.exit_code, (home / "config.toml").exists()) == (2, True)
    assert (len(store.site()), "configuration is written" in result.stderr) == (1, True)
    assert (
        "calibrate FOLDER" in gazeward("init", "--yes", input="474\n297\n550\nown\nada\n\n").stdout
    )


def test_a_damaged_calibration_stops_verifying_until_undone(gazeward, old, home, ada):
    (home / "site" / "calibration.gaze").write_bytes(b"junk")
    result = gazeward("verify", "ada", old / "sub-1/visit0.csv")
    assert (result.exit_code, "calibrate --undo" in result.stderr) == (2, True)
    undone = gazeward("calibrate", "--undo")
    assert (undone.exit_code, "swaps back" in undone.stdout) == (0, False)
    assert gazeward("verify", "ada", old / "sub-1/visit0.csv").exit_code == 0
