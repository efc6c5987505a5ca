"""Live enrolment by a real process, in a terminal and without one. The gaze is simulated."""

import subprocess
import sys

import pytest

from gazeward_cli.enrolment.sitting import pages_from
from gazeward_protocol import Publisher
from support.sitter import Sitter
from support.terminal import PATIENCE_S, Terminal

pytestmark = [pytest.mark.full, pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")]


def test_guided_enrolment(spawn, store):
    terminal, sitter = Terminal(spawn, "enroll", "ada"), Sitter(1)
    terminal.until("Press any key to start")
    terminal.until("Waiting for samples", lambda: terminal.press(b"x"))
    with Publisher(lossless=True) as tracker:

        def look():
            tracker.send(sitter.look(terminal.dot()))

        terminal.until(pages_from(None)[0][:30], look)
        terminal.press(b" ")
        terminal.until(pages_from(None)[1][:30], look)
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
