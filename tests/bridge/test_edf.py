"""Each fault is blamed on its cause. The real files are the ones that come with eyelinkio."""

import sys
from pathlib import Path

import numpy as np
import pytest

from gazeward_bridge.files import opened, recordings_in
from gazeward_protocol.errors import GazewardError


@pytest.fixture
def library(tmp_path, monkeypatch):
    """Put this code in the place of eyelinkio's binding, for the converter's process."""

    def install(code):
        (tmp_path / "eyelinkio" / "edf").mkdir(parents=True)
        (tmp_path / "eyelinkio" / "__init__.py").touch()
        (tmp_path / "eyelinkio" / "edf" / "_edf2py.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, "eyelinkio", raising=False)

    return install


def test_a_damaged_start_is_not_blamed_on_eeg(read, tmp_path):
    with pytest.raises(GazewardError, match="its start is damaged"):
        read(bytes(512) + b"VERSION: EYELINK II 1", "gaze.edf")
    with pytest.raises(GazewardError, match="European Data Format"):
        read(b"0       patient", "eeg.edf")
    assert recordings_in([tmp_path]) == [tmp_path / "gaze.edf"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import ctypes; ctypes.CDLL(__file__)", "does not load on this .* no fault of the file"),
        ("def edf_open_file(*_): raise OSError(28, 'No space left')", "No space left.* TMPDIR"),
        ("import os; print(); os._exit(9)", r"\(it stopped\)\. If it is cut short or damaged"),
    ],
    ids=["library for another processor", "full disk", "crash"],
)
def test_a_failed_conversion_names_its_cause(read, library, code, message):
    library(code)
    with pytest.raises(GazewardError, match=message):
        read(b"SR_RESEARCH_1000FILE\n", "gaze.edf")


def test_both_eyes_of_a_binocular_file_are_those_that_eyelinkio_reads():
    eyelinkio = pytest.importorskip("eyelinkio")
    path = Path(eyelinkio.__file__).parent / "tests" / "data" / "test_raw_binocular.edf"
    with opened(path) as (file, _):
        parts = [np.where(chunk.lost()[..., None], np.nan, chunk.gaze) for chunk in file.chunks]
    theirs = eyelinkio.read_edf(path)
    samples = dict(zip(theirs["info"]["sample_fields"], theirs["samples"], strict=True))
    expected = [samples[f"{axis}pos_{eye}"] for eye in ("left", "right") for axis in "xy"]
    assert file.eyes == "LR"
    np.testing.assert_allclose(np.concatenate(parts).reshape(-1, 4).T, expected, atol=0.006)
