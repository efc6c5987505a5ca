"""Chromium drives the page against real processes. The gaze is simulated.

Set GAZEWARD_SCREENSHOTS to a folder to keep a picture of every view, light and dark.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gazeward_protocol import Publisher
from support.sitter import SCREEN, Sitter

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH"),
    pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals"),
]

PATIENCE_S = 180
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DOT = """() => { const dot = document.getElementById("dot");
  return dot.hidden ? null : [dot.style.left, dot.style.top].map((s) => parseFloat(s) / 100); }"""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=1000 * PATIENCE_S)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=shutil.which("chromium"),
            headless=True,
            args=FLAGS,
            chromium_sandbox=os.getuid() != 0,
        )


@pytest.fixture
def ui(spawn, home):
    sizes = (f"{key} = {getattr(SCREEN, key)}" for key in ("width_mm", "height_mm", "distance_mm"))
    (home / "config.toml").write_text("\n".join(["[bridge.screen]", *sizes]))
    return spawn("ui", stdout=subprocess.PIPE)


@pytest.fixture
def page(browser, ui):
    url, faults = ui.stdout.readline().strip(), []
    with browser.new_context(viewport={"width": 1120, "height": 760}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.goto(url)
        yield page
    assert faults == []


@pytest.fixture
def tracker():
    with Publisher(lossless=True) as publisher:
        yield publisher


def picture(page, name):
    if folder := os.environ.get("GAZEWARD_SCREENSHOTS"):
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(folder, f"{name}-{scheme}.png"), full_page=True)


def gaze_until(page, tracker, sitter, selector, speed=8):
    """The sitter does as the page says until it shows `selector`."""
    deadline_s = time.monotonic() + PATIENCE_S
    while not page.locator(selector).first.is_visible():
        assert time.monotonic() < deadline_s, page.inner_text("body")
        block = sitter.look(page.evaluate(DOT))
        tracker.send(block)
        time.sleep(len(block) / 1000 / speed)


def state(word):
    return f"#verdict[data-state={word}]"


def start_enrolling(page, name):
    page.get_by_role("link", name="Enrol").click()
    page.get_by_label("Name", exact=True).fill(name)
    picture(page, "enrol")
    page.get_by_role("button", name="Start enrolling").click()


def test_enrolment_verification_a_takeover_and_a_dead_agent(page, spawn, tracker, store):
    expect(page.locator("#explanation")).to_contain_text("No agent is answering")
    picture(page, "no-agent")
    start_enrolling(page, "Ada O'Neil")
    expect(page.locator("#advice")).to_contain_text("bridge eyelink --own")
    picture(page, "waiting")
    first = page.inner_text("#passage")
    page.keyboard.press("Space")
    expect(page.locator("#passage")).not_to_have_text(first)

    sitter = Sitter(1)
    gaze_until(page, tracker, sitter, "#dot", speed=20)
    picture(page, "dots")
    gaze_until(page, tracker, sitter, "#passage", speed=4)
    picture(page, "check")
    gaze_until(page, tracker, sitter, "#outcome")
    picture(page, "saved")
    assert "° from the dots." in page.inner_text("#outcome[data-state=verified]")
    assert store.names() == ["Ada O'Neil"]

    agent = spawn("agent")
    page.get_by_role("button", name="Done").click()
    page.get_by_role("link", name="Status").click()
    expect(page.get_by_label("Person to verify")).to_be_enabled()
    page.get_by_label("Person to verify").select_option("Ada O'Neil")
    gaze_until(page, tracker, sitter, "#features meter")
    gaze_until(page, tracker, sitter, "h1:text-is('Verified: Ada O\\'Neil')")
    picture(page, "verified")

    page.get_by_label("Person to verify").select_option("Anyone enrolled")
    gaze_until(page, tracker, sitter, "h1:text-is('Not sure who this is')")
    gaze_until(page, tracker, sitter, "h1:text-is('Verified: Ada O\\'Neil')")
    expect(page.get_by_label("Person to verify")).to_have_value("*")

    sitter.become(2)
    gaze_until(page, tracker, sitter, state("rejected"))
    picture(page, "rejected")
    sitter.become(1, take=8)
    gaze_until(page, tracker, sitter, state("verified"))

    agent.kill()
    gaze_until(page, tracker, sitter, "#explanation:has-text('No agent is answering')")
    expect(page.locator(state("offline"))).to_be_visible()


def test_the_page_goes_offline_by_itself(page, ui, spawn, tracker, ada):
    spawn("agent", "--user", "ada")
    sitter = Sitter(1)
    gaze_until(page, tracker, sitter, state("verified"))
    ui.send_signal(signal.SIGSTOP)  # its socket stays open, so only the page's own lease can tell
    gaze_until(page, tracker, sitter, "#explanation:has-text('This page has lost')")
    expect(page.locator(state("offline"))).to_be_visible()
    ui.send_signal(signal.SIGCONT)
    gaze_until(page, tracker, sitter, state("verified"))


def test_replacing_needs_a_tick_and_stopping_loses_nothing(page, tracker, store, ada):
    stamp = store.stamp("ada")
    page.get_by_role("link", name="Enrol").click()
    page.get_by_label("Name", exact=True).fill("ada")
    page.get_by_label("Replace the enrolment").check()
    page.get_by_role("button", name="Start enrolling").click()
    expect(page.locator("#stage")).to_be_hidden()
    picture(page, "replace")
    page.get_by_label("I understand").check()
    page.get_by_role("button", name="Start enrolling").click()
    gaze_until(page, tracker, Sitter(2), "#dot", speed=20)
    page.keyboard.press("Escape")
    expect(page.locator("#enrol-form")).to_be_visible()
    assert store.stamp("ada") == stamp

    start_enrolling(page, "<b>ada</b>")
    expect(page.locator("#outcome")).to_contain_text("'<b>ada</b>' cannot be a user's name")
    picture(page, "failed")


def test_a_colleague_who_ignores_the_dots_is_kept_only_on_request(page, tracker, store):
    class Reader(Sitter):
        def look(self, dot=None):
            return super().look()

    page.get_by_role("link", name="Calibrate").click()
    page.get_by_label("agrees").check()
    picture(page, "calibrate")
    page.get_by_role("button", name="Record a colleague").click()
    gaze_until(page, tracker, Reader(2), "#outcome", speed=20)
    expect(page.locator("#outcome")).to_contain_text("did not follow the dots")
    picture(page, "doubtful")
    assert store.gathered() == []
    page.get_by_role("button", name="Save all the same").click()
    expect(page.locator("#outcome")).to_contain_text("Kept colleague 1")
    assert len(store.gathered()) == 1
