import csv
import stat

import pytest

from gazeward_protocol.errors import GazewardError
from gazeward_trainer.audit import write_report
from support.browser import chromium

LABEL = "=1+1<!--<script><b>ë"


@pytest.fixture(scope="module")
def faulty(audited, pieces):
    changes = {f"{LABEL}_1": pieces(2, take=3), "p1_2": pieces(7, take=1)}
    return audited(changes | {"p3_2": pieces(3, 4, take=3)})


@pytest.fixture
def browser():
    with chromium() as launched:
        yield launched


def test_the_files_are_private_and_labels_stay_text(faulty, tmp_path):
    page = write_report(faulty, tmp_path / "out")
    assert {stat.S_IMODE(file.stat().st_mode) for file in page.parent.iterdir()} == {0o600}
    text = page.read_text("utf-8")
    assert "<script><b>" not in text
    assert "=1+1&lt;!--&lt;script&gt;&lt;b&gt;ë" in text
    assert "a reason to look, not proof" in text and "consent" in text
    with (page.parent / "findings.csv").open(encoding="utf-8-sig", newline="") as file:
        mismatch, duplicate, change = csv.DictReader(file)
    assert (mismatch["finding"], mismatch["files"]) == ("mismatch", "p1_1\np1_2")
    assert duplicate["people"] == f"'{LABEL}\np2"
    assert duplicate["summary"].startswith("'=")
    assert float(change["at_s"]) == pytest.approx(30, abs=3)


def test_a_heading_accuses_nobody_who_is_only_resembled(audited, pieces, tmp_path):
    audit = audited({"p1_3": pieces(2, take=3)})
    assert [each.people for each in audit.findings] == [["p1", "p2"]]
    text = write_report(audit, tmp_path).read_text("utf-8")
    assert "<h3>Mismatch: p1</h3>" in text and "It resembles p2." in text
    assert "A mismatch takes -0.50 or less." in text


def test_only_an_earlier_audit_is_replaced(faulty, audited, tmp_path):
    write_report(faulty, tmp_path)
    assert "Duplicate:" not in write_report(audited(), tmp_path).read_text("utf-8")
    (tmp_path / "findings.csv").write_text("mine")
    with pytest.raises(GazewardError, match="not from an audit"):
        write_report(faulty, tmp_path)
    assert (tmp_path / "findings.csv").read_text() == "mine"


def test_a_study_too_small_for_a_matrix_has_a_report(audited, tmp_path):
    audit = audited({f"p{who}_{take}": None for who in (3, 4, 5) for take in (1, 2)})
    assert "4 people or more" in write_report(audit, tmp_path).read_text("utf-8")


@pytest.mark.full
def test_the_page_works_alone_in_a_browser(faulty, tmp_path, browser):
    page, trouble, requests = browser.new_page(), [], []
    page.on("pageerror", trouble.append)
    page.on("console", trouble.append)
    page.on("request", requests.append)
    page.goto(write_report(faulty, tmp_path).as_uri())
    assert page.locator("article:has(polyline)").count() == 3
    page.locator("article.duplicate button").click()
    assert page.locator("#cells th[scope=row]").all_inner_texts() == [f"{LABEL}_1", "p2_1", "p2_2"]
    shown = int(page.locator("#cells tr:nth-child(2) td").last.inner_text())
    files = faulty.similarities.files
    assert shown == round(100 * faulty.similarities.cosines[0, files.index("p2_2")])
    page.fill("#search", "p5")
    assert page.locator("#cells th[scope=row]").last.inner_text() == "p5_2"
    assert (trouble, len(requests)) == ([], 1)
