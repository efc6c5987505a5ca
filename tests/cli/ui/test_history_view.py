"""The History view and its routes, on a log that the tests write."""

import json
import stat
import time
from datetime import UTC, datetime
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from gazeward_protocol.home import Home
from support.page import picture, press, visit

pytest.importorskip("aiohttp")

from gazeward_cli.ui.requests import MAX_LINES

MARKUP = "<b>`x`</b> [y](#site)"  # no name may be this, but a log can hold anything
DAY_S = 86_400


@pytest.fixture
def home(ui, monkeypatch):
    monkeypatch.setenv("GAZEWARD_HOME", str(ui.folder))
    for file in (*Home.locate().logs.iterdir(), *ui.downloads.iterdir()):
        file.unlink()
    return ui.folder


def write_log(notes):
    """Each note is its age in seconds, its kind and its details."""
    now = time.time()
    with (Home.locate().logs / "audit.jsonl").open("a") as log:
        for age_s, what, details in notes:
            stamp = datetime.fromtimestamp(now - age_s, UTC).isoformat()
            print(json.dumps({"time": stamp, "what": what, **details}), file=log)


def a_visit():
    def state(name):
        return {"user": "ada", "state": name, "source": "live"}

    yield 10 * DAY_S, "enrol", {"user": "ada"}
    yield 2 * DAY_S, "calibrate", {"colleagues": 5}
    yield 900, "start", {"alive_s": 30}
    yield 900, "state", state("unsure")
    yield from ((age_s, "alive", state("verified")) for age_s in range(890, 200, -30))
    yield 200, "state", state("absent")
    yield 170, "state", state("rejected")
    yield 169, "lock", {"cause": "stranger"}
    yield 150, "replace", {"user": MARKUP}
    yield 140, "stop", {}


def post(ui, path, since):
    body = json.dumps({"since": since}).encode()
    with build_opener(ProxyHandler({})).open(ui.url + path, body, timeout=60) as response:
        return json.load(response)


def test_the_routes_give_what_the_command_gives(ui, gazeward):
    write_log(a_visit())
    for since, options in (("", ()), ("7d", ("--since", "7d"))):
        printed = gazeward("history", "--json", *options).stdout.splitlines()
        shown = [line["text"] for line in post(ui, "history", since)["lines"]]
        assert shown[::-1] == [json.loads(line)["text"] for line in printed]
        assert ("Enrolled ada" in shown) == (not since)

    for name in ("gazeward-history.csv", "gazeward-history (2).csv"):
        assert post(ui, "history/save", "")[0] == f"Wrote {ui.downloads / name}"
        assert stat.S_IMODE((ui.downloads / name).stat().st_mode) == 0o600
    saved = (ui.downloads / name).read_text("utf-8-sig").splitlines()
    assert saved[:-1] == gazeward("history", "--csv").stdout.splitlines()[:-1]  # the last ends now


def test_a_long_history_is_cut_on_the_page_and_whole_in_the_file(ui):
    write_log((5000 - n, "enrol", {"user": f"p{n}"}) for n in range(MAX_LINES + 3))
    history = post(ui, "history", "")
    assert (history["left_out"], history["lines"][-1]["text"]) == (3, "Enrolled p3")
    post(ui, "history/save", "")
    assert "Enrolled p0\n" in (ui.downloads / "gazeward-history.csv").read_text("utf-8")


@pytest.mark.parametrize("path", ["history", "history/save"])
@pytest.mark.parametrize("since", ["soon", "2999-01-01", 7, None])
def test_a_bad_period_is_refused(ui, path, since):
    with pytest.raises(HTTPError, match="400") as refusal:
        post(ui, path, since)
    refusal.value.close()
    assert list(ui.downloads.iterdir()) == []


@pytest.mark.full
def test_the_view_shows_people_strangers_gaps_and_acts(page, ui):
    expect = pytest.importorskip("playwright.sync_api").expect
    texts = page.locator("#history td:last-child")
    visit(page, "History")
    expect(page.locator("#history-state")).to_contain_text("Nothing is logged")
    picture(page, "history-empty")

    write_log(a_visit())
    press(page, "Refresh")
    expect(texts).to_have_text(
        [
            "Nothing was watching",
            "The agent stopped",
            f"Replaced the enrolment of {MARKUP}",
            "The screen locked (a stranger)",
            "A stranger",
            "An empty chair",
            "ada, verified 100%",
            "Somebody, not verified",
            "The agent started",
            "Calibrated on 5 colleagues",
        ]
    )
    expect(page.locator("#history td *")).to_have_count(0)
    expect(page.locator("#history [data-state=verified]")).to_contain_text("11 min 30 s")
    picture(page, "history")

    with (Home.locate().logs / "audit.jsonl").open("a") as log:
        log.write("torn")
    page.get_by_label("Period").select_option("The last 30 days")
    expect(texts.last).to_have_text("Enrolled ada")
    expect(page.locator("#history-warnings")).to_contain_text("1 damaged line")
    press(page, "Save as CSV")
    expect(page.locator("#notice")).to_contain_text(str(ui.downloads / "gazeward-history.csv"))
    page.set_viewport_size({"width": 420, "height": 760})
    assert page.evaluate("document.documentElement.scrollWidth") <= 420
    picture(page, "history-narrow")
