"""Chromium drives the page against a real server. The gaze is simulated."""

import signal
import stat
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest

from gazeward_agent.store import archive
from gazeward_bridge.recorder import record
from gazeward_cli.enrolment.sitting import pages_from
from gazeward_protocol import Publisher
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.transport.control import Requests
from support.gaze import OWNER, STRANGER, gaze, reading_and_dots
from support.page import gaze_until, picture, press, shown_dot, visit
from support.peers import block, repeating
from support.sitter import SCREEN, Sitter, seated

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.full

VIEWS = "Status", "Verify now", "History", "People", "Enrol", "Site", "Set up"
ADA = "Ada O\u2019Neil"


@pytest.fixture
def home(ui, monkeypatch):
    monkeypatch.setenv("GAZEWARD_HOME", str(ui.folder))
    monkeypatch.delenv("GAZEWARD_CONFIG", raising=False)
    return ui.folder


def heading(text):
    return f':is(h1, h2):text-is("{text}")'


def start_enrolling(page, name):
    visit(page, "Enrol")
    page.get_by_label("Name", exact=True).fill(name)
    page.keyboard.press("Enter")


def start_a_colleague(page):
    visit(page, "Site")
    page.get_by_label("agrees").check()
    press(page, "Start recording")


def test_from_an_empty_home_to_a_lock_by_the_checklist(page, ui, gazeward, spawn, tracker, store):
    next_step, sitter = page.locator("#steps [aria-current]"), Sitter(1)
    expect(next_step).to_contain_text("gazeward init")
    picture(page, "setup-empty")
    answers = SCREEN.width_mm, SCREEN.height_mm, SCREEN.distance_mm, "own", ADA
    assert gazeward("init", input="".join(f"{each}\n" for each in answers)).exit_code == 0
    expect(next_step).to_contain_text("gazeward bridge eyelink")
    gaze_until(page, tracker, sitter, "#enrol-step[aria-current]")

    expect(page.locator("#enrol-advice")).to_contain_text(f"as {ADA}")
    page.get_by_role("link", name="Enrol a person").click()
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    page.keyboard.type(ADA)
    picture(page, "enrol")
    page.keyboard.press("Enter")
    gaze_until(page, tracker, sitter, "#dot")
    picture(page, "dots")
    gaze_until(page, tracker, sitter, heading("Saved"))
    picture(page, "saved")
    assert "° from the dots." in page.inner_text("#notice")  # by the screen that init wrote
    assert store.names() == [ADA]

    page.locator("#notice").get_by_role("link", name="Set up").click()
    expect(next_step).to_contain_text("1 of 5 people")
    store.calibrate([gaze(person, 30) for person in (11, 12, 13, 14)])
    expect(page.locator("#agent-advice")).to_contain_text("gazeward agent")
    agent = spawn("agent")
    gaze_until(page, tracker, sitter, "#lock-step[aria-current]")
    expect(page.locator("#lock-advice")).to_contain_text("gazeward service install --lock")
    picture(page, "setup-lock")
    ui.lock_unit.touch()
    expect(page.locator("#lock-state")).to_have_text("stopped")
    ui.running.touch()
    gaze_until(page, tracker, sitter, "#setup-count:text-is('5 of 5 done')")

    visit(page, "Status")
    gaze_until(page, tracker, sitter, "#features meter")
    gaze_until(page, tracker, sitter, heading(f"Verified: {ADA}"))
    picture(page, "verified")
    page.get_by_label("Person to verify").select_option("Anyone enrolled")
    sitter.become(2)
    gaze_until(page, tracker, sitter, heading("Rejected: not an enrolled person"))
    picture(page, "rejected")
    sitter.become(1, take=8)
    gaze_until(page, tracker, sitter, heading(f"Verified: {ADA}"))
    expect(page.get_by_label("Person to verify")).to_have_value("*")
    agent.kill()
    expect(page.locator("#explanation")).to_contain_text("No agent is answering")
    picture(page, "no-agent")


