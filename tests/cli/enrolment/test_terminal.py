"""Live enrolment by a real process, in a terminal and without one. The gaze is simulated."""

import os
import re
import select
import subprocess
import sys
import time

import pytest

from gazeward_cli.enrolment.passages import PASSAGES
from gazeward_protocol import Publisher
from support.sitter import Sitter

pytestmark = [pytest.mark.full, pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")]

PATIENCE_S = 120
COLUMNS, ROWS = 160, 50


class Terminal:
    def __init__(self, spawn, *args):
        self._ours, theirs = os.openpty()
        size = {**os.environ, "COLUMNS": str(COLUMNS), "LINES": str(ROWS)}
        self.process = spawn(*args, stdin=theirs, stdout=theirs, stderr=theirs, env=size)
        self._output = b""

    def screen(self, wait_s=0.0):
        """What has been written since the screen was last cleared."""
        while select.select([self._ours], [], [], wait_s)[0]:
            self._output += os.read(self._ours, 65536)
            wait_s = 0.0
        return self._output.rpartition(b"\x1b[2J")[2].decode(errors="ignore")

    def dot(self):
        if place := re.search(r"\[(\d+);(\d+)H●", self.screen()):
            return (int(place[2]) - 1) / (COLUMNS - 1), (int(place[1]) - 1) / (ROWS - 1)
        return None

    def until(self, text, meanwhile=lambda: None):
        deadline_s = time.monotonic() + PATIENCE_S
        while text not in self.screen(0.03):
            assert time.monotonic() < deadline_s, self.screen()
            meanwhile()

    def press(self, key):
        time.sleep(0.3)  # a key pressed before the process asks for one is discarded
        os.write(self._ours, key)


def test_guided_enrolment(spawn, store):
    terminal, sitter = Terminal(spawn, "enroll", "ada"), Sitter(1)
    terminal.until("Press any key to start")
    terminal.until("Waiting for samples", lambda: terminal.press(b"x"))
    with Publisher(lossless=True) as tracker:

        def look():
            tracker.send(sitter.look(terminal.dot()))

        terminal.until(PASSAGES[0][:30], look)
        terminal.press(b" ")
        terminal.until(PASSAGES[1][:30], look)
        terminal.until("Press any key.", look)
    terminal.until("Enrolled ada", lambda: terminal.press(b"x"))
    assert terminal.process.wait(PATIENCE_S) == 0
    assert "from the dots" in terminal.screen()
    assert len(store.load("ada").recordings) == 2


def test_ctrl_c_gives_the_terminal_back_and_saves_nothing(spawn, store):
    terminal = Terminal(spawn, "enroll", "ada")
    terminal.until("Press any key to start")
    terminal.until("Waiting for samples", lambda: terminal.press(b"x"))
    terminal.until("Stopped", lambda: terminal.press(b"\x03"))
    assert (terminal.process.wait(PATIENCE_S), store.names()) == (2, [])
    assert "\x1b[?25h\x1b[?1049l" in terminal.screen()


def test_passive_enrolment_from_a_bridge(spawn, store):
    enroll = spawn("enroll", "ada", "--passive", "--allow-replay", stderr=subprocess.PIPE)
    spawn("bridge", "simulate", "--person", 1, "--take", 1, "--speed", 20, "--patience", PATIENCE_S)
    progress = enroll.communicate(timeout=PATIENCE_S)[1]
    assert (enroll.returncode, store.names()) == (0, ["ada"]), progress
    assert "40 of 90 s of usable gaze" in progress
