import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bridge.rig import as_asc
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_protocol.samples import concatenate


@pytest.fixture
def inspected(gazeward, tmp_path):
    def report(recording):
        record([recording], tmp_path / "a.csv")
        return json.loads(gazeward("inspect", tmp_path / "a.csv", "--json").stdout)

    return report


@pytest.mark.parametrize(("sigma_deg", "within"), [(0.05, True), (0.4, False)])
def test_precision_is_that_of_the_noise_put_in(inspected, sigma_deg, within):
    clean = simulate(1, 10)
    noise = np.random.default_rng(0).normal(0, sigma_deg, clean.gaze_deg.shape)
    report = inspected(replace(clean, gaze_deg=clean.gaze_deg + noise.astype("f4")))
    # Two axes, and two samples in each difference.
    assert report["precision_deg"] == pytest.approx(2 * sigma_deg, rel=0.08)
    assert report["within_limits"] is within


def test_a_slow_tracker_is_outside_the_limits(inspected):
    report = inspected(simulate(1, 10, rate_hz=120))
    assert report["within_limits"] is False
    assert "250 Hz" in report["notes"][0]


def test_a_tables_pauses_divide_its_blocks(inspected):
    first = simulate(1, 2)
    report = inspected(concatenate([first, replace(first, time_ms=first.time_ms + 9000)]))
    assert [report[key] for key in ("samples", "blocks", "last_ms")] == [4000, 2, 10_999]


def test_rows_that_were_left_out_are_in_the_notes(gazeward, tmp_path):
    record([simulate(1, 5)], path := tmp_path / "a.csv")
    path.write_text(path.read_text() + "5000")
    notes = json.loads(gazeward("inspect", path, "--json").stdout)["notes"]
    assert notes == ["Left out 1 row(s) cut short at the end, such as '5000'."]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_names_the_plot(gazeward, tmp_path):
    pytest.importorskip("matplotlib")
    record([simulate(1, 5)], tmp_path / "a.csv")
    (tmp_path / "full.svg").symlink_to("/dev/full")
    result = gazeward("inspect", tmp_path / "a.csv", "--plot", tmp_path / "full.svg")
    assert (result.exit_code, "full.svg" in result.stderr) == (2, True)


def test_without_geometry_it_counts_and_says_what_is_needed(gazeward, tmp_path):
    (tmp_path / "a.asc").write_text(as_asc(simulate(1, 30)))
    result = gazeward("inspect", tmp_path / "a.asc")
    assert result.exit_code == 0
    assert "30000 (30.0 s)" in result.stdout
    assert "distance_mm" in result.stdout
    assert gazeward("inspect", tmp_path / "a.asc", "--plot", tmp_path / "a.png").exit_code == 2


def test_plot_draws_an_image_and_never_over_a_recording(gazeward, tmp_path):
    pytest.importorskip("matplotlib")
    path = tmp_path / "$a^^$.csv"
    record([simulate(1, 5)], path)
    assert gazeward("inspect", "--plot", path, path).exit_code == 2
    assert gazeward("inspect", path, "--plot", tmp_path / "a.png").exit_code == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.full
def test_a_first_plot_prints_nothing_of_the_plotting_library(spawn, tmp_path):
    pytest.importorskip("matplotlib")
    record([simulate(1, 5)], tmp_path / "a.csv")
    env = os.environ | {"MPLCONFIGDIR": str(tmp_path)}
    inspect = spawn(
        "inspect", "a.csv", "--plot", "a.png", cwd=tmp_path, env=env, stderr=subprocess.PIPE
    )
    assert "fontManager" not in inspect.communicate(timeout=300)[1]
    assert inspect.returncode == 0


@pytest.mark.parametrize(("shift_ms", "noted"), [(9000, False), (-9000, True)])
def test_a_clock_that_steps_back_is_noted(inspected, shift_ms, noted):
    parts = [simulate(1, 2)] * 2
    starts_ms = (10_000, 10_000 + shift_ms)
    moved = [replace(p, time_ms=p.time_ms + ms) for p, ms in zip(parts, starts_ms, strict=True)]
    assert ("steps back 1 time" in str(inspected(concatenate(moved))["notes"])) is noted


def test_absent_rows_are_counted_and_cost_no_saccades(gazeward, inspected, tmp_path):
    whole = simulate(1, 10, rate_hz=500)
    rows = np.c_[whole.time_ms, whole.gaze_deg[:, 0]][np.arange(len(whole)) % 40 != 20]
    np.savetxt(tmp_path / "b.csv", rows, "%.4f", ",", header="time_ms,x_deg,y_deg", comments="")
    report = json.loads(gazeward("inspect", tmp_path / "b.csv", "--json").stdout)
    assert (report["samples"], report["absent"]) == (4875, 125)
    assert report["saccades"] == pytest.approx(inspected(whole)["saccades"], abs=1)


def test_each_session_of_a_whole_study_is_shown(gazeward, tmp_path):
    rows = [f"{label},{ms},1,1" for label, n in (("ada", 9), ("bob", 7)) for ms in range(n)]
    (tmp_path / "a.csv").write_text("\n".join(["participant,time_ms,x_deg,y_deg", *rows]))
    reports = map(json.loads, gazeward("inspect", tmp_path / "a.csv", "--json").stdout.splitlines())
    assert [(each["session"], each["samples"]) for each in reports] == [("ada", 9), ("bob", 7)]
