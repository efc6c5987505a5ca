"""Columns as other trackers name them, and the settings that name the rest."""

import numpy as np
import pytest

from bridge.rig import SIZED, assert_same, pixels
from gazeward_bridge.simulator import simulate
from gazeward_protocol.errors import GazewardError

BOTH = [[[1, 2], [3, 4]], [[np.nan, np.nan], [3, 4]]]


def table(head, *rows):
    return "\n".join([head, *(row.replace(" ", "\t") for row in rows)]) + "\n"


def both_eyes(time, gaze, flag, flags=("1 1", "0 1")):
    names = [gaze.format(eye, axis) for eye in ("left", "right") for axis in "XY"]
    head = "\t".join([time, *names, flag.format("left"), flag.format("right")])
    return table(head, f"0 1 2 3 4 {flags[0]}", f"2000 1 2 3 4 {flags[1]}")


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (
            both_eyes(
                "Recording timestamp [μs]",
                "Gaze point {} {} [DACS px]",
                "Validity {}",
                ("Valid Valid", "Invalid Valid"),
            ),
            {},
        ),
        (both_eyes("Time", "{} POR {} [px]", "{} valid"), {"time_unit": "us"}),
        (
            both_eyes("Zeit (us)", "Blick {} {}", "ok {}"),
            {
                "time_column": "Zeit (us)",
                "x_column": ("Blick right X", "Blick left X"),
                "y_column": ("Blick right Y", "Blick left Y"),
                "valid_column": ("ok right", "ok left"),
                "valid_value": "1",
                "units": "px",
            },
        ),
        (
            table("t_us\ta\tb\tc\td\te\tf", "0 1 2 3 4 0 0", "2000 1 2 3 4 4 0"),
            {
                "x_column": ("a", "c"),
                "y_column": ("b", "d"),
                "valid_column": ("e", "f"),
                "valid_value": "0",
                "units": "px",
            },
        ),
    ],
    ids=["Tobii Pro Lab", "SMI", "eyes in the names", "left first"],
)
def test_both_eyes_under_other_names(read, text, settings):
    usual = read(both_eyes("time_us", "{}_{}_px", "{}_valid"), screen=SIZED)
    assert np.isnan(usual.gaze_deg).tolist() == np.isnan(BOTH).tolist()
    assert_same(read(text, screen=SIZED, **settings), usual)


@pytest.mark.parametrize(
    "name", ["Gaze point right {}", "GazePointRight{}", "R Raw {}", "filtered_{}_r"]
)
def test_a_chosen_column_gives_its_eye_whatever_its_other_words(read, name):
    x, y = name.format("X"), name.format("Y")
    text = table(f"time_ms\t{x}\t{y}\tleft_valid", "0 1 2 0", "2 1 2 0")
    recording = read(text, x_column=x, y_column=y, units="deg")
    assert (recording.stream.eyes, recording.gaze_deg[0, 0].tolist()) == ("R", [1, 2])


def test_one_eyes_flag_says_nothing_of_the_other(read):
    text = both_eyes("time_us", "{}_{}_deg", "ok {}")
    np.testing.assert_array_equal(
        read(text, valid_column="ok left", valid_value="1").gaze_deg, BOTH
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"valid_column": "qualty"}, "no column 'qualty'; is 'Quality' meant"),
        ({"valid_column": "ok"}, "no column 'ok'. Correct or remove valid_column"),
        ({"sample_column": "kind"}, "no column 'kind'"),
        ({"person_column": "who"}, "no column 'who'"),
        ({"time_column": "Host clok"}, "is 'Host clock' meant"),
        ({"x_column": "smoth l x", "y_column": "smoth l y"}, "is 'Smooth L X' meant"),
        ({"x_column": "Smooth L X", "y_column": "V"}, "'Smooth L X' but no column 'V'"),
        ({"x_column": "Smooth L X"}, "not one x and one y"),
        ({"x_column": "Smooth L X", "y_column": "Smooth R Y"}, "mix up the eyes"),
    ],
)
def test_a_misspelt_setting_is_not_ignored(read, settings, message):
    head = "time_ms\tx_deg\ty_deg\tQuality\tHost clock\tSmooth L X\tSmooth R Y"
    with pytest.raises(GazewardError, match=message):
        read(table(head, "0 1 1 1 1 1 1", "2 1 1 1 1 1 1"), **settings)


