"""A program on a pty, and what it shows."""

import os
import re
import select
import time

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
