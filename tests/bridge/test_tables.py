import gzip
import lzma
import random
from contextlib import suppress

import numpy as np
import pytest

from bridge.rig import SIZED, assert_same
from gazeward_bridge import files
from gazeward_bridge.files import recordings_in, source
from gazeward_protocol.errors import GazewardError

CLEAN = "time_ms,x_deg,y_deg\n10,1.5,-2.25\n12,,\n14,1.75,3\n"
GAZE = [[[1.5, -2.25]], [[np.nan, np.nan]], [[1.75, 3]]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",,", ",NA,#N/A"),
        CLEAN.replace(",,", ",<NA>,<NA>"),
        CLEAN.replace(",,", ",-1.#IND,-nan(ind)"),
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        "timestamp [ns],x_deg,y_deg\n10000000,1.5,-2.25\n12000000,,\n14000000,1.75,3\n",
        CLEAN.replace(",,", ",-32768,-32768"),
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN + "16,1.",
        GERMAN,
        GERMAN.replace(";;", ";.;."),
        "\ufeffsep=;\r\nGaze in x and y;;\r\n;;\r\n"
        + GERMAN.upper().replace("\n", "\r\n;;\r\n\r\n"),
        '"Time (ms)","Gaze X [°]","Gaze Y [°]"\n10,"1,5","-2,25"\n12,"",""\n14,"1,75",3\n',
        'y_deg,target_x,note,time_s,x_deg\n-2.25,9,"a, b",0.01,1.5\n,9,é,0.012,\n3,9,,0.014,1.75\n',
        "t_us  x_deg  y_deg\n 10000  1.5  -2.25 \n 12000  nan  nan\n 14000  1.75  3\n",
        "time_ms,x_deg,y_deg,valid\n10,1.5,-2.25,TRUE\n12,0,0,FALSE\n14,1.75,3,1.0\n",
        "time_ms,x_deg,y_deg,valid\n10,1.5,-2.25,Valid\n12,0,0,Invalid\n14,1.75,3,Valid\n",
        "Gaze x, y in degrees\n" + CLEAN,
        "Gaze as x and y\n2024-03-01\n" + CLEAN,
        "y_deg x_deg time_ms\n-2.25 1.5 10\nnan nan 12\n3 1.75 14\n",
        "# time_ms x_deg y_deg\n1.0e+01 1.5 -2.25\n1.2e+01 nan nan\n1.4e+01 1.75 3\n",
        "# time_ms x_deg y_deg\n1 10 1.5 -2.25\n2 12 nan nan\n3 14 1.75 3\n",
    ],
    ids=range(28),
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    recording = read(text)
    assert (recording.stream.rate_hz, recording.time_ms.tolist()) == (500, [10, 12, 14])
    np.testing.assert_array_equal(recording.gaze_deg, GAZE)


def test_each_eye_has_its_own_validity(read):
    head = "time_ms,left_x_deg,left_y_deg,right_x_deg,right_y_deg,left_valid,Valid (right)\n"
    text = head + "0,1,1,2,2,1,1\n2,0,0,2,2,0,1\n4,1,1,0,0,1,0\n"
    np.testing.assert_array_equal(read(text).gaze_deg[..., 0], [[1, 2], [np.nan, 2], [1, np.nan]])
    with pytest.raises(GazewardError, match="valid_value"):
        read(text.replace("left_valid", "left_gaze_validity"))


def test_a_column_may_name_the_eye(read, caplog):
    text = "time_ms,eye,x_deg,y_deg\n0,{},1,1\n2,{},1,1\n"
    for words in (("Right", "Right"), ("right", "R"), ("", "R")):
        assert read(text.format(*words)).stream.eyes == "R"
    assert read(text.format("OD", "OD"), eyes="R").stream.eyes == "R"
    assert not caplog.text
    assert read(text.format("OD", "OD")).stream.eyes == "L"
    assert "gaze.csv: 'OD' is neither left nor right" in caplog.text