def test_settings_for_one_tracker_leave_known_files_alone(read):
    other = {"time_column": "Zeit", "x_column": "H", "y_column": "V", "units": "px"}
    assert len(read("time_ms,x_deg,y_deg\n0,1,1\n2,1,1\n", **other)) == 2
    saved = "time_ms,left_x_deg,left_y_deg,break,rate_hz\n0,1,1,0,500\n2,1,1,0,500\n"
    for text in (saved, "n,x,y,val\n0,1,1,0\n1,1,1,0\n"):
        assert len(read(text, valid_column="ok", **other)) == 2


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("Time\tL Raw X [px]\tL Raw Y [px]", "no header that names gaze columns"),
        ("Time\tL POR X [px]\tL POR Y [px]", "'Time' does not give its unit"),
        ("Host Time\tx_deg\ty_deg", "no column for time, unless that is 'Host Time'"),
        ("time_ms\tGaze X\tGaze Y", r"\('Gaze X', 'Gaze Y'\) do not give their unit"),
    ],
)
def test_a_message_names_only_columns_that_the_file_has(read, head, message):
    with pytest.raises(GazewardError, match=message):
        read(table(head, "0 1 1", "2 1 1"))


SENT = simulate(1, 5)
PX = pixels(SENT.gaze_deg[:, 0])
FRACTIONS = (PX + 0.5) / (1680, 1050)
CENTRED = (PX - (839.5, 524.5)) * (1, -1)


def saved(gaze, name="{}"):
    rows = (f"{time} {x} {y}" for time, (x, y) in zip(SENT.time_ms, gaze, strict=True))
    return table(f"time_ms\t{name.format('x')}\t{name.format('y')}", *rows)


@pytest.mark.parametrize(
    ("gaze", "name", "settings"),
    [
        (FRACTIONS, "{}", {"units": "normalized"}),
        (FRACTIONS, "{}_fraction", {}),
        (FRACTIONS, "left_gaze_point_on_display_area_{}", {}),
        (FRACTIONS * (1, -1) + (0, 1), "{}", {"units": "normalized", "origin": "bottom-left"}),
        (CENTRED, "{}_px", {"origin": "center"}),
        (PX, "{}", {"units": "px"}),
        (SENT.gaze_deg[:, 0], "{}", {"units": "deg"}),
    ],
    ids=range(7),
)
def test_every_unit_and_origin_gives_the_same_degrees(read, gaze, name, settings):
    assert_same(read(saved(gaze, name), screen=SIZED, **settings), SENT, 0.002)


@pytest.mark.parametrize(
    ("gaze", "wrong_units"),
    [
        (FRACTIONS, ("deg", "px")),
        (PX, ("deg", "normalized")),
        (SENT.gaze_deg[:, 0], ("px", "normalized")),
    ],
    ids=["fractions", "pixels", "degrees"],
)
def test_a_wrong_unit_is_refused(read, gaze, wrong_units):
    for unit in wrong_units:
        with pytest.raises(GazewardError, match=f'does not fit the unit "{unit}"'):
            read(saved(gaze), screen=SIZED, units=unit)


def test_pixels_from_the_centre_are_not_read_from_the_corner(read):
    with pytest.raises(GazewardError, match='set origin = "center"'):
        read(saved(CENTRED, "{}_px"), screen=SIZED)


GLASSES = "recording id\ttimestamp [ns]\tgaze x [px]\tgaze y [px]\tworn"
ANGLES = "\tazimuth [deg]\televation [deg]"


def test_glasses_are_read_by_their_angles_and_never_by_their_cameras_pixels(read):
    rows = ("a 0 800 600 1.0 3 4", "a 5000000 800 600 0.0 3 4")
    recording = read(table(GLASSES + ANGLES, *rows), screen=SIZED)
    np.testing.assert_array_equal(recording.gaze_deg[:, 0], [[3, 4], [np.nan, np.nan]])
    with pytest.raises(GazewardError, match="scene camera's pixels"):
        read(table(GLASSES, *(row[:-4] for row in rows)), screen=SIZED)
    with pytest.raises(GazewardError, match="more than one person"):
        read(table(GLASSES + ANGLES, rows[0], rows[1].replace("a", "b")))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a b azimuth_deg elevation_deg", [3, 4]),
        ("x_px y_px gaze_azimuth_deg gaze_elevation_deg", [3, 4]),
        ("x_px y_px azimuth_deg elevation_deg", [0, 0]),
        ("x_deg y_deg azimuth_deg elevation_deg", [839.5, 524.5]),
    ],
)
def test_a_stimulus_may_have_an_azimuth_too(read, names, expected):
    text = f"time_ms {names}\n0 839.5 524.5 3 4\n2 839.5 524.5 3 4\n"
    assert read(text, screen=SIZED).gaze_deg[0, 0].tolist() == expected


def test_a_report_without_times_is_told_what_to_export(read):
    head = "TRIAL_INDEX\tTRIAL_START_TIME\tRIGHT_GAZE_X\tRIGHT_GAZE_Y"
    with pytest.raises(GazewardError, match="export TIMESTAMP too"):
        read(table(head, "1 5 1 1", "1 5 1 1"))
