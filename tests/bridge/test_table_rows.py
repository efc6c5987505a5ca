"""Every row of a table is read, or counted and named."""

import logging

import numpy as np
import pytest

from bridge.rig import SIZED
from gazeward_bridge.files import read_recording, recordings_in, repairs
from gazeward_bridge.files.cells import one_row_a_line
from gazeward_bridge.files.source import Remarks
from gazeward_bridge.geometry import DEGREES
from gazeward_bridge.native import Chunk
from gazeward_protocol.errors import GazewardError


def with_notes(notes, delimiter, place):
    """Forty samples, with a column of notes at this place."""
    rows = [["time_ms", "x_deg", "y_deg"], *([str(2 * n), str(n), "1"] for n in range(40))]
    for number, row in enumerate(rows, -1):
        row.insert(place, "note" if number < 0 else notes.get(number, "."))
    return "".join(delimiter.join(row) + "\n" for row in rows)


QUOTES = [
    {3: '"Come here'},
    {3: '"Come', 30: 'here"'},
    {3: '"Come', 4: 'here"'},
    {3: '"a', 9: '"b', 39: '"c'},
    {3: '"Come," she said', 4: '5" wide'},
    {3: '"two\nlines"', 5: '"stray', 9: '"a ""b"", c\td; e\n\nf"'},
]


@pytest.mark.parametrize("notes", QUOTES)
@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("place", [0, 1, 3])
def test_a_quotation_mark_swallows_no_rows(read, caplog, notes, delimiter, place):
    text = with_notes(notes, delimiter, place)
    assert read(text).gaze_deg[:, 0, 0].tolist() == list(range(40))
    assert not caplog.text
    whole, by_line = (
        b"".join(one_row_a_line(pieces, delimiter, 4))
        for pieces in ([text.encode()], text.encode().splitlines(keepends=True))
    )
    assert whole.replace(b'"', b"") == by_line.replace(b'"', b"")
    assert whole.count(b"\n") == text.count("\n")


def test_two_cells_stray_marks_are_no_pair(read):
    text = 'first\ttime_ms\tx_deg\ty_deg\tlast\n"Come\t0\t1\t2\there"\n.\t2\t3\t4\t.\n'
    assert read(text).gaze_deg.ravel().tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("row", "remark"),
    [
        ("3\tMSG\t# Message: page", "whose 'Type' is not a gaze sample's, such as 'MSG'"),
        ("3\tMSG\t# Message: page\t\t", "whose 'Type' is not a gaze sample's, such as 'MSG'"),
        ("# trial 2", "of comment, such as '# trial 2'"),
        ("\t\t\t\tkey pressed\n\t\t\t\t", "without time or gaze"),
    ],
)
def test_other_rows_are_counted_and_named(read, caplog, row, remark):
    lines = ["time_ms\tType\tx_deg\ty_deg\tnote", row, "2\tSMP\t1\t1\t", row, "4\tSMP\t2\t2\t", "6"]
    assert read("\n".join(lines)).time_ms.tolist() == [2, 4]
    assert f"gaze.csv: left out 2 row(s) {remark}" in caplog.text
    assert "left out 1 row(s) cut short at the end, such as '6'" in caplog.text


def with_sensors(column, tracker="Eye Tracker", blink=range(200, 230)):
    """600 Hz, with a mouse's row after every third sample."""
    lines = [f"time_us\t{column}\tx_deg\ty_deg"]
    for n in range(600):
        lines.append(f"{round(n * 1e6 / 600)}\t{tracker}\t" + ("\t" if n in blink else "1\t2"))
        if n % 3 == 0:
            lines.append(f"{round(n * 1e6 / 600) + 700}\t{'Mouse' if n % 2 else ''}\t\t")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (with_sensors("Sensor"), {}),
        (with_sensors("Quelle", "Auge"), {"sample_column": "quelle", "sample_value": "auge"}),
    ],
    ids=["usual", "chosen"],
)
def test_another_sensors_rows_are_not_lost_samples(read, caplog, text, settings):
    recording = read(text, **settings)
    assert (len(recording), recording.stream.rate_hz) == (600, 600)
    assert np.isnan(recording.gaze_deg[:, 0, 0]).sum() == 30
    assert "left out 200 row(s) whose" in caplog.text


def test_sensors_of_unknown_names_are_asked_about(read):
    with pytest.raises(GazewardError, match=r"'Auge' and 'Mouse'.* sample_column"):
        read(with_sensors("Sensor", "Auge"))


def test_unmarked_rows_are_told_by_their_times(read, caplog):
    recording = read(with_sensors("other", blink=[302]))
    assert (len(recording), recording.stream.rate_hz) == (600, 600)
    assert np.flatnonzero(np.isnan(recording.gaze_deg[:, 0, 0])).tolist() == [302]
    assert "left out 200 row(s) without gaze" in caplog.text
    assert read(with_sensors("other", blink=range(100, 400))).stream.rate_hz == 600


