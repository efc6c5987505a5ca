import pytest

from gazeward_bridge.settings import BridgeSettings, ScreenSettings
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import discover


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("n,x,y,val\n")
    return folder


@pytest.mark.parametrize(
    "expected",
    [
        {"p01_1.csv": ("p01", "1"), "p01_2.asc": ("p01", "2"), "p02_1.csv": ("p02", "1")},
        {"ada_pre.csv": ("ada", "pre"), "ada_b_post.asc.gz": ("ada_b", "post")},
        {"exp2_p7_day_1.csv": ("exp2_p7", "day_1"), "exp2_p8_day_1.csv": ("exp2_p8", "day_1")},
        {"ctrl_01_1.csv": ("ctrl_01", "1"), "pat_01_1.csv": ("pat_01", "1")},
        {"7_2025.03.04.csv": ("7", "2025.03.04"), "8_s1_read.csv": ("8", "s1_read")},
    ],
)
def test_a_flat_folder_is_read_as_person_and_session(tmp_path, expected):
    found = discover([touch(tmp_path, *expected)])
    assert {entry.path.name: (entry.person, entry.session) for entry in found} == expected


def test_a_session_is_never_taken_for_part_of_a_label(tmp_path):
    groups = [f"{group}_{n}_a.csv" for group in ("ad", "mci", "ctrl") for n in (1, 2, 3)]
    assert len({entry.person for entry in discover([touch(tmp_path / "a", *groups)])}) == 9
    people = [f"{name}_s{n}_read.csv" for name in ("ann", "bob", "cy") for n in (1, 2)]
    with pytest.raises(GazewardError, match=r"--labels '{person}_{session}_read'"):
        discover([touch(tmp_path / "b", *people)])


def test_a_flat_folder_names_what_it_leaves_out(tmp_path, caplog):
    touch(tmp_path, "a_1.csv", "a_2.csv", "pilot.csv", "old/a_1.csv", "notes.pdf")
    assert [entry.path for entry in discover([tmp_path])] == sorted(tmp_path.glob("a_*"))
    assert "pilot.csv: its name is no PERSON_SESSION" in caplog.text
    assert "a_1.csv: it lies in a subfolder" in caplog.text


def test_two_spellings_of_one_person_are_refused(tmp_path):
    with pytest.raises(GazewardError, match="'p1' is 'P01'"):
        discover([touch(tmp_path, "P01_1.csv", "p1_2.csv")])


def test_bids_gives_each_run_once_with_its_session_and_task(tmp_path):
    first = "sub-01/ses-a/beh/sub-01_ses-a_task-read_run-2"
    touch(
        tmp_path,
        f"{first}_recording-eye1_physio.tsv.gz",
        f"{first}_recording-eye2_physio.tsv.gz",
        f"{first}_eyetrack.asc",
        f"{first}_events.tsv",
        "sub-02/eeg/sub-02_task-dots_eyetrack.asc",
        "sourcedata/sub-02/sub-02_task-other_eyetrack.asc",
        "derivatives/clean/sub-01/sub-01_task-read_recording-eye1_physio.tsv.gz",
    )
    found = discover([tmp_path])
    assert [(each.person, each.day, each.session, each.task) for each in found] == [
        ("sub-01", "a", "2", "read"),
        ("sub-02", "1", "1", "dots"),
    ]
    assert found[0].path.name.endswith("eye1_physio.tsv.gz")
    assert [each.path for each in discover([tmp_path / "sub-01"])] == [found[0].path]


@pytest.mark.parametrize("joint", "_/")
def test_a_recording_and_its_conversions_count_once(tmp_path, joint):
    names = ["1.EDF", "1.asc", "1.asc.gz", "2.edf", "2.1.csv"]
    found = discover([touch(tmp_path, *(f"p1{joint}{name}" for name in names))])
    assert {entry.path for entry in found} == {
        tmp_path / f"p1{joint}{name}" for name in ("1.asc", "2.edf", "2.1.csv")
    }


def test_a_bids_file_with_another_subjects_name_does_not_hide_theirs(tmp_path):
    name = "beh/sub-02_task-read_eyetrack.asc"
    assert len(discover([touch(tmp_path, f"sub-01/{name}", f"sub-02/{name}")])) == 2