def test_people_are_listed_exported_and_removed(page, ui, agent, store, ada):
    store.create("grace", [gaze(2, 60, take=0)], created=datetime.now(UTC) - timedelta(days=200))
    store.create("lin", [gaze(4, 30, take=0)])
    store.create("lin 2", [gaze(4, 60)])
    (ui.folder / "enrolments/user-zed.gaze").write_bytes(b"cut short")
    agent.set("verified", "grace", anyone=True)
    visit(page, "People")
    rows = page.locator("#people tbody")
    expect(rows.locator("td .badge")).to_have_text(
        ["Good", "Aged", "Short, Look-alike", "Look-alike", "Damaged"]
    )
    expect(rows.filter(has=page.locator(".present:visible"))).to_contain_text(["200 days ago"])
    picture(page, "people")
    page.set_viewport_size({"width": 420, "height": 760})
    assert page.evaluate("document.documentElement.scrollWidth") <= 420
    picture(page, "people-narrow")

    for file in ("ada.gaze", "ada (2).gaze"):
        press(page, "Export ada")
        expect(page.locator("#notice")).to_contain_text(str(ui.downloads / file))
        assert archive.read(ui.downloads / file, "").name == "ada"
        assert stat.S_IMODE((ui.downloads / file).stat().st_mode) == 0o600

    for refusal in ("Escape", "Enter"):
        press(page, "Remove ada")
        picture(page, "remove")
        page.keyboard.press(refusal)
    press(page, "Remove zed")
    press(page, "Remove")
    expect(rows).to_have_count(4)
    assert store.names() == ["ada", "grace", "lin", "lin 2"]

    page.get_by_role("link", name="Add a sitting for lin 2").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("lin 2")
    expect(page.get_by_label("Add this sitting")).to_be_checked()


def test_a_name_is_judged_as_it_is_typed_and_stays_in_its_field(page, store):
    store.create("O'Neil", [gaze(1, 60, take=0)])
    name, error = page.get_by_label("Name", exact=True), page.locator("#name-error")
    visit(page, "Enrol")
    name.fill("a<b>`x`</b>")
    expect(error).to_contain_text("'a<b>`x`</b>' cannot be a user's name: leave out '<'")
    picture(page, "bad-name")
    page.keyboard.press("Enter")
    expect(name).to_have_value("a<b>`x`</b>")
    name.fill("O\u2019Neil")
    expect(page.locator("#namesake")).to_contain_text("O'Neil is enrolled already")
    expect(error).to_be_empty()
    press(page, "Start enrolling")
    expect(page.get_by_label("different person")).to_be_focused()
    picture(page, "namesake")
    page.keyboard.press("Space")
    press(page, "Start enrolling")
    expect(page.locator("#advice")).to_contain_text("Waiting for samples")
    picture(page, "waiting")


def test_the_keys_outlast_a_click_and_stopping_loses_nothing(page, tracker, store, ada):
    stamp, passage = store.stamp("ada"), page.locator("#passage")
    visit(page, "Enrol")
    page.get_by_label("Name", exact=True).fill("ada")
    page.get_by_label("Replace the enrolment").check()
    press(page, "Start enrolling")
    expect(page.get_by_label("I understand")).to_be_focused()
    picture(page, "replace")
    page.keyboard.press("Space")
    press(page, "Start enrolling")
    expect(passage).to_be_visible()
    seen = [passage.inner_text()]
    for turn in (page.locator("#next-page").click, lambda: page.keyboard.press("Space")):
        turn()
        seen.append(passage.inner_text())
    assert seen == list(pages_from(None)[:3])
    page.locator("#next-page").click()
    gaze_until(page, tracker, Sitter(2), "#dot")
    expect(page.locator("#advice")).to_contain_text("Waiting for samples")  # the bridge is silent
    page.keyboard.press("Escape")
    expect(page.locator(heading("Stopped"))).to_be_focused()
    expect(page.get_by_label("Name", exact=True)).to_have_value("ada")
    assert store.stamp("ada") == stamp
    visit(page, "Status")
    expect(page.locator("#notice")).to_be_hidden()


