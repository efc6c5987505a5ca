"""Simulated people prove the plumbing here, and say nothing about accuracy."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate

WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["scipy", "sklearn", "matplotlib", "tqdm", "distributed"]))
from gazeward_cli.main import main
main()
"""


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for person in range(5):
        for take in (1, 2):
            record([simulate(person, 24, take=take, rate_hz=250)], folder / f"p{person}_{take}.csv")
    return folder


@pytest.fixture
def study(clean, tmp_path):
    return shutil.copytree(clean, tmp_path / "study")


@pytest.fixture
def faulty(study):
    (study / "p4_2.csv").replace(study / "p1_2.csv")
    return study


def test_unreadable_files_are_inconclusive_and_exit_0(gazeward, study, home):
    (study / "p1_3.asc").write_bytes(bytes(range(256)))
    (study / "p2_\x1b[2J.asc").touch()
    done = gazeward("audit", study, "--jobs", 1)
    assert done.exit_code == 0
    assert "12 recordings under 5 labels: 2 inconclusive." in done.stdout
    assert "It is empty" in done.stdout and "p2_\\x1b[2J.asc" in done.stdout
    assert [file for file in home.rglob("*") if file.is_file()] == []


def test_findings_are_json_lines_and_exit_1(gazeward, faulty, tmp_path):
    shutil.copy(faulty / "p3_1.csv", faulty / "p9_1.csv")
    done = gazeward("audit", faulty, "--json", "--jobs", 1, "--out", tmp_path / "out")
    mismatch, duplicate = map(json.loads, done.stdout.splitlines())
    assert done.exit_code == 1
    assert (mismatch["finding"], mismatch["people"]) == ("mismatch", ["p1", "p4"])
    assert mismatch["files"] == [str(faulty / "p1_2.csv")]
    assert mismatch["llr"] < mismatch["threshold"]
    assert (duplicate["finding"], duplicate["people"]) == ("duplicate", ["p3", "p9"])
    assert {file.name for file in tmp_path.glob("out/*")} == {"findings.csv", "report.html"}


def test_a_wrong_out_is_refused_before_anything_is_read(gazeward, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    done = gazeward("audit", tmp_path, "--out", tmp_path)
    assert (done.exit_code, "not from an audit" in done.stderr) == (2, True)


@pytest.mark.full
def test_it_needs_no_extra_but_for_dask(faulty, tmp_path):
    def run(*options):
        command = [sys.executable, "-c", WITHOUT_EXTRAS, "audit", faulty, "--jobs", "1", *options]
        return subprocess.run(command, capture_output=True, text=True)

    done = run("--out", tmp_path / "out")
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "mismatch: p1"), done.stderr
    refused = run("--scheduler", "no address")
    assert (refused.returncode, "'dask' extra" in refused.stderr) == (2, True)


@pytest.mark.full
def test_a_dask_cluster_gives_the_same_figures(gazeward, faulty):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        for command in (["audit"], ["evaluate", "--study", "windows", "--no-cache"]):
            alone = gazeward(*command, faulty, "--json", "--jobs", 1)
            before = cluster.scheduler.n_tasks
            spread = gazeward(*command, faulty, "--json", "--scheduler", cluster.scheduler_address)
            assert cluster.scheduler.n_tasks > before
            assert json.loads(spread.stdout) == json.loads(alone.stdout)


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_a_study_in_which_nobody_could_be_checked_is_not_clean(gazeward, study, options):
    for file in study.glob("p[34]_*"):
        file.write_text("")
    done = gazeward("audit", study, "--jobs", 1, "--out", study / "out", *options)
    assert (done.exit_code, "Nobody was checked" in done.stderr) == (2, True)
    assert "It is empty" in done.stdout and (study / "out/report.html").exists()


def test_a_copy_is_a_finding_however_few_the_people(gazeward, clean, tmp_path):
    for name in ("a_1.csv", "b_1.csv"):
        shutil.copy(clean / "p0_1.csv", tmp_path / name)
    assert gazeward("audit", tmp_path, "--jobs", 1).exit_code == 1


def laid_out(clean, folder, template):
    for file in clean.iterdir():
        target = folder / template.format(
            p=file.name[1], n=int(file.name[3]), s=" xy"[int(file.name[3])]
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target)
    return folder


def test_a_dry_run_shows_who_is_who_and_reads_no_gaze(gazeward, clean, tmp_path):
    folder = laid_out(clean, tmp_path / "data", "{s}/visit{n}-{p}/gaze.csv")
    (folder / "x/visit1-0/gaze.csv").write_text("time_ms,x_deg,y_deg\nbroken")
    options = ["--labels", "*/visit{session}-{person}/gaze.csv", "--dry-run"]
    assert "10 recordings under 5 labels" in gazeward("audit", folder, *options).stdout
    done = gazeward("audit", folder, *options, "--json")
    first = json.loads(done.stdout.splitlines()[0])
    assert (done.exit_code, first["person"], first["session"], first["site"]) == (0, "0", "1", None)


