"""Runs the user's command when a state has lasted."""

import logging
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence, Set
from pathlib import Path

import msgspec

from gazeward_agent.lock.policy import RETRY_S, Cause, LockPolicy
from gazeward_agent.lock.rule import LockRule
from gazeward_protocol import GazewardError, IdentityEvent, State
from gazeward_protocol.errors import Tally
from gazeward_protocol.reasons import explain

MAX_RUNNING = 16
_OURS_ALONE = ("NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC")

log = logging.getLogger(__name__)


class Command:
    """A command that is never waited for. It is never killed, since that would end a lock."""

    def __init__(self, words: Sequence[str]) -> None:
        # Looked up now, so that a typo shows at once and not when the lock is needed.
        if (program := shutil.which(words[0])) is None:
            raise GazewardError(
                f"There is no program {words[0]!r} to run. Give it and its arguments as separate "
                "words after --, as in: -- loginctl lock-session"
            )
        self.words = [str(Path(program).absolute()), *words[1:]]  # a link may pick the behaviour
        self.latest: subprocess.Popen[bytes] | None = None  # unless its end no longer matters
        self._running: list[subprocess.Popen[bytes]] = []

    def start(self, environment: dict[str, str], more_words: Sequence[str] = ()) -> str:
        """Runs it with these variables added. Returns why it could not start, or else nothing."""
        self.latest = None
        if len(self._running) >= MAX_RUNNING:
            return f"{MAX_RUNNING} earlier runs of {self.words[0]} have not ended"
        inherited = {name: value for name, value in os.environ.items() if name not in _OURS_ALONE}
        try:
            self.latest = subprocess.Popen(
                [*self.words, *more_words],
                env=inherited | environment,
                stdin=subprocess.DEVNULL,
                stdout=sys.__stderr__,  # ours may be a stream of JSON
                start_new_session=True,  # out of reach of our Ctrl-C
            )
        except OSError as error:
            return f"{self.words[0]} cannot start ({error.strerror})"
        self._running.append(self.latest)
        return ""

    def poll(self) -> list[subprocess.Popen[bytes]]:
        """The runs that have ended since the last call."""
        ended = [each for each in self._running if each.poll() is not None]
        self._running = [each for each in self._running if each not in ended]
        return ended


class Action:
    """Runs a command when one of these states has lasted. The lock's rule keeps its time."""

    def __init__(
        self, policy: LockPolicy, states: Set[State], command: Sequence[str], now_s: float
    ) -> None:
        self._policy, self._states, self._command = policy, states, Command(command)
        self._rule, self._faults = LockRule(policy, now_s), Tally(log)
        self._is_guard = states == set(State) - {State.VERIFIED}
        self._last: tuple[bool, str | None] = False, None  # was it in a state, and who was verified
        after_s, names = policy.after_s[Cause.UNSURE], " or ".join(sorted(states))
        log.info("Will run %s after %g s of %s.", shlex.join(command), after_s, names)

    def __call__(self, event: IdentityEvent, now_s: float) -> None:
        for process in self._command.poll():
            fault = f"it exited with {process.returncode}" if process.returncode else ""
            self._ended(fault, now_s, is_latest=process is self._command.latest)
        verified = event.user if event.state is State.VERIFIED else None
        is_other = event.state is State.VERIFIED and not self._policy.admits(verified)
        is_in = (State.UNSURE if is_other else event.state) in self._states
        (was_in, before), self._last = self._last, (is_in, verified)
        has_swapped = self._policy.user is None and verified and before not in (None, verified)
        # Time that nobody saw, such as a suspend, counts only as time without `verified`.
        if not is_in or has_swapped or not (was_in or self._is_guard):
            self._rule.count(None, now_s)
            self._command.latest = None
        if is_in and (due := self._rule.count(Cause.UNSURE, now_s)) and not due.left_s:
            if fault := self._command.start(environment_for(event, due.lasted_s)):
                self._ended(fault, now_s, is_latest=True)
            else:
                meaning = explain(event.reason).meaning
                log.info("Ran the command after %.0f s. %s", due.lasted_s, meaning)

    def _ended(self, fault: str, now_s: float, *, is_latest: bool) -> None:
        if fault:
            self._faults.add("failed actions", f"{fault}; trying again while the state lasts")
        if is_latest:
            self._rule.next_s = now_s + (RETRY_S if fault else self._policy.every_s)


def environment_for(event: IdentityEvent, lasted_s: float) -> dict[str, str]:
    return {
        "GAZEWARD_STATE": str(event.state),
        "GAZEWARD_REASON": str(event.reason),
        "GAZEWARD_USER": event.user or "",
        "GAZEWARD_SOURCE": str(event.source or ""),
        "GAZEWARD_LASTED_S": f"{lasted_s:.0f}",
        "GAZEWARD_EVENT": msgspec.json.encode(event).decode(),
    }