def test_a_doubtful_sitting_waits_for_one_choice(page, tracker, store, ada):
    def sit_ignoring_the_dots():
        start_a_colleague(page)
        gaze_until(page, tracker, Sitter(5), heading("Not saved yet"), follows_dots=False)

    store.calibrate([gaze(person, 30) for person in (11, 12, 13)])
    sit_ignoring_the_dots()
    press(page, "Discard")
    expect(page.locator("#site-state")).to_contain_text("1 enrolled, and 3 colleagues")
    picture(page, "site")
    assert len(store.site()) == 3

    sit_ignoring_the_dots()
    visit(page, "Status")
    page.keyboard.press("Escape")
    visit(page, "People")
    press(page, "Export ada")
    expect(page.locator(heading("Not saved yet"))).to_be_focused()
    visit(page, "Site")
    picture(page, "doubtful")
    page.once("dialog", lambda leaving: leaving.dismiss())
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    offered = page.evaluate("""() => { document.getElementById("notice-save").click();
      return document.getElementById("notice-discard").checkVisibility(); }""")
    assert not offered
    expect(page.locator("#notice")).to_contain_text("Kept this colleague")
    expect(page.locator("#site-state")).to_contain_text("1 enrolled, and 4 colleagues")
    picture(page, "site-in-effect")

    press(page, "Erase the colleagues")
    press(page, "Erase")
    expect(page.locator("#site-state")).to_contain_text("no colleagues")
    assert not store.has_colleagues()


def test_a_waiting_sitting_names_what_it_would_do_and_the_form_cannot_change(page, tracker, ada):
    visit(page, "Enrol")
    page.get_by_label("Name", exact=True).fill("ada")
    page.get_by_label("Replace the enrolment").check()
    page.get_by_label("I understand").check()
    press(page, "Start enrolling")
    gaze_until(page, tracker, Sitter(1), heading("Not saved yet"), follows_dots=False)
    expect(page.locator("#notice")).to_contain_text("replaces the enrolment of ada")
    expect(page.locator("#notice-save")).to_have_text("Replace ada all the same")
    picture(page, "waiting-to-replace")
    adding = page.locator("[value=add]")
    adding.click(force=True)
    expect(adding).not_to_be_checked()
    press(page, "Discard")
    adding.check()


def test_a_double_click_exports_one_person_and_moves_nothing(page, ui, store):
    for file in ui.downloads.iterdir():
        file.unlink()
    for person, name in enumerate(("ada", "bob", "cy", "di"), 1):
        store.create(name, [gaze(person, 60, take=0)])
    visit(page, "People")
    expect(page.locator("#people td .badge", has_text="Measuring")).to_have_count(0)
    button = page.get_by_role("button", name="Export di")
    place = button.bounding_box()
    page.mouse.move(place["x"] + 9, place["y"] + 9)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("#notice")).to_contain_text("di.gaze")
    assert button.bounding_box() == place
    press(page, "Export ada")  # which the server answers after any second export
    expect(page.locator("#notice")).to_contain_text("ada.gaze")
    picture(page, "exported")
    assert sorted(file.name for file in ui.downloads.iterdir()) == ["ada.gaze", "di.gaze"]
    for file in ui.downloads.iterdir():
        file.unlink()


def test_keys_choose_a_person_only_with_enter(page, agent, store, ada):
    for name in ("bob", "cy"):
        store.create(name, [block(2000)])
    agent.set("verified")
    asked = []
    page.on("request", lambda sent: sent.url.endswith("/expect") and asked.append(sent.post_data))
    visit(page, "Status")
    choice = page.get_by_label("Person to verify")
    expect(choice.locator("option")).to_have_count(5)
    expect(choice).to_have_value("ada")
    choice.press("ArrowDown")
    choice.press("Escape")
    expect(choice).to_have_value("ada")
    for key in ("ArrowDown", "ArrowDown"):
        choice.press(key)
    picture(page, "choosing")
    choice.press("Enter")
    expect(page.locator("#headline")).to_contain_text("cy")
    assert asked == ['{"user":"cy","anyone":false}']


def test_the_strip_stays_in_sight_and_knows_a_lock_in_a_terminal(page, spawn):
    spawn("watch", "--after", 600, "--", "true")
    visit(page, "Enrol")
    expect(page.locator("#lock-state")).to_have_text("on")
    expect(page.locator("#enrol-hindrances")).to_contain_text("The lock is on")
    page.set_viewport_size({"width": 420, "height": 300})
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(page.locator("nav")).not_to_be_in_viewport()
    expect(page.locator("#health")).to_be_in_viewport(ratio=1)


def test_a_colleague_who_has_sat_is_refused_while_still_reading(page, tracker, store):
    store.calibrate([gaze(1, 60, take=0)])
    start_a_colleague(page)
    gaze_until(page, tracker, Sitter(1), "#notice, #dot >> visible=true")
    expect(page.locator("#notice")).to_contain_text("sat already")
    picture(page, "failed")


