"""A home with `gazeward ui` running in it, and ways to use its page. The gaze is simulated."""

import os
import subprocess
import sys
import time
from pathlib import Path

from gazeward_agent.store import Store
from gazeward_protocol.home import Home

PATIENCE_S = 180
_STAGE = """() => { const $ = (id) => document.getElementById(id);
  const dot = $("dot").checkVisibility() && [$("dot").style.left, $("dot").style.top];
  return [dot ? dot.map((share) => parseFloat(share) / 100) : null, $("progress").value]; }"""
_CAUGHT_UP = """(before) => { const $ = (id) => document.getElementById(id);
  return $("progress").value !== before || !$("dot").checkVisibility(); }"""


class PageServer:
    """Its systemctl is a stand-in, for which a unit runs while the file `running` exists."""

    def __init__(self, folder):
        self.folder, self.store, self.process = folder, Store(Home.at(folder)), None
        self.lock_unit = folder / "desktop/systemd/user/gazeward-lock.service"
        self.running, self.downloads = folder / "desktop/running", folder / "desktop/downloads"
        for each in (self.lock_unit.parent, self.downloads):
            each.mkdir(parents=True)
        (systemctl := folder / "desktop/systemctl").write_text(
            f'#!/bin/sh\n[ -e "{self.running}" ]'
        )
        systemctl.chmod(0o755)

    def start(self, prelude="", **environment):
        """`prelude` is Python to run in its process first."""
        self.kill()
        desktop = self.folder / "desktop"
        environment |= {
            "GAZEWARD_HOME": str(self.folder),
            "XDG_CONFIG_HOME": str(desktop),
            "XDG_DOWNLOAD_DIR": str(self.downloads),
            "PATH": f"{desktop}:{os.environ['PATH']}",
        }
        program = f"{prelude}\nfrom gazeward_cli.main import main; main()"
        self.process = subprocess.Popen(
            [sys.executable, "-c", program, "ui"],
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()

    def kill(self):
        if self.process:
            with self.process:
                self.process.kill()
            self.process = None

    def empty(self):
        self.store.clear_calibration()
        for name in self.store.names():
            self.store.remove(name)
        choices = self.folder.rglob("choice.json")
        pulses = self.folder.glob("sockets/lock-*")
        for file in (self.folder / "config.toml", self.lock_unit, self.running, *choices, *pulses):
            file.unlink(missing_ok=True)


def picture(page, name):
    """Set GAZEWARD_SCREENSHOTS to a folder to keep a picture of every view, light and dark."""
    if folder := os.environ.get("GAZEWARD_SCREENSHOTS"):
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(folder, f"{name}-{scheme}.png"), full_page=True)


def visit(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    page.locator(f"nav [aria-current]:text-is('{view}')").wait_for()


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def shown_dot(page):
    return page.evaluate(_STAGE)[0]


def gaze_until(page, tracker, sitter, selector, follows_dots=True):
    """The sitter does as the page says until it shows `selector`, and never outruns a dot."""
    deadline_s = time.monotonic() + PATIENCE_S
    while not page.locator(selector).first.is_visible():
        assert time.monotonic() < deadline_s, page.inner_text("body")
        dot, progress = page.evaluate(_STAGE)
        if dot and follows_dots:
            tracker.send(sitter.look(dot))
            page.wait_for_function(_CAUGHT_UP, arg=progress)
        else:
            for _ in range(4):
                tracker.send(sitter.look())
            time.sleep(0.02)