def test_one_path_needs_no_list(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    touch(tmp_path, "study/p1_1.csv")
    assert discover("study") == discover(tmp_path / "study") == discover(["study"])


def grid(template, people=("01", "02", "03", "04"), others=(1, 2)):
    return [template.format(p=p, n=n) for p in people for n in others]


@pytest.mark.parametrize(
    "template",
    [
        "p{p}-day{n}.csv",
        "ann{p}/p{n}.csv",
        "201977{p}_{n}.csv",
        "2025-03-0{n}/P{p}_POST.csv",
        "0{p}_XX_visit{n}/0{p}.csv",
        "task_Run{n}_SubQ{p}.csv",
        "z{p}{n}.csv",
        "session {n}/{p}.csv",
        "visit_{n}/sub_{p}_gaze.csv",
        "2025-03-0{n}_{p}.csv",
        "2025030{n}/pp{p}/gaze.csv",
        "p{p}-2025-03-0{n}_14h22.33.123_gaze.csv",
    ],
)
def test_names_that_say_which_word_is_the_session_are_read_so(tmp_path, template):
    found = discover(touch(tmp_path, *grid(template)))
    files = {}
    for entry in found:
        files.setdefault(entry.person, set()).add(entry.path)
    expected = [{tmp_path / name for name in grid(template, [p])} for p in ("01", "02", "03", "04")]
    assert list(files.values()) == expected
    assert len({(entry.person, entry.day, entry.session) for entry in found}) == 8


def test_a_folder_for_each_group_is_no_person(tmp_path):
    names = grid("control/p{p}_{n}.csv") + grid("patient/p1{p}_{n}.csv")
    assert len({entry.person for entry in discover(touch(tmp_path, *names))}) == 8


def test_a_stray_file_or_numbered_people_change_no_layout(tmp_path):
    names = [*grid("p{p}/p{p}_{n}.csv"), "p01/p02_3.csv"]
    assert discover(touch(tmp_path / "a", *names))[2].person == "p01"
    assert (
        len(
            {
                e.person
                for e in discover(touch(tmp_path / "b", *grid("p{p}{n}.csv", "1234", range(10))))
            }
        )
        == 40
    )


def test_a_folder_that_may_be_a_site_or_a_day_is_refused_with_both_patterns(tmp_path):
    touch(tmp_path, *grid("{n}/p{p}_1.csv", others=("north", "south")))
    with pytest.raises(GazewardError, match=r"'{day}/{person}_1' or --labels '{site}/{person}_1'"):
        discover(tmp_path)
    assert len({entry.person for entry in discover(tmp_path, "{day}/{person}_1")}) == 4
    first = discover(tmp_path, labels="{site}/{person}_1")[0]
    assert (first.dataset, first.site, first.person) == ("north", "north", "north/p01")


@pytest.mark.parametrize("inside", ["", "/gaze"])
def test_two_sites_do_not_share_a_p01(tmp_path, inside):
    sites = [touch(tmp_path / f"{site}{inside}", *grid("p{p}_{n}.csv")) for site in "ab"]
    assert {e.person for e in discover(sites)} >= {f"a{inside}/p01", f"b{inside}/p01"}


def test_a_manifest_may_give_sites(tmp_path):
    (tmp_path / "m.csv").write_text("file,person,site\na.asc,ann,Oslo\nb.asc,bob,Rome")
    found = [(entry.site, entry.person) for entry in discover(tmp_path / "m.csv")]
    assert found == [("Oslo", "ann"), ("Rome", "bob")]


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("*/visit{session}-{person}/gaze.csv", "x/visit2-a_b/gaze.csv.gz", ("a_b", "1", "2")),
        ("{person}{session}.csv", "z012.csv", ("z01", "1", "2")),
        ("{session}{person}", "2z01.csv", ("z01", "1", "2")),
        ("{day}_{person}_*", "2025_03_04_p7_x.csv", ("p7", "2025_03_04", "2025_03_04_p7_x.csv")),
        ("{person}_{person}_{session}", "ctrl_01_day_1.csv", ("ctrl_01", "1", "day_1")),
        ("{person}/{person} ({session}).*", "p1/p1 (2).asc", ("p1", "1", "2")),
    ],
)
def test_a_pattern_says_where_the_labels_are(tmp_path, pattern, name, expected):
    (entry,) = discover(touch(tmp_path, name), labels=pattern)
    assert (entry.person, entry.day, entry.session) == expected


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{subject}_*", "must hold {person}"),
        ("*/{person}", "one is p01_1.csv.*'{person}_{session}'"),
    ],
)
def test_a_wrong_pattern_is_explained(tmp_path, pattern, message):
    with pytest.raises(GazewardError, match=message):
        discover(touch(tmp_path, *grid("p{p}_{n}.csv")), labels=pattern)