@pytest.mark.parametrize("size", [1, 2, 7])
def test_where_the_rows_are_cut_changes_nothing(size):
    time_ms = np.sort(np.r_[np.arange(0, 200, 2.0), 10.5, 11, 51])
    gaze = np.where(time_ms % 2 > 0, np.nan, 1)[:, None, None].repeat(2, axis=2)
    whole = Chunk(time_ms, gaze, DEGREES, np.zeros(len(time_ms), bool))
    pieces = (whole[at : at + size] for at in range(0, len(whole), size))
    chunks, _ = repairs.without_interleaved(pieces, Remarks())
    assert np.concatenate([chunk.time_ms for chunk in chunks]).tolist() == list(range(0, 200, 2))


@pytest.mark.parametrize(
    "column", ["Participant name", "subject_id", "SubjectNr", "subj", "user", "Respondent Name"]
)
def test_several_people_are_refused_under_any_usual_name(read, column):
    text = f"time_ms,x_deg,y_deg,participant,{column}\n0,1,1,same,ada\n2,1,1,same,bob\n"
    with pytest.raises(GazewardError, match=f"'{column}' shows more than one person"):
        read(text)
    assert len(read(text.replace("bob", "NA"))) == len(read(text.replace("bob", "ADA"))) == 2
    assert len(read(text, person_column="")) == len(read(text, person_column="participant")) == 2


def test_several_people_in_a_chosen_column_or_a_public_format(read):
    with pytest.raises(GazewardError, match="more than one person"):
        read("time_ms,x_deg,y_deg,VP\n0,1,1,1\n2,1,1,2\n", person_column="vp")
    with pytest.raises(GazewardError, match="more than one person"):
        read("n,x,y,val,subject\n0,1,1,0,1\n1,1,1,0,2\n")


@pytest.mark.parametrize("lost", ["0,0", "0.00,0.00", "-1,-1"])
@pytest.mark.parametrize(("unit", "seen"), [("px", "800,0"), ("fraction", "0.5,0")])
def test_the_screens_very_corner_is_lost_gaze(read, lost, unit, seen):
    recording = read(f"time_ms,x_{unit},y_{unit}\n0,{seen}\n2,{lost}\n4,{seen}\n", screen=SIZED)
    assert np.isnan(recording.gaze_deg[:, 0, 0]).tolist() == [False, True, False]


def test_zeros_at_the_centre_are_gaze_and_remarked_on(read, caplog):
    text = "time_ms,x_deg,y_deg\n" + "".join(f"{n},0,0\n" for n in range(30))
    assert np.isnan(read(text, missing=0).gaze_deg).all()
    assert not caplog.text
    assert not read(text).gaze_deg.any()
    assert "set missing = 0" in caplog.text
    assert not read(text.replace("deg", "px"), screen=SIZED, origin="center").gaze_deg.any()


def test_a_folder_keeps_utf_16_and_says_what_it_passed_over(tmp_path, caplog):
    (tmp_path / "a.xls").write_text("time_ms\tx_deg\ty_deg\n0\t1\t1\n2\t1\t1\n", "utf-16")
    (tmp_path / "b.csv").write_text("time_ms,H,V\n0,1,1\n")
    with caplog.at_level(logging.INFO):
        (found,) = recordings_in([tmp_path])
    assert len(read_recording(found)) == 2
    assert f"Passed over 1 file(s) without gaze, such as {tmp_path / 'b.csv'}" in caplog.text


def ramp(time_ms, lost=()):
    cells = (f"{ms},-32768,0" if ms in lost else f"{ms},{ms / 1000},1" for ms in time_ms)
    return "time_ms,x_deg,y_deg\n" + "\n".join(cells)


@pytest.mark.parametrize(("period_ms", "in_a_row"), [(1, 5), (2, 2), (4, 1)])
def test_absent_rows_are_filled_in_and_lost_gaze_is_not(read, caplog, period_ms, in_a_row):
    rows = np.arange(50_000)
    time_ms, kept = rows * period_ms, (rows + 20) % 40 >= in_a_row
    recording = read(ramp(time_ms[kept].tolist(), lost=[19 * period_ms]))
    expected = np.where((rows >= 19) & (rows < 20 + in_a_row), np.nan, time_ms / 1000)
    np.testing.assert_allclose(recording.time_ms, time_ms)
    np.testing.assert_allclose(recording.gaze_deg[:, 0, 0], expected, rtol=1e-6)
    assert f"filled in {1250 * in_a_row} row(s) that are absent" in caplog.text


def test_long_gaps_a_few_gaps_and_a_recorded_streams_gaps_stay(read, caplog):
    long = [ms for ms in range(2000) if ms % 100 > 10]
    few = [ms for ms in range(2000) if ms % 500 != 9]
    for time_ms in (long, few):
        assert read(ramp(time_ms)).time_ms.tolist() == time_ms
    saved = "".join(f"{ms},1,1,0,1000\n" for ms in range(2000) if ms % 10)
    assert len(read("time_ms,left_x_deg,left_y_deg,break,rate_hz\n" + saved)) == 1800
    assert not caplog.text


def test_rows_that_go_absent_only_later_are_filled_in_too(read):
    time_ms = [ms for ms in range(13_000) if ms < 12_000 or ms % 50 != 9]
    assert len(read(ramp(time_ms))) == 13_000 - 10