def test_a_chosen_column_keeps_its_own_eye_and_validity(read):
    head = "time_ms,left_x_deg,left_y_deg,right_x_deg,right_y_deg,left_valid,right_valid\n"
    text = head + "0,0,0,2,2,0,1\n2,1,1,0,0,1,0\n"
    recording = read(text, x_column="right_x_deg", y_column="right_y_deg")
    assert recording.stream.eyes == "R"
    np.testing.assert_array_equal(recording.gaze_deg[:, 0, 0], [2, np.nan])


def test_flags_in_other_words_lose_no_gaze_unremarked(read, caplog):
    text = "time_ms,x_deg,y_deg,valid\n10,1.5,-2.25,WAHR\n12,0,0,FALSCH\n14,1.75,3,WAHR\n"
    np.testing.assert_array_equal(read(text, valid_value="wahr").gaze_deg, GAZE)
    np.testing.assert_array_equal(read(text.replace("WAHR", "1")).gaze_deg, GAZE)
    assert not caplog.text
    assert np.isnan(read(text).gaze_deg).all()
    assert "holds 'WAHR' and never '1'" in caplog.text
    read(text.replace("WAHR", "").replace("FALSCH", ""))
    assert "holds '' and never '1'" in caplog.text


def test_settings_say_what_the_file_does_not(read):
    text = "Zeit\tH\tV\tok\n10\t1.5\t-2.25\t0\n12\t5\t5\t4\n14\t1.75\t3\t0\n".encode("utf-16")
    names = {"time_column": "Zeit", "x_column": "H", "y_column": "V", "valid_column": "OK"}
    meaning = {"time_unit": "ms", "units": "deg", "valid_value": "0", "encoding": "utf-16"}
    assert_same(read(text, **names, **meaning), read(CLEAN))
    assert read(text, eyes="R", **names, **meaning).stream.eyes == "R"
    assert_same(read(CLEAN.replace(",,", ",-1,-1"), missing=-1), read(CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n1,2\n", "no header that names gaze columns"),
        (CLEAN.splitlines()[0], "no samples"),
        (CLEAN.replace("_deg", ""), "do not give their unit"),
        (CLEAN.replace("_deg", "_px"), "set width_mm, height_mm, distance_mm, width_px, height_px"),
        (CLEAN.replace("x_deg", "x_px"), "not one x and one y in the same unit"),
        (CLEAN.replace("time_ms", "time"), "'time' does not give its unit"),
        (CLEAN.replace("time_ms", "time_s"), "0.5 Hz"),
        (CLEAN.replace("time_ms", "frame"), "no column for time"),
        (CLEAN.replace("12,,", ",1,1"), "line 3 has no usable time"),
        (CLEAN.replace("1.75", "#DIV/0!"), "line 4: '#DIV/0!' in the column 'x_deg'"),
        (CLEAN.replace(".", ","), "has 5 fields, not 3; .* decimal commas"),
        (GERMAN.replace("12;;", "12,,"), "has 1 fields, not 3; .* separated by ';'"),
        (CLEAN.replace("10,", ","), "line 2 has no usable time"),
        (GERMAN.replace("1,75", "1.75"), "both points and commas"),
        ("time_ms;x_px;y_px\n1;998;5\n2;1,024;5\n", "'1,024' .* thousands separator"),
        ("time_ms;x_px;y_px\n998;5;5\n999;5;5\n1.000;5;5\n", "'1.000' .* thousands separator"),
        ("time_us;x_px;y_px\n0;5;5\n2,000;5;5\n4,000;5;5\n", "'2,000' .* thousands separator"),
        ("time_ms,x_deg,y_deg\n3,1,1\n2,1,1\n1,1,1\n", "do not advance"),
        ("time_ms,eye,x_deg,y_deg\n0,L,1,1\n0,R,2,2\n1,L,1,1\n1,R,2,2\n", "more than one eye"),
        ("time_ms,x_deg,y_deg\n0,1,1\n0,2,2\n4,1,1\n4,2,2\n8,1,1\n", "times repeat"),
        ("time_ms,x_deg,y_deg\n" + "7.42736E+06,1,1\n" * 5, "unrounded"),
        ("time_ms,x_deg,y_deg,validity\n1,1,1,0\n2,1,1,0\n", "whether 0 or 1 means valid"),
        ("time_ms,x_deg,y_deg,subject\n1,1,1,a\n2,1,1,b\n", "person.* .'a' and 'b'"),
        ("time_ms,x_deg,y_deg,X_DEG\n1,1,1,2\n2,1,1,2\n", "two columns named 'x_deg'"),
    ],
    ids=range(25),
)
def test_an_unclear_table_is_refused_with_its_cause(read, text, message):
    with pytest.raises(GazewardError, match=f"gaze.csv: .*{message}"):
        read(text)


