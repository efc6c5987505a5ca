"""Real ASC and EDF files, against values that were worked out without this reader."""

import csv
import gzip
import json
import re

import numpy as np
import pytest

from bridge.rig import assert_same
from gazeward_agent.matchers.cemb import CembExtractor
from gazeward_agent.signal.trace import trace_of
from gazeward_bridge.files import opened, read_recording
from gazeward_protocol.errors import GazewardError


@pytest.fixture
def formats(data):
    pytest.importorskip("eyelinkio")
    return data / "formats"


def expected_in(formats):
    with (formats / "expected.tsv").open() as table:
        return {row["file"]: row for row in csv.DictReader(table, delimiter="\t")}


def test_inspect_gives_the_expected_values(formats, gazeward):
    expected = expected_in(formats)
    result = gazeward("inspect", "--json", formats)
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(reports) == len(expected) - 1
    for report in reports:
        row = expected[report["file"].removeprefix(str(formats))[1:]]
        row["missing"] = row["missing_all_eyes"]
        assert row["eyes"] in ("NA", report["eyes"])
        for name in ("samples", "rate_hz", "blocks", "missing", "first_ms", "last_ms"):
            assert row[name] == "NA" or report[name] == float(row[name]), (row["file"], name)
    assert result.exit_code == 2
    assert re.search("events_short.asc: it holds no samples.* edf2asc", result.stderr)


def test_the_samples_themselves_are_the_expected_ones(formats):
    for name, row in expected_in(formats).items():
        if row["samples"] == "0":
            continue
        with opened(formats / name) as (file, _):
            parts = [(chunk.time_ms, chunk.gaze, chunk.lost()) for chunk in file.chunks]
        time_ms, gaze, lost = map(np.concatenate, zip(*parts, strict=True))
        missing = [int(row[key]) for key in ("missing_eye1", "missing_eye2") if row[key] != "NA"]
        assert lost.sum(axis=0).tolist() == missing, name
        assert np.sum(np.diff(time_ms) == 0) == int(row["repeated_timestamps"]), name
        assert gaze[~lost[:, 0], 0, 0].sum() == pytest.approx(float(row["sum_x_eye1"]), abs=0.06)


def test_the_asc_and_edf_twins_give_the_same_events(formats, read):
    asc = read_recording(formats / "syelink_left_eye.asc")
    edf = read(gzip.compress((formats / "syelink_left_eye.edf").read_bytes(), 1), "眼 ë.EDF.gz")
    assert_same(edf, asc)
    assert edf.stream.filter_level == asc.stream.filter_level
    events = [CembExtractor(500).push(trace_of(recording)) for recording in (asc, edf)]
    assert len(events[0]) > 300
    np.testing.assert_array_equal(*events)


def test_degrees_agree_with_the_trackers_own_amplitudes(data):
    """An ESACC line gives a saccade's first and last time, and its amplitude in degrees."""
    ratios = []
    for path in [*data.glob("formats/cili_mono*.asc"), data / "formats" / "syelink_left_eye.asc"]:
        recording = read_recording(path)
        for line in re.findall(r"^ESACC.*", path.read_text(), re.MULTILINE):
            fields = line.split()
            ends = np.searchsorted(recording.time_ms, [float(fields[2]), float(fields[3])])
            if 2 < float(fields[9]) < 20:
                move_deg = np.diff(recording.gaze_deg[ends, 0], axis=0)
                ratios.append(np.linalg.norm(move_deg) / float(fields[9]))
    errors = np.abs(np.array(ratios) - 1)
    assert len(errors) > 100
    assert np.nanquantile(errors, 0.95) < 0.03


def test_an_edf_that_is_cut_short_is_refused(formats, read):
    with pytest.raises(GazewardError, match="cut short or damaged"):
        read((formats / "syelink_left_eye.edf").read_bytes()[:900_000], "cut.edf")
