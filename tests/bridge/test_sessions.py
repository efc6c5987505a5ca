"""One file that holds a whole study."""

import gzip
import zipfile

import numpy as np
import pytest

from bridge.rig import SIZED
from gazeward_bridge.files import read_recording, sessions_in, source
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError

SETTINGS = BridgeSettings(SIZED)
HEAD = "subject RECORDING_SESSION_LABEL TIMESTAMP LEFT_GAZE_X LEFT_GAZE_Y RIGHT_GAZE_X RIGHT_GAZE_Y"
SESSIONS = {"1.1": (4, "{} 9 . ."), "1.10": (2, ". . {} 9"), "zoë": (1, "{} 9 5 5")}


def report(labels, rows=20_000):
    lines = [HEAD]
    for label in labels:
        step_ms, gaze = SESSIONS[label]
        lines += (f"all {label} {n * step_ms} {gaze.format(n % 900 + 1)}" for n in range(rows))
    return "\r\n".join(lines).replace(" ", "\t")


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.txt", str.encode),
        ("a.xls", lambda text: ("\ufeff" + text).encode("utf-16-be")),
        ("a.txt.gz", lambda text: gzip.compress(text.encode("utf-8-sig"), 1)),
    ],
)
def test_each_session_reads_as_it_would_from_its_own_file(tmp_path, read, name, pack):
    (path := tmp_path / name).write_bytes(pack(report(SESSIONS)))
    sessions = sessions_in(path)
    assert [session.label for session in sessions] == list(SESSIONS)
    for session in sessions:
        own = read_recording(path, SETTINGS, session)
        alone = read(report([session.label]), screen=SIZED)
        assert (own.stream.eyes, own.stream.rate_hz) == (alone.stream.eyes, alone.stream.rate_hz)
        np.testing.assert_array_equal(own.time_ms, alone.time_ms)
        np.testing.assert_array_equal(own.gaze_deg, alone.gaze_deg)


def test_a_session_is_read_without_those_before_it(tmp_path):
    text = report(SESSIONS).replace("\t1.1\t40000\t", "\t1.1 40000\t")
    (path := tmp_path / "a.txt").write_text(text, newline="")
    first, _, last = sessions_in(path)
    assert text.index("zoë") > 2 * source.PIECE_BYTES
    assert len(read_recording(path, SETTINGS, last)) == 20_000
    with pytest.raises(GazewardError, match="has 6 fields, not 7"):
        read_recording(path, SETTINGS, first)


def test_a_fault_names_its_session_and_line(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", report(SESSIONS).replace("zoë\t19999\t", "zoë\toops\t"))
    path = zipfile.Path(tmp_path / "a.zip", "a.txt")
    with pytest.raises(GazewardError, match="session 'zoë': line 60001: 'oops'"):
        read_recording(path, SETTINGS, sessions_in(path)[-1])


def test_sessions_are_never_joined_and_one_is_no_study(tmp_path, read):
    with pytest.raises(GazewardError, match="more than one person"):
        read(report(SESSIONS, 9), screen=SIZED)
    for text in (report(["zoë"], 9), "time_ms,x_deg,y_deg\n0,1,1\n", ""):
        (tmp_path / "one.txt").write_text(text)
        assert sessions_in(tmp_path / "one.txt") == []
