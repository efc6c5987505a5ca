"""Small ASC files, made up. The screen's centre is (839.5, 524.5), and RES is 30 by 40."""

import gzip
import lzma
import random
import zipfile

import numpy as np
import pytest

from bridge import fuzz_asc
from bridge.rig import SCREEN, SIZED, as_asc, asc_block, assert_same
from gazeward_bridge.files import read_recording
from gazeward_bridge.simulator import simulate
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import concatenate

SEEN, LOST = "  869.5\t  444.5\t  900.0", "   .\t   .\t    0.0"
AT, NOWHERE = [1.0, 2.0], [np.nan, np.nan]


def rows(*eyes, start=1000, step=1, flags="..."):
    return [f"{start + step * index}\t{eye}\t{flags}" for index, eye in enumerate(eyes)]


@pytest.fixture
def read_asc(read):
    return lambda text, **settings: read(text, "gaze.asc", **settings)


def assert_gaze(recording, *expected):
    np.testing.assert_allclose(recording.gaze_deg.reshape(len(recording), -1), expected, atol=1e-3)


def test_a_block_may_open_with_lost_samples(read_asc):
    recording = read_asc(asc_block(rows(LOST, LOST, SEEN)))
    assert_gaze(recording, NOWHERE, NOWHERE, AT)
    assert recording.time_ms.tolist() == [1000, 1001, 1002]
    assert (recording.stream.filter_level, recording.stream.source) == (2, "replay")


def test_one_eye_is_lost_while_the_other_is_seen(read_asc):
    both = rows(f"{LOST}\t{SEEN}", f"{SEEN}\t{LOST}", flags=".C...")
    assert_gaze(read_asc(asc_block(both, eyes="LEFT\tRIGHT")), NOWHERE + AT, AT + NOWHERE)


@pytest.mark.parametrize("missing", ["-32768", "-32768.0", "NaN", "0", "9999", "1e+08"])
def test_any_missing_value_is_a_lost_eye(read_asc, missing):
    assert_gaze(read_asc(asc_block(rows(f"{missing}\t{missing}\t0.0", SEEN))), NOWHERE, AT)


def test_the_links_missing_value_needs_no_empty_pupil_and_an_empty_pupil_is_no_loss(read_asc):
    text = asc_block(rows("-32768\t-32768\t900.0", "869.5\t444.5\t0.0"))
    assert_gaze(read_asc(text), NOWHERE, AT)


@pytest.mark.parametrize(
    "line",
    [
        b"EBLINK L 900\t1000\t100",
        b"MSG\t1000 caf\xe9 \xef\xbb\xbf \xe6\x96\x87 \x85 \x00",
        b"MSG\t1000 !CAL\n   1000.5  2.0  3.0  4.0",
        b"MSG\t1000 scores\n1 2 3 4\n2000 items left to do\nEND of the list\nSTART again",
    ],
)
def test_other_lines_are_not_samples(read_asc, line):
    first, second = (row.encode() for row in rows(SEEN, SEEN))
    text = b"MSG\t5 list\n1 2 3 4\n" + asc_block(["ROWS"]).encode()
    recording = read_asc(text.replace(b"ROWS", b"\n".join([first, line, second])))
    assert_gaze(recording, AT, AT)
    assert not recording.breaks.any()


def test_a_last_line_cut_anywhere_gives_no_wrong_sample(read_asc):
    whole, last = asc_block(rows(SEEN)), rows(SEEN, start=1001)[0]
    for length in range(len(last)):
        recording = read_asc(whole + last[:length])
        assert_gaze(recording, *[AT] * (1 + (len(last[:length].split()) > 3)))