def test_the_public_data_sets_are_known_by_their_columns(read):
    gazebase = read("x,y,n,val,dP\n1.5,-2.25,0,0,9\nNaN,NaN,1,4,NaN\n1.75,3,2,0,9\n")
    bioeye = read(
        "SAMPLE\t X DEGREE\t Y DEGREE\t VALIDITY\t X STIMULUS\t Y STIMULUS\n"
        "0   1.5  -2.25  1  0.0  0.0\n1  7.0   7.0  0  0.0  0.0\n2  1.75  3  1  0.0  0.0\n"
    )
    for recording, times_ms in ((gazebase, [0, 1, 2]), (bioeye, [0, 4, 8])):
        assert recording.time_ms.tolist() == times_ms
        np.testing.assert_array_equal(recording.gaze_deg, GAZE)


@pytest.mark.parametrize("rate_hz", [60, 250, 300, 333, 600, 1200, 2000])
def test_the_rate_shows_through_whole_milliseconds_and_pauses(read, rate_hz):
    times_ms = np.floor(np.arange(3000) * 1000 / rate_hz) + 5000 * (np.arange(3000) > 900)
    recording = read("time_ms,x_deg,y_deg\n" + "".join(f"{time},1,1\n" for time in times_ms))
    assert recording.stream.rate_hz == pytest.approx(rate_hz, abs=0.1)


def test_two_eyes_in_degrees_come_before_their_mean_and_pixels(read):
    names = "time_ms,x_deg,y_deg,x_right_deg,y_right_deg,L X (deg),L Y (deg),left_x_px,left_y_px"
    recording = read(f"{names}\n0,9,9,3,4,1,2,9,9\n1,9,9,3,4,,,9,9\n")
    np.testing.assert_array_equal(recording.gaze_deg, [[[1, 2], [3, 4]], [[np.nan] * 2, [3, 4]]])


@pytest.mark.parametrize("mark", ".,")
def test_a_data_viewer_report(read, mark):
    names = "RECORDING_SESSION_LABEL TIMESTAMP LEFT_GAZE_X LEFT_GAZE_Y RIGHT_GAZE_X RIGHT_GAZE_Y"
    lines = [
        f"{names} AVERAGE_GAZE_X RESOLUTION_X RESOLUTION_Y",
        "p1 500 . . . . . . .",
        "p1 502 . . 869_5 444_5 . 29_0 40_0".replace("_", mark),
        "p1 504 . . 779_5 524_5 . 31_0 40_0".replace("_", mark),
    ]
    recording = read("\n".join(lines).replace(" ", "\t"), "report.xls", SIZED)
    assert (recording.stream.eyes, recording.stream.rate_hz) == ("R", 500)
    np.testing.assert_allclose(recording.gaze_deg[:, 0], [[np.nan, np.nan], [1, 2], [-2, 0]])


