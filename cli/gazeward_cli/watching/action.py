"""Runs the user's command when it is due."""

import logging
import math
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace

from gazeward_agent.lock.policy import RETRY_S
from gazeward_cli.event_text import json_line
from gazeward_cli.watching.rule import Rule, Spell, Timer
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import IdentityEvent
from gazeward_protocol.tally import Tally

MAX_RUNNING = 16
_OURS_ALONE = ("NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC")

log = logging.getLogger(__name__)


def resolved(command: Sequence[str]) -> list[str]:
    """With the program's full path, so that a typo shows now and not when the lock is needed."""
    program = shutil.which(command[0])
    if program is None:
        raise GazewardError(
            f"There is no program {command[0]!r} to run. Give it and its arguments as separate "
            "words after --, as in: -- loginctl lock-session"
        )
    return [os.path.abspath(program), *command[1:]]  # noqa: PTH100 (a link may pick the behaviour)


class Action:
    """Never waits for the command, and never kills it: ending a screen locker would unlock."""

    def __init__(self, rule: Rule, command: Sequence[str], now_s: float) -> None:
        self._rule = rule
        self._command = resolved(command)
        self._timer = Timer(rule, now_s)
        self._running: dict[subprocess.Popen[bytes], Spell] = {}
        self._faults = Tally(log)
        # No name, since a service's messages go to the system's journal.
        unnamed = replace(rule, user=rule.user and "its user")
        log.info("Will run %s %s.", shlex.join(command), unnamed)

    def __call__(self, event: IdentityEvent, now_s: float) -> None:
        self._reap(now_s)
        spell = self._timer.spell(event, now_s)
        if spell and now_s >= spell.due_s:
            self._start(event, spell, now_s)

    def _start(self, event: IdentityEvent, spell: Spell, now_s: float) -> None:
        if len(self._running) >= MAX_RUNNING:
            self._faults.add("delayed actions", f"{MAX_RUNNING} earlier runs have not ended")
            return
        lasted_s = now_s - spell.since_s
        try:
            process = launch(self._command, environment_for(event, lasted_s))
        except OSError as error:
            self._retry(spell, now_s, error)
            return
        self._running[process], spell.due_s = spell, math.inf
        log.info("Ran the command after %.0f s: %s (%s).", lasted_s, event.state, event.reason)

    def _reap(self, now_s: float) -> None:
        for process in [each for each in self._running if each.poll() is not None]:
            spell = self._running.pop(process)
            if process.returncode:
                self._retry(spell, now_s, f"{self._command[0]} exited with {process.returncode}")
            else:
                spell.due_s = now_s + self._rule.every_s

    def _retry(self, spell: Spell, now_s: float, cause: object) -> None:
        spell.due_s = now_s + RETRY_S
        self._faults.add("failed actions", f"{cause}; trying again while the state lasts")


def launch(command: Sequence[str], more: dict[str, str]) -> subprocess.Popen[bytes]:
    """With `more` added to its environment."""
    inherited = {name: value for name, value in os.environ.items() if name not in _OURS_ALONE}
    return subprocess.Popen(
        command,
        env=inherited | more,
        stdin=subprocess.DEVNULL,
        stdout=sys.__stderr__,  # ours may be a stream of JSON
        start_new_session=True,  # out of reach of our Ctrl-C
    )


def environment_for(event: IdentityEvent, lasted_s: float) -> dict[str, str]:
    return {
        "GAZEWARD_STATE": str(event.state),
        "GAZEWARD_REASON": str(event.reason),
        "GAZEWARD_USER": event.user or "",
        "GAZEWARD_SOURCE": str(event.source or ""),
        "GAZEWARD_LASTED_S": f"{lasted_s:.0f}",
        "GAZEWARD_EVENT": json_line(event),
    }
