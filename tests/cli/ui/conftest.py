"""One browser and one server for all the tests that drive the page."""

import sys
import tempfile
from pathlib import Path

import pytest

from gazeward_protocol import Publisher
from support.browser import chromium
from support.page import PATIENCE_S, PageServer


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if sys.platform == "win32":
        pytest.skip("needs POSIX signals")
    playwright.expect.set_options(timeout=1000 * PATIENCE_S)
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def shared_server():
    with tempfile.TemporaryDirectory(prefix="gw") as folder:
        server = PageServer(Path(folder))
        yield server
        server.kill()


@pytest.fixture
def ui(shared_server):
    """One that a test has killed is started again."""
    shared_server.empty()
    if not shared_server.process:
        shared_server.start()
    return shared_server


@pytest.fixture
def page(browser, ui):
    faults = []
    with browser.new_context(viewport={"width": 1120, "height": 760}) as context:
        context.set_default_timeout(1000 * PATIENCE_S)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(ui.url) or faults.append(sent.url))
        page.goto(ui.url)
        yield page
    assert faults == []


@pytest.fixture
def tracker(home):
    with Publisher(lossless=True) as publisher:
        yield publisher