def test_mutated_tables_are_read_or_refused(read):
    rng = random.Random(0)
    saved = (
        "time_ms,l_x_px,l_y_px,break,rate_hz,filter_level,valid\n1,2,3,0,500,1,1\n3,2,3,1,500,1,0\n"
    )
    scraps = [*',;\t\n" .-\0é', "", "inf", "nan", "1e999", "x_deg", "t_s", "9" * 30]
    for _ in range(400):
        text = rng.choice([CLEAN, GERMAN, CLEAN.replace(",", " "), saved])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(scraps) + text[at + rng.choice([0, 1, 4]) :]
        with suppress(GazewardError):
            recording = read(text, screen=SIZED)
            assert np.isfinite(recording.time_ms).all()
            assert not np.isinf(recording.gaze_deg).any()


def test_a_long_table_keeps_every_row_and_counts_lines(read):
    text = "title\ntime_ms,x_deg,y_deg\n" + "".join(f"{n},{n % 7}.5,1\n" for n in range(120_000))
    assert len(text) > 2 * source.PIECE_BYTES
    np.testing.assert_array_equal(read(text).gaze_deg[:, 0, 0], np.arange(120_000) % 7 + 0.5)
    with pytest.raises(GazewardError, match="line 120003: 'oops'"):
        read(text + "120000,oops,1\n")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.edf.gz"])
def test_a_bomb_is_refused_before_it_is_unpacked(read, name):
    start = b"SR_RESEARCH\n" * ("edf" in name) + CLEAN.encode()
    bomb = gzip.compress(start) + gzip.compress((b" " * 15 + b"\n") * (1 << 18)) * 1024  # 4 GiB
    with pytest.raises(GazewardError, match=r"over 200 times|'edf' extra"):
        read(bomb, name)


def test_an_empty_chair_is_no_bomb(read, monkeypatch):
    monkeypatch.setattr(source, "_STRETCH_BYTES", 1 << 20)
    rows = "".join(f"{ms}\t.\t.\t0.0\t{'.' * 60}\n" for ms in range(7_000_000, 7_040_000)).encode()
    packed = lzma.compress(rows)
    assert len(rows) > source.MAX_EXPANSION * len(packed)
    assert len(read(packed, "a.asc.xz", SIZED, units="px")) == 40_000


def test_other_limits_and_damage(read, tmp_path, monkeypatch):
    with pytest.raises(GazewardError, match="a line of over 1 MiB"):
        read(b"1" * (2 << 20), "a.asc")
    for name, pack in (("a.csv.gz", gzip.compress), ("a.csv.xz", lzma.compress)):
        for damaged in (pack(CLEAN.encode())[:-12], bytes(9) + pack(CLEAN.encode())):
            with pytest.raises(GazewardError, match="cannot be decompressed"):
                read(damaged, name)
    with (tmp_path / "huge.asc").open("wb") as sparse:
        sparse.truncate(source.MAX_BYTES + 1)
    with pytest.raises(GazewardError, match="over 8 GiB"):
        files.read_recording(tmp_path / "huge.asc")
    with pytest.raises(GazewardError, match=r"gone\.csv: it cannot be read"):
        files.read_recording(tmp_path / "gone.csv")
    monkeypatch.setattr(files, "MAX_SAMPLES_AT_ONCE", 2)
    with pytest.raises(GazewardError, match="over 2 samples"):
        read(CLEAN)


def test_a_folder_yields_its_recordings_and_not_its_notes(tmp_path):
    content = {"b/two.CSV": CLEAN, "a.asc": "", "broken.csv.xz": "?", "named.dat": CLEAN}
    content |= {
        "Copyright.txt": "Terms",
        "notes.txt": "About x and y\n- both are in degrees\n",
        "people.tsv": "id\tage",
        "._a.asc": "",
        ".git/x.csv": CLEAN,
    }
    for name, text in content.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    found = recordings_in([tmp_path / "named.dat", tmp_path, tmp_path / "a.asc"])
    assert [path.name for path in found] == ["named.dat", "a.asc", "two.CSV", "broken.csv.xz"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(GazewardError, match="holds no recordings"):
        recordings_in([tmp_path / "empty"])
