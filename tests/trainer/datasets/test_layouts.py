import pytest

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
    with pytest.raises(GazewardError, match="ann_s1_, 's1' may be a session"):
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


def test_a_folder_of_hyphenated_names_is_told_what_they_lack(tmp_path, caplog):
    with pytest.raises(GazewardError, match="no recordings of known people"):
        discover([touch(tmp_path, "p1-day1.csv", "p1 day2.csv")])
    assert "p1-day1.csv: its name is no PERSON_SESSION, with _ between" in caplog.text
