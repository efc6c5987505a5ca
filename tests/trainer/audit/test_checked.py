import pytest

from gazeward_protocol.errors import GazewardError
from gazeward_trainer.audit.checked import CHECKED, read_checked
from gazeward_trainer.audit.results import Finding


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_the_table_is_read_however_excel_saves_it(tmp_path, encoding):
    (file := tmp_path / "p1_2.csv").touch()
    text = "Finding;Files;Note\r\nMismatch;C:\\Müller\\p1_2.csv;geprüft\r\n;;\r\n"
    (tmp_path / CHECKED).write_bytes(text.encode(encoding))
    (row,) = read_checked([tmp_path])
    assert row.covers(Finding(finding="mismatch", people=["p1"], files=[str(file)], summary=""))


def test_a_file_name_that_the_encoding_has_garbled_is_refused(tmp_path):
    (tmp_path / CHECKED).write_bytes("finding,files\nmismatch,zoé_2.csv".encode("cp1252"))
    with pytest.raises(GazewardError, match="line 2: save the table as CSV in UTF-8"):
        read_checked([tmp_path])
