import io
import shutil
import stat
import zipfile
from collections import Counter

import numpy as np
import pytest

from gazeward_bridge.settings import BridgeSettings, FileSettings
from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets import Entry, discover, same_recording
from gazeward_trainer.datasets.workers import Workers


def facts(entries):
    return [(e.dataset, e.person, e.day, e.session, e.task) for e in entries]


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("n,x,y,val\n")
    return folder


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_gazebase_is_the_same_loose_in_its_tree_and_in_its_zip(tmp_path, write_gaze, caplog):
    loose = tmp_path / "loose" / "S_2007_S1_TEX.csv"
    write_gaze(loose, 0, 0, seconds=2)
    subject = zipped({f"S1/S1_Reading/{loose.name}": loose.read_bytes()})
    rounds = {"Round_2/Subject_2007.zip": subject, "Round_2/Subject_2008.zip": subject[:50]}
    (tmp_path / "all.zip").write_bytes(zipped(rounds))
    zipfile.ZipFile(tmp_path / "all.zip").extractall(tmp_path / "once")
    zipfile.ZipFile(io.BytesIO(subject)).extractall(tmp_path / "twice" / "Round_2" / "Subject_2007")

    (original,) = discover([loose])
    assert facts([original]) == [("gazebase", "gazebase:007", "2", "1", "TEX")]
    for place in ("loose", "all.zip", "once", "twice", "."):
        (entry,) = discover([tmp_path / place])
        assert facts([entry]) == facts([original])
        assert entry.digest() == original.digest()
        np.testing.assert_array_equal(entry.load().gaze_deg, original.load().gaze_deg)
    assert "Subject_2008.zip is a damaged zip" in caplog.text


def test_bioeye_shares_people_and_recordings_with_gazebase(tmp_path):
    bioeye = ["TEX_30min_dv/ID_007_1.txt", "RAN_30min_dv/ID_007_1.txt", "TEX_1year_dv/ID_007_3.txt"]
    touch(tmp_path, *bioeye, "S_1007_S1_TEX.csv", "another_lab/S1.csv")
    dots, reading, later, gazebase = entries = discover([tmp_path])
    assert {entry.person for entry in entries} == {"gazebase:007"}
    assert (dots.task, later.day) == ("RAN", "1y")
    assert [same_recording(gazebase, other) for other in entries] == [False, True, False, True]
    assert not same_recording(reading, dots)


def test_a_folder_for_each_person(tmp_path):
    touch(tmp_path / "lab", "a/1.csv", "b/monday/1.csv", "b/notes.pdf", ".hidden/1.csv")
    assert facts(discover([tmp_path / "lab"])) == [
        ("lab", "a", "1", "1.csv", "any"),
        ("lab", "b", "monday", "1.csv", "any"),
    ]


def test_a_manifest_as_a_spreadsheet_saves_it(tmp_path):
    text = '\ufeffFile, Person ,Age\r\nx.asc,"b, c",31\r\n\r\nS_3007_S2_VD1.csv,d\r\n'
    (tmp_path / "list.csv").write_text(text, "utf-8", newline="")
    own, published = discover([tmp_path / "list.csv"])
    assert (own.person, own.path, own.groups) == ("b, c", tmp_path / "x.asc", (("age", "31"),))
    assert facts([published]) == [("list", "d", "3", "2", "VD1")]
    assert published.identities == {"d", "gazebase:007"}


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_manifest_with_a_title_blank_rows_and_windows_paths(tmp_path, delimiter, caplog):
    text = "Our study,,\n\nfile,person,day,Sex\nraw\\a.asc,p1,2025-03-04,f,\n,,,\n \n"
    (tmp_path / "list.csv").write_text(text.replace(",", delimiter))
    (entry,) = discover([tmp_path / "list.csv"])
    assert (entry.path, entry.person, entry.day) == (tmp_path / "raw/a.asc", "p1", "2025-03-04")
    assert "ignored sex" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.csv", b"", "no header with the columns file and person"),
        ("m.csv", b"n,x,y\n0,1,2", "no header with the columns file and person"),
        ("m.csv", b"file,person\n", "Found no recordings"),
        ("m.csv", b"file,person\na.asc,", "line 2 lacks"),
        ("m.csv", b"file,person\na.asc,b,c", "too many cells"),
        ("m.csv", b"file,person\na.asc,\xe9", "UTF-8"),
        ("m.csv", b"file,person\na\0.asc,b", "line 2"),
        ("m.csv", b"file,person\na.asc,b\nsub/../a.asc,c", "both b and c"),
        ("m.csv", b"file,person\na.asc,P01\nb.asc,p1", "line 3: the person 'p1' is 'P01'"),
        ("m.csv", "file,person\na.asc,Zoë\nb.asc,Zoe\u0308".encode(), "line 3: the person"),
        ("m.csv", b"file,person,task\na.asc,a,read\nb.asc,a,READ", "line 3: the task"),
        ("m.csv", b"file,person,day\na.asc,a,2025-03-04\nb.asc,a,", "line 3 has no day"),
        ("m.csv", b"file,person,day\na.asc,a,20/02/2025", "year first"),
        ("m.csv", b"file,person,day\na.asc,a,4.3.25", "year first"),
        ("m.csv", b"file,person,day\na.asc,a,4-Mar", "year first"),
        ("m.csv", b"file,person,day\na.asc,a,March 4 2025", "year first"),
        ("m.csv", b"file,person,Person\na.asc,a,b", "two columns named person"),
        ("m.zip", b"PK", "damaged zip"),
        ("one.asc", b"", "Found no recordings"),
    ],
)
def test_bad_input_is_explained(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GazewardError, match=message):
        discover([tmp_path / name])