@pytest.mark.parametrize(
    ("template", "data", "pattern"),
    [
        ("{p}{s}/{p}.csv", ["."], "{day}/{person}"),  # a folder for each session
        ("{s}/{p}.csv", ["."], "{day}/{person}"),
        ("{s}/p{p}_1.csv", ["x", "y"], "{day}/{person}_1"),  # two waves, given as sites
    ],
)
def test_a_layout_that_the_gaze_contradicts_is_refused_with_a_pattern(
    gazeward, clean, tmp_path, template, data, pattern
):
    folder = laid_out(clean, tmp_path / "data", template)
    done = gazeward("audit", *(folder / each for each in data), "--jobs", 1)
    assert (done.exit_code, done.stdout) == (2, "")
    assert f"--labels '{pattern}'" in done.stderr
    done = gazeward("audit", folder, "--labels", pattern, "--jobs", 1)
    assert done.stdout == "10 recordings under 5 labels: no findings.\n"


def test_new_files_get_an_answer_each(gazeward, faulty, tmp_path, home):
    record([simulate(2, 24, take=3, rate_hz=250)], tmp_path / "p2_3.csv")
    record([simulate(7, 24, rate_hz=250)], faulty / "p7_1.csv")
    shutil.copy(faulty / "p3_1.csv", faulty / "p3_3.csv")
    new = [tmp_path / "p2_3.csv", *(faulty / f"{name}.csv" for name in ("p1_2", "p7_1", "p3_3"))]
    done = gazeward("audit", faulty, "--new", *new, "--jobs", 1, "--json")
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert [each["file"] for each in found] == list(map(str, new))
    assert [each["answer"] for each in found] == ["same", "different", "undecided", "undecided"]
    assert (done.exit_code, found[3]["identical"]) == (1, True)
    assert "It resembles p4." in found[1]["summary"]
    assert gazeward("audit", faulty, "--new", new[0], "--jobs", 1).exit_code == 0
    assert "no labelled recording" in gazeward("audit", faulty, "--new", faulty / "x.csv").stderr
    assert [file for file in home.rglob("*") if file.is_file()] == []


def test_a_checked_finding_stays_aside_when_the_study_moves_and_grows(gazeward, faulty, tmp_path):
    (faulty / "p3_2.csv").rename(faulty / "p8_1.csv")
    assert gazeward("audit", faulty, "--jobs", 1, "--out", tmp_path / "out").exit_code == 1
    shutil.copy(tmp_path / "out/findings.csv", faulty / "audit-checked.csv")
    moved = faulty.rename(tmp_path / "moved")
    record([simulate(3, 24, take=3, rate_hz=250)], moved / "p8_2.csv")
    done = gazeward("audit", moved, "--jobs", 1, "--out", tmp_path / "out")
    assert (done.exit_code, "2 finding(s) are set aside" in done.stdout) == (0, True)
    assert "2 set aside" in (tmp_path / "out/report.html").read_text("utf-8")
    (moved / "audit-checked.csv").write_text("finding;files;note\nmismatch;p1_2.csv;a twin\n")
    assert gazeward("audit", moved, "--jobs", 1).stdout.startswith("duplicate: p3, p8")


def test_a_damaged_header_is_in_the_report_and_the_table(gazeward, study, tmp_path):
    (study / "p1_2.csv").write_text("tim,e\n0,1\n")
    assert gazeward("audit", study, "--jobs", 1, "--out", tmp_path / "out").exit_code == 0
    assert all("p1_2.csv" in file.read_text("utf-8") for file in (tmp_path / "out").iterdir())


def test_a_link_to_nothing_is_a_missing_recording(gazeward, study):
    for name in ("p1_3.csv", "p1_4.edf", "old.zip"):
        (study / name).symlink_to(study / "unfetched" / name)
    done = gazeward("audit", study, "--json", "--jobs", 1)
    found = [json.loads(line)["files"] for line in done.stdout.splitlines()]
    assert found == [[str(study / "p1_3.csv")], [str(study / "p1_4.edf")]]


def test_a_recording_without_a_label_is_in_the_results(gazeward, study, tmp_path):
    (study / "p1_2.csv").rename(study / "p1-2.csv")
    done = gazeward("audit", study, "--json", "--jobs", 1, "--out", tmp_path / "out")
    found = json.loads(done.stdout)
    assert (found["finding"], found["people"]) == ("inconclusive", [])
    assert "10 recordings under 5 labels" in done.stderr
    assert "p1-2.csv" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.full
def test_a_cluster_without_workers_is_named(gazeward, study):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        done = gazeward("audit", study, "--scheduler", cluster.scheduler_address)
    assert (done.exit_code, "has no workers: start" in done.stderr) == (2, True)


def test_a_model_without_a_network_is_refused_in_the_audits_own_words(gazeward, study, tmp_path):
    model = shutil.copytree(Path(__file__).parents[1] / "stored/model-v3", tmp_path / "model")
    manifest = json.loads((model / "manifest.json").read_bytes())
    del manifest["parts"]["learned"]
    (model / "manifest.json").write_text(json.dumps(manifest))
    done = gazeward("audit", study, "--model", model)
    assert (done.exit_code, "no network, which an audit needs" in done.stderr) == (2, True)