def test_a_folder_that_holds_the_owner_is_read_and_settled(page, store, ada, tmp_path):
    for person in range(1, 6):
        record([gaze(person, 30)], tmp_path / f"{person}.csv")
    visit(page, "Site")
    for path, said in (("old", "no such folder"), (tmp_path, "5 recordings are of 5 colleagues")):
        page.get_by_label("Full path").fill(str(path))
        press(page, "Read the folder")
        expect(page.locator("#notice")).to_contain_text(said)
    expect(page.locator("#site-state")).to_contain_text("1 scores like ada")
    expect(page.locator("#site-card")).to_have_attribute("data-state", "unsure")
    picture(page, "site-look-alike")
    press(page, "That gaze is from ada")
    press(page, "Yes, the same")
    expect(page.locator("#site-state")).to_contain_text("1 enrolled, and 4 colleagues")
    expect(page.locator("#site-state")).not_to_contain_text("like ada")
    picture(page, "site-settled")
    assert len(store.site()) == 4


def test_an_error_lasts_only_as_long_as_its_cause(page, agent, ada, monkeypatch):
    serve, refuse = Requests.serve, Mock(side_effect=GazewardError("The disk is full."))
    monkeypatch.setattr(Requests, "serve", lambda self, *_: serve(self, refuse, refuse, refuse))
    agent.set("unsure", reason="many_tries")
    visit(page, "Status")
    press(page, "Forgive the tries")
    expect(page.locator("#status-error")).to_contain_text("The disk is full.")
    picture(page, "error")
    agent.set("verified", "grace")
    expect(page.locator("#status-error")).to_be_empty()


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_notices_a_dead_bridge_agent_or_server(page, ui, agent, view):
    def shows(part, state):
        expect(page.locator(f"#{part}-state:visible")).to_have_text(state)

    visit(page, view)
    with Publisher() as bridge, repeating(lambda: bridge.send(block())):
        shows("tracker", "not live")
    shows("tracker", "no gaze")
    agent.set("verified")
    shows("agent", "running")
    with ExitStack() as cleanup:
        cleanup.callback(ui.process.send_signal, signal.SIGCONT)
        ui.process.send_signal(signal.SIGSTOP)  # its socket stays open: only a lease can tell
        expect(page.locator("#lost:visible")).to_contain_text("lost its server")
        shows("agent", "unknown")
        assert "Verified" not in page.inner_text("main")
        picture(page, f"lost-{view}")
    shows("agent", "running")
    expect(page.locator("#lost")).to_be_empty()
    agent.stop()
    shows("agent", "not running")


def test_compiling_is_announced_and_a_killed_server_ends_the_sitting(page, ui, tmp_path):
    never_compiles = (
        "import threading; from gazeward_protocol import compiled\n"
        "compiled._compile_everything = threading.Event().wait"
    )
    page.goto("about:blank")
    ui.start(never_compiles, NUMBA_CACHE_DIR=str(tmp_path))
    try:
        page.goto(ui.url)
        expect(page.locator("#compiling")).to_contain_text("once after an install")
        picture(page, "compiling")
        start_enrolling(page, "ada")
        expect(page.locator("#advice")).to_contain_text("once after an install")
    finally:
        ui.kill()
    expect(page.locator(heading("Nothing was saved"))).to_be_visible()
    expect(page.locator("#lost")).to_contain_text("lost its server")


def test_a_check_passes_the_owner_who_follows_its_dots_and_no_stranger(page, store, spawn):
    def passes(sitter):
        press(page, "Start the check")
        page.locator("#stage").wait_for()
        while not page.locator("#notice").is_visible():
            if dot := shown_dot(page):
                sitter.see(*dot)
        return page.locator("#notice-title").inner_text().startswith("Passed")

    visit(page, "Verify now")
    expect(page.locator("#check-start")).to_have_css("opacity", "0.6")  # with nobody to check
    store.create(ADA, reading_and_dots(OWNER))
    spawn("agent")
    expect(page.locator("#agent-state")).to_have_text("idle")
    with seated(OWNER) as sitter:
        assert any(passes(sitter) for _ in range(3))  # a busy machine may draw too late
        expect(page.locator("#notice-title")).to_contain_text(f"Passed as {ADA},")
        picture(page, "check")
        sitter.become(STRANGER)
        assert not passes(sitter)