def test_recordings_of_nobody_in_particular_are_refused(tmp_path):
    with pytest.raises(GazewardError, match=r"--labels '{person}'"):
        discover([touch(tmp_path, "S1.csv", "S2.csv")])


def test_the_real_folder(data):
    entries = discover([data])
    assert Counter(entry.dataset for entry in entries) == {"gazebase": 399, "bioeye": 1066}
    assert len({entry.person for entry in entries}) == 268
    assert sum(entry.is_guessed for entry in entries) == 252


def test_a_folder_of_manifests_is_a_data_set_each_and_a_hyphen_names_the_lab(tmp_path):
    for name in ("rome-dots", "rome-video", "oslo"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "manifest.csv").write_text(f"file,person\na.csv,{name} 1\n")
    found = [(entry.dataset, entry.lab) for entry in discover([tmp_path])]
    assert found == [("oslo", "oslo"), ("rome-dots", "rome"), ("rome-video", "rome")]


def test_bad_recordings_and_copies_are_named_and_the_rest_go_on(lab, tmp_path, caplog):
    shutil.copy(lab / "0-0.csv", tmp_path / "good.csv")
    shutil.copy(lab / "0-0.csv", tmp_path / "copy.csv")
    (tmp_path / "junk.csv").write_bytes(bytes(range(256)))
    names = ["junk.csv", "good.csv", "missing.csv", "copy.csv"]
    entries = [Entry(dataset="d", person="p", path=tmp_path / name) for name in names]
    extracted = Workers(jobs=1).extract(entries, len, "lengths")
    assert extracted.results == {entries[1]: 6000}
    assert [entry.path.name for entry in extracted.failures] == ["junk.csv", *names[2:]]
    assert "copy of" in extracted.failures[entries[3]]
    assert caplog.text.count("Skipped") == 3


def test_the_cache_is_private_and_never_stale(tmp_path, write_gaze):
    entry, cache = Entry(dataset="d", person="p", path=tmp_path / "a.csv"), tmp_path / "cache"
    calls = []

    def length(recording):
        calls.append(recording)
        return {"samples": np.array(len(recording))}

    def run(label="length", **settings):
        workers = Workers(BridgeSettings(**settings), 1, cache)
        samples = workers.extract_cached([entry], length, label).results[entry]["samples"]
        return int(samples), len(calls)

    (cache / f"code-{'0' * 16}").mkdir(parents=True)
    write_gaze(entry.path, 0, 0, seconds=1)
    assert [run(), run()] == [(250, 1), (250, 1)]
    (file,) = cache.rglob("*.npz")
    assert list(cache.iterdir()) == [file.parent]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, cache)] == [0o600, 0o700]
    file.write_bytes(file.read_bytes()[:40])
    assert run() == (250, 2)
    assert run("another") == (250, 3)
    assert run(files=FileSettings(missing=0)) == (250, 4)
    write_gaze(entry.path, 0, 0, seconds=2)
    assert run() == (500, 5)
