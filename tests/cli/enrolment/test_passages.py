import pytest

from gazeward_cli.enrolment.sitting import pages_from
from gazeward_protocol.errors import GazewardError


def test_a_text_is_cut_into_pages_without_terminal_commands(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("\x1b[2JWörter und\nmehr " * 100, "utf-8")
    pages = pages_from(path)
    assert len(pages) == 4
    assert " ".join(pages) == " ".join(["[2JWörter und mehr"] * 100)


@pytest.mark.parametrize("content", [b"too short", b"\xff\xfe" * 400])
def test_an_unusable_text_is_refused(tmp_path, content):
    (tmp_path / "text.txt").write_bytes(content)
    with pytest.raises(GazewardError, match=r"text\.txt"):
        pages_from(tmp_path / "text.txt")