@pytest.mark.parametrize(
    "extra",
    ["", "\t127.0\t...", "\t1.5\t-2.5\t30.1\t40.2\t0.0\t... \t4717.0\t2908.0\t611.2 ......"],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_extra_columns_and_line_ends_change_nothing(read_asc, extra, newline):
    assert_gaze(read_asc(asc_block([f"1000\t{SEEN}{extra}"]).replace("\n", newline)), AT)


def test_decimal_commas_and_a_prescaler(read_asc):
    assert_gaze(read_asc(asc_block(rows(SEEN)).replace(".", ",")), AT)
    assert_gaze(read_asc(asc_block(["PRESCALER\t10", *rows("8695\t4445\t9")], res="300 400")), AT)


@pytest.mark.parametrize("times", [(1000, 1000, 1001, 1001), (1000, 1000.5, 1001, 1001.5)])
def test_2000_hz_has_half_milliseconds(read_asc, times):
    recording = read_asc(asc_block([f"{time}\t{SEEN}\t..." for time in times], rate=2000))
    assert recording.time_ms.tolist() == [1000, 1000.5, 1001, 1001.5]


def test_each_block_has_its_own_scale_and_eye_and_starts_with_a_break(read_asc):
    text = asc_block(rows(SEEN)) + asc_block(
        rows(SEEN, start=1001), start=1001, eyes="RIGHT", res="15.00\t20.00"
    )
    text += asc_block(rows(SEEN, start=9000), start=9000, res=None)
    recording = read_asc(text)
    assert_gaze(recording, AT + NOWHERE, [*NOWHERE, 2, 4], [2, 4, *NOWHERE])
    assert recording.breaks.tolist() == [False, True, True]


def test_the_files_geometry_comes_before_the_configured(read_asc):
    by_screen = [0.8817, 2.3559]  # atan(30 * 474 / 1680 / 550), atan(80 * 297 / 1050 / 550)
    assert_gaze(read_asc(asc_block(rows(SEEN)), screen=SCREEN), AT)
    assert_gaze(read_asc(asc_block(rows(SEEN)), screen=SCREEN, prefer_screen=True), by_screen)
    assert_gaze(read_asc(asc_block(rows(SEEN), res="0.00\t0.00"), screen=SCREEN), by_screen)


def test_coordinates_may_be_centred_and_count_upwards(read_asc):
    text = asc_block(rows("30.0\t80.0\t9")).replace("0.00 0.00 1679.00 1049.00", "-84 52 84 -52")
    assert_gaze(read_asc(text), AT)


def test_href_is_a_plane_15000_units_away(read_asc):
    text = asc_block(rows("15000.0\t8660.254\t9"), kind="HREF", res="265.0\t265.0")
    assert_gaze(read_asc(text), [45, -30])


def test_without_a_header_rate_and_eyes_come_from_the_rows(read_asc):
    text = "\ufeff" + "\n".join(rows(*[f"{SEEN}\t{LOST}"] * 9, step=4, flags="....."))
    recording = read_asc(text, screen=SIZED, units="px")
    assert (len(recording), recording.stream.rate_hz, recording.stream.eyes) == (9, 250, "LR")
    text = "\n".join(rows(*[f"{SEEN}\t1.0\t2.0\t3.0"] * 9))
    assert read_asc(text, screen=SIZED, units="px", eyes="R").stream.eyes == "R"
    assert read_asc(f"SAMPLES\tGAZE\n{text}", screen=SIZED).stream.eyes == "L"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (asc_block(rows(SEEN), res=None), "set width_mm, height_mm, distance_mm under"),
        (asc_block(rows(SEEN), kind="PUPIL"), "raw camera positions"),
        (asc_block([]), "without -e"),
        (asc_block(rows(SEEN)) + asc_block([], rate=500), r"different rates \(500 and 1000"),
        (asc_block(rows(*[SEEN] * 200), eyes="LEFT\tRIGHT"), "many of its rows"),
        ("\n".join(rows(SEEN, SEEN)), "units are unknown"),
        ("\n".join(rows(*[f"{SEEN}\t{SEEN}"] * 2, flags="")), "two eyes or one eye"),
    ],
    ids=range(7),
)
def test_what_cannot_be_known_is_refused(read_asc, text, message):
    with pytest.raises(GazewardError, match=f"gaze.asc: .*{message}"):
        read_asc(text)


@pytest.mark.parametrize(
    ("name", "pack"),
    [("Zoë 眼.ASC", bytes), ("a.asc.gz", gzip.compress), ("a.asc.xz", lzma.compress)],
)
def test_names_and_compression(read, name, pack):
    recording = simulate(1, 2)
    assert_same(read(pack(as_asc(recording).encode()), name, SCREEN), recording, 0.002)


def test_a_member_of_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("day/a.asc", asc_block(rows(SEEN)))
    assert_gaze(read_recording(zipfile.Path(tmp_path / "all.zip", "day/a.asc")), AT)


def test_where_the_text_is_cut_changes_nothing():
    text = fuzz_asc.SOUND + fuzz_asc.SOUND.replace(b"1000", b"2000").replace(b"30.00", b"33.00")
    whole, by_line = (
        concatenate(fuzz_asc.blocks_in(pieces))
        for pieces in ([text], text.splitlines(keepends=True))
    )
    assert_same(by_line, whole)
    assert by_line.time_ms.tolist() == [1000, 1000.5, 2000, 2000.5]
    assert by_line.breaks.tolist() == whole.breaks.tolist() == [False, False, True, False]


def test_mutated_files_are_read_or_refused():
    rng = random.Random(0)
    scraps = [
        *fuzz_asc.SOUND.split(),
        b"",
        b"\n",
        b"\t",
        b"-",
        b"0",
        b"9" * 17,
        b"0.00001",
        b"\xff",
    ]
    for _ in range(1000):
        text = fuzz_asc.SOUND
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(scraps) + text[at + rng.choice([0, 1, 5, 30]) :]
        fuzz_asc.check(text)


def test_rows_after_the_clock_steps_back_are_samples(read_asc, caplog):
    stepped = [*rows(SEEN, start=9000), "MSG\t9000 reset", *rows(LOST, SEEN, start=20)]
    recording = read_asc(asc_block(stepped, start=9000))
    assert recording.time_ms.tolist() == [9000, 20, 21]
    assert_gaze(recording, AT, NOWHERE, AT)
    assert not caplog.text


@pytest.mark.parametrize(
    ("line", "remark"),
    [
        ("1001\t  869.5", r"that are incomplete, such as '1001\t  869.5'"),
        (f"10?1\t{SEEN}", "that are incomplete, such as '10?1"),
        ("20\t  869.5\t  44", "that are incomplete, such as '20"),
        ("MSG\t1000 scores\n1\t2\t3\t4", r"that seem to continue a message, such as '1\t2"),
        (f"START\t1001 \tRIGHT\tEVENTS\n1001\t{SEEN}", "in a block of another eye"),
    ],
)
def test_a_row_that_is_not_read_is_counted_and_named(read_asc, caplog, line, remark):
    text = asc_block([*rows(SEEN), line], res=None)
    assert len(read_asc(text, screen=SCREEN)) == 1
    assert f"gaze.asc: left out 1 row(s) {remark}" in caplog.text


def test_an_editors_utf_16(read_asc):
    assert_gaze(read_asc(asc_block(rows(SEEN)).encode("utf-16")), AT)
