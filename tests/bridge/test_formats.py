"""What a file is, whatever it is called; and the numbers in it."""

import gzip
import lzma

import numpy as np
import pytest

from bridge.rig import SIZED, as_asc, assert_same
from gazeward_bridge.files import recordings_in
from gazeward_bridge.files.scanning import scan
from gazeward_bridge.simulator import simulate

SENT = simulate(1, 1)
ASC = as_asc(SENT)
TABLE = "time_ms,x_deg,y_deg\n" + "".join(
    f"{ms},{x},{y}\n" for ms, (x, y) in zip(SENT.time_ms, SENT.gaze_deg[:, 0], strict=True)
)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (ASC, "a.txt"),
        (ASC.encode("utf-16"), "a.tsv"),
        (ASC.split("\n", 3)[3], "samples.txt"),
        (ASC, "a.edf"),
        (ASC, "a.asc.gz"),
        (gzip.compress(ASC.encode()), "a.txt"),
        (TABLE, "a.asc"),
        (lzma.compress(TABLE.encode()), "a.csv.gz"),
        ("** CONVERTED FROM a.edf\n" + TABLE, "a.csv"),
    ],
    ids=range(9),
)
def test_the_content_counts_before_the_name(read, tmp_path, content, name):
    assert_same(read(content, name, SIZED, units="px"), SENT, 0.002)
    assert recordings_in([tmp_path]) == [tmp_path / name]


@pytest.mark.parametrize(
    ("style", "ulps"), [("{:.3f}", 0), ("{:+.6E}", 0), ("{}", 1), ("{:.18e}", 2)]
)
def test_numbers_are_read_as_python_reads_them(style, ulps):
    rng = np.random.default_rng(0)
    values = rng.normal(size=5000) * 10.0 ** rng.integers(-6, 12, 5000)
    cells = [*map(style.format, values.tolist()), "1700000000123456789", "-.5", "7.", "007"]
    read = scan("\n".join(cells).encode(), ",", [0]).numbers[0]
    np.testing.assert_array_max_ulp(read, np.array([*map(float, cells)]), ulps)


def test_a_number_ends_with_its_cell():
    found = scan(b'"",5, 6 ,"7,5",8"\n', ",", range(5))
    np.testing.assert_array_equal(found.numbers[:, 0], [np.nan, 5, 6, 7.5, 8])


def test_what_only_resembles_a_number_is_a_word():
    words = "- + . -. e5 1e 1e+ 1e5x 1.2.3 1,2.3 --1 1-2 0x10 5%"
    assert np.isnan(scan(words.encode(), " ", range(14)).numbers).all()