def test_a_file_with_a_damaged_header_is_kept_and_other_tables_are_not(tmp_path):
    touch(tmp_path, *grid("p{p}_{n}.csv"))
    for name in ["p02_2.csv", "participants.csv", "trial_order.csv", *grid("p{p}_events.csv")]:
        (tmp_path / name).write_text("a,b\n1,2\n")
    assert [entry.path.name for entry in discover(tmp_path)] == grid("p{p}_{n}.csv")


@pytest.mark.parametrize(
    ("labels", "people"), [(["s1", "s2", "s3.b"], 3), (["a_1", "a_2", "b_1"], 2)]
)
def test_one_report_of_a_whole_study_is_a_data_set(tmp_path, labels, people):
    rows = [
        f"{label}\t{4 * n}\t{n}\t300\n"
        for place, label in enumerate(labels, 1)
        for n in range(100 * place)
    ]
    header = "RECORDING_SESSION_LABEL\tTIMESTAMP\tRIGHT_GAZE_X\tRIGHT_GAZE_Y\n"
    (tmp_path / "all.txt").write_text(header + "".join(rows))
    found = discover(tmp_path / "all.txt")
    assert found == discover(tmp_path)
    assert len({entry.person for entry in found}) == people
    assert len({entry.digest() for entry in found}) == 3
    settings = BridgeSettings(screen=ScreenSettings(530, 300, 700, 1920, 1080))
    assert [len(entry.load(settings)) for entry in found] == [100, 200, 300]


def test_a_first_visit_needs_no_session_in_its_name(tmp_path):
    found = discover(touch(tmp_path, *grid("P{p}{n}.csv", others=("", "_retest")), "P05.csv"))
    assert [entry.person for entry in found] == sorted([*2 * ["P01", "P02", "P03", "P04"], "P05"])
    assert [entry.path.name for entry in found[:2]] == ["P01.csv", "P01_retest.csv"]


def test_a_folder_of_unmarked_codes_is_no_person(tmp_path):
    names = grid("data/0{p}_Stroop_2024-03-1{n}_14h31.12.345.csv")
    assert len({entry.person for entry in discover(touch(tmp_path / "a", *names))}) == 4
    visits = ("pre", "post")
    names = grid("ctrl/S{p}_{n}.csv", others=visits) + grid("pat/S1{p}_{n}.csv", others=visits)
    with pytest.raises(GazewardError, match=r"'\*/{person}_{session}'"):
        discover(touch(tmp_path / "b", *names))


def test_pictures_that_everybody_saw_are_no_people(tmp_path):
    people = ("ann", "bob", "cy", "di")
    names = [n for who in people for n in grid(who + "/img{p}_day{n}.csv", "123456")]
    assert {entry.person for entry in discover(touch(tmp_path, *names))} == set(people)


@pytest.mark.parametrize("other", ["Oslo", "Tel Aviv"])
def test_a_site_may_have_a_name_of_two_words(tmp_path, other):
    touch(tmp_path, *grid("{n}/Visit 1/P{p}.csv", others=("New York", other)))
    touch(tmp_path, *grid("{n}/Visit 2/P{p}.csv", others=("New York", other)))
    with pytest.raises(GazewardError, match=r"as with --labels '{site}/Visit {day}/{person}'"):
        discover(tmp_path)
