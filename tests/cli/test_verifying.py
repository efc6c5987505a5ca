"""verify, identify and score on simulated people: plumbing, not accuracy."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from gazeward_agent.scoring.gallery import Evidence
from gazeward_bridge.playback import joined
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_protocol.events import IdentityEvent
from gazeward_protocol.samples import concatenate
from support.gaze import lost


def lines_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def rows_of(result):
    return list(csv.DictReader(result.stdout.splitlines()))


def test_verify_gives_events_with_each_file_a_fresh_stream(gazeward, gaze_file, ada):
    owner, other = gaze_file(1, take=1), gaze_file(2)
    result = gazeward("verify", "ada", owner, other, "--json")
    first, second = ([e for e in lines_of(result) if e["file"] == str(f)] for f in (owner, other))
    assert result.exit_code == 1
    assert set(first[0]) == {*IdentityEvent.__struct_fields__, "file"}
    assert len(first) == pytest.approx(120, abs=1)
    assert (first[0]["state"], first[-1]["state"]) == ("unsure", "verified")
    assert "verified" not in {event["state"] for event in second}
    assert first[0]["stream_id"] != second[0]["stream_id"]
    assert gazeward("verify", "ada", other, owner).exit_code == 1
    assert gazeward("verify", "ada", owner, owner).exit_code == 0


@pytest.mark.parametrize(
    "visit_s", [pytest.param(s, marks=pytest.mark.full) for s in (100, 290)] + [185]
)
def test_verify_finds_a_visit_anywhere_in_a_long_file(gazeward, tmp_path, store, visit_s):
    store.create("ada", [simulate(1, 60, rate_hz=250)])
    owner, visitor = simulate(1, 320, take=1, rate_hz=250), simulate(2, 12, rate_hz=250)
    parts = owner[: 250 * visit_s], visitor, owner[250 * visit_s :]
    record(joined([part] for part in parts), tmp_path / "visit.csv")
    result = gazeward("verify", "ada", tmp_path / "visit.csv")
    said_s = re.search(r"(?:from about|rejected at) (\d+)", result.stdout)[1]
    assert (result.exit_code, int(said_s)) == (1, pytest.approx(visit_s, abs=15))


@pytest.mark.parametrize(("noisy_s", "said"), [(15, "passes"), (60, "is undecided")])
def test_noise_is_never_taken_for_another_person(gazeward, tmp_path, ada, noisy_s, said):
    own = simulate(1, 60, take=1)
    noisy = own.gaze_deg[: 1000 * noisy_s]
    noisy += np.random.default_rng(0).normal(0, 0.5, noisy.shape)
    record([own], tmp_path / "noisy.csv")
    result = gazeward("verify", "ada", tmp_path / "noisy.csv")
    assert (said in result.stdout, result.exit_code) == (True, 0 if said == "passes" else 1)


def test_a_summary_has_one_result_a_file_in_the_order_given(gazeward, gaze_file, ada):
    files = gaze_file(2), gaze_file(1, take=1), gaze_file(1, take=1, seconds=0.2), gaze_file(1)
    result = gazeward("verify", "ada", *files, "--summary", "--json")
    other, owner, brief, copy = found = lines_of(result)
    assert [each["file"] for each in found] == list(map(str, files))
    assert [each["answer"] for each in found] == ["different", "same", "undecided", "undecided"]
    assert list(owner) == ["file", "answer", "gaze_s", "verified_share", "locks"]
    assert (owner["locks"], brief["locks"], result.exit_code) == ([], [], 1)
    assert 50 < owner["gaze_s"] <= 60
    assert owner["verified_share"] > 0.5 > other["verified_share"] == 0
    for each in (other, copy):
        assert each["locks"][0] == {"at_s": pytest.approx(15, abs=15), "cause": "stranger"}
    told = gazeward("verify", "ada", *files[:3], "--summary").stdout.splitlines()
    assert [re.search(r"csv ([a-z ]+):", each)[1] for each in told[::2]] == [
        "fails",
        "passes",
        "is undecided",
    ]
    assert gazeward("verify", "--anyone", files[1], "--summary").exit_code == 0


def test_a_summary_goes_on_past_a_bad_file(gazeward, gaze_file, ada, tmp_path):
    (empty := tmp_path / "empty.csv").touch()
    result = gazeward("verify", "ada", empty, gaze_file(1, 20), "--summary", "--json")
    assert (result.exit_code, [each["answer"] for each in lines_of(result)]) == (2, ["same"])
    assert "empty.csv" in result.stderr


def test_a_summary_gives_the_password_after_each_lock(gazeward, tmp_path, ada, monkeypatch):
    monkeypatch.setattr(Evidence, "clears", lambda self, extra=0.0: False)  # as on a bad day
    record([lost(simulate(1, 180, take=1, rate_hz=250), 140, 180)], file := tmp_path / "day.csv")

    def locks(*options):
        [found] = lines_of(gazeward("verify", "ada", file, "--summary", "--json", *options))
        return [(pytest.approx(each["at_s"], abs=2.5), each["cause"]) for each in found["locks"]]

    assert locks() == [(60, "unsure"), (125, "unsure"), (171, "absent")]
    assert locks("--trust-unlock") == [(60, "unsure"), (171, "absent")]
    assert gazeward("verify", "ada", file, "--trust-unlock").exit_code == 2
    for options in ([], ["--trust-unlock"]):
        said = gazeward("verify", "ada", file, "--summary", *options).stdout
        assert ("with --trust-unlock" in said) == bool(options)


def test_times_are_the_files_own_after_its_clock_restarts(gazeward, tmp_path, ada):
    owner, visitor = simulate(1, 40, take=1), simulate(2, 40)
    record([concatenate([owner, visitor])], file := tmp_path / "joined.csv")
    times_s = re.findall(r"([\d.]+) s  ", gazeward("verify", "ada", file).stdout)
    [found] = lines_of(gazeward("verify", "ada", file, "--summary", "--json"))
    assert 40 < float(times_s[-1]) < 70
    assert all(39 < each["at_s"] < 80 for each in found["locks"])
    assert found["locks"]


def test_a_file_too_short_for_a_verdict_is_not_verified(gazeward, gaze_file, ada):
    result = gazeward("verify", "ada", gaze_file(1, take=1), gaze_file(1, seconds=0.2))
    assert (result.exit_code, "too short" in result.stderr) == (1, True)


def test_errors_are_not_mistaken_for_a_verdict(gazeward, gaze_file, tmp_path, ada):
    (tmp_path / "junk.csv").write_bytes(b"\0\1\2")
    assert gazeward("verify", "ada", tmp_path / "junk.csv").exit_code == 2
    assert gazeward("verify", "bob", gaze_file(1)).exit_code == 2


def test_identify_names_the_enrolled_and_nobody_else(gazeward, gaze_file, store, home, caplog):
    assert gazeward("identify", gaze_file(1)).exit_code == 2
    for person in (1, 2, 3):
        store.create(f"p{person}", [simulate(person, 60)])
    (home / "enrolments" / "user-broken.gaze").write_bytes(b"junk")
    known = gazeward("identify", gaze_file(2, take=1), "--json")
    best, *others = lines_of(known)
    assert (known.exit_code, best["user"], best["accepted"]) == (0, "p2", True)
    assert [each["accepted"] for each in others] == [False, False]
    assert "Leaving out broken" in caplog.text
    for file in (gaze_file(4), gaze_file(1, seconds=0.2)):
        stranger = gazeward("identify", file)
        assert (stranger.exit_code, "Nobody matches" in stranger.stdout) == (1, True)


def test_identify_says_when_two_enrolments_are_alike(gazeward, gaze_file, store, ada):
    store.create("twin", [simulate(1, 60)])
    result = gazeward("identify", gaze_file(1, take=1), "--top", 1)
    assert (result.exit_code, "both ada and twin" in result.stdout) == (1, True)


def test_identify_does_not_rank_gaze_at_an_unsupported_rate(gazeward, tmp_path, ada):
    rows = (f"{10 * i},{i // 30 % 9},0\n" for i in range(3000))
    (tmp_path / "slow.csv").write_text("time_ms,x_deg,y_deg\n" + "".join(rows))
    result = gazeward("identify", tmp_path / "slow.csv")
    assert (result.exit_code, "100 Hz" in result.stderr) == (2, True)


def test_score_crosses_every_window_with_every_gallery_file(gazeward, gaze_file):
    gallery = [str(gaze_file(1)), str(gaze_file(2)), str(gaze_file(1, seconds=0.2))]
    probe = str(gaze_file(1, take=1))
    result = gazeward("score", "--gallery", *gallery, "--probes", probe, "--seconds", 20)
    rows = rows_of(result)
    assert result.stdout.startswith("gallery,probe,start_s,score\n")
    assert [(row["gallery"], row["probe"], float(row["start_s"])) for row in rows] == [
        (file, probe, start_s) for start_s in (0, 20, 40) for file in gallery
    ]
    for same, other, too_little in zip(rows[::3], rows[1::3], rows[2::3], strict=True):
        assert float(same["score"]) > float(other["score"])
        assert too_little["score"] == ""


def test_score_keeps_file_names_text(gazeward, gaze_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("=1+1.csv", "@a,b.csv", "-2.csv", "plain.csv"):
        shutil.copy(gaze_file(1, seconds=4), name)
    rows = rows_of(gazeward("score", "--gallery=.", "--probes", "=1+1.csv"))
    assert [row["gallery"] for row in rows] == ["./-2.csv", "./=1+1.csv", "./@a,b.csv", "plain.csv"]
    assert all(Path(row["probe"]).exists() and row["probe"][0] == "." for row in rows)


@pytest.mark.parametrize("seconds", ["0", "-5", "nan", "inf"])
def test_score_refuses_a_senseless_window(gazeward, gaze_file, seconds):
    file = gaze_file(1, seconds=4)
    result = gazeward("score", "--gallery", file, "--probes", file, f"--seconds={seconds}")
    assert (result.exit_code, result.stdout) == (2, "")


def test_held_samples_are_named_by_inspect_and_identify(gazeward, tmp_path, ada):
    held = simulate(1, 10)
    held.gaze_deg[:] = held.gaze_deg[::10].repeat(10, axis=0)
    record([held], tmp_path / "held.csv")
    report = gazeward("inspect", tmp_path / "held.csv").stdout
    assert ("OUTSIDE" in report, "held or interpolated" in report) == (True, True)
    result = gazeward("identify", tmp_path / "held.csv")
    assert (result.exit_code, "held or interpolated" in result.stderr) == (2, True)


@pytest.mark.parametrize("command", ["identify", "verify --anyone", "enroll bob"])
def test_a_damaged_enrolment_is_told_of_once(gazeward, gaze_file, home, ada, caplog, command):
    (home / "enrolments" / "user-broken.gaze").write_bytes(b"junk")
    result = gazeward(*command.split(), gaze_file(2, seconds=4))
    assert (caplog.text + result.stderr).count("user-broken.gaze") == 1
