"""The small files through which the running lock and other commands talk to each other."""

import logging
import math
import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from gazeward_agent.lock.policy import MAX_SNOOZE_MINUTES
from gazeward_agent.logbook.audit import AuditLog
from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.home import Home, write_private
from gazeward_protocol.transport import clock

_BEAT_S, _FRESH_S = 1.0, 4.0
_PATIENCE_S = 15.0  # well over the time in which a lock is confirmed
_SNOOZE = "snooze.json"
_SAME_BOOT_S = 30.0  # a reboot moves the start by more, and NTP by less

log = logging.getLogger(__name__)


def runtime_file(home: Home, name: str) -> Path:
    """The path of one. In an unusable folder every access to it fails, and the lock goes on."""
    try:
        return home.sockets / name
    except (GazewardError, OSError):
        return Path(os.devnull, name)


class Heartbeat:
    """Touches a file for as long as the lock works, so that a killed or hung one shows as gone."""

    def __init__(self, home: Home) -> None:
        self._files = {each: runtime_file(home, f"lock-{each}") for each in ("failing", "running")}
        self._due_s = -math.inf

    def beat(self, now_s: float, *, is_failing: bool) -> None:
        if now_s >= self._due_s:
            self._due_s = now_s + _BEAT_S
            with suppress(OSError):
                self._files["failing" if is_failing else "running"].touch(0o600)

    def state(self) -> str | None:
        """None if no lock runs. It is "failing" from a failed request until the next that works."""
        for state, file in self._files.items():
            with suppress(OSError):
                if abs(time.time() - file.stat().st_mtime) < _FRESH_S:
                    return state
        return None


class ProofFiles:
    """How `doctor --lock` has the running lock lock the screen, and hears what came of it."""

    def __init__(self, home: Home) -> None:
        self._request = runtime_file(home, "proof-request")
        self._answer = runtime_file(home, "proof.json")

    def ask(self) -> tuple[str, str] | None:
        """The outcome, "HELD", "FAILED" or "UNCONFIRMED", and details. None if no lock answers."""
        self._answer.unlink(missing_ok=True)
        self._request.touch(0o600)
        deadline_s = clock.steady_s() + _PATIENCE_S
        try:
            while clock.steady_s() < deadline_s:
                with suppress(FileNotFoundError):
                    return msgspec.json.decode(self._answer.read_bytes(), type=tuple[str, str])
                time.sleep(0.1)
        finally:
            self._request.unlink(missing_ok=True)
        return None

    def take_request(self) -> bool:
        with suppress(OSError):
            self._request.unlink()
            return True
        return False

    def answer(self, outcome: str, detail: str) -> None:
        with suppress(OSError):  # doctor then reports that no answer came
            write_private(self._answer, msgspec.json.encode((outcome, detail)))


class Snooze(msgspec.Struct, frozen=True):
    user: str  # who was verified
    until_s: float
    clock: str  # so that it ends with a reboot
    boot_time: float = 0.0  # likewise, on systems whose clock has one name for every boot


def begin_snooze(home: Home, user: str, seconds: float) -> None:
    """Pauses the lock, in place of any other pause. With no seconds, it ends the pause."""
    now_s = clock.steady_s()
    snooze = Snooze(user, now_s + seconds, clock.local_clock(), time.time() - now_s)
    write_private(runtime_file(home, _SNOOZE), msgspec.json.encode(snooze))
    AuditLog.of(home, Tally(log)).note("snooze", user=user, seconds=seconds)


def forget_snooze(home: Home, user: str) -> None:
    """End this person's pause, and erase their name, which the file keeps after a pause too."""
    if (snooze := _stored(home)) and snooze.user == user:
        if current_snooze(home):
            begin_snooze(home, user, 0.0)  # so that the log says when it ended
        runtime_file(home, _SNOOZE).unlink(missing_ok=True)


def current_snooze(home: Home) -> Snooze | None:
    if (snooze := _stored(home)) and snooze.clock == clock.local_clock():
        is_this_boot = abs(snooze.boot_time - (time.time() - clock.steady_s())) < _SAME_BOOT_S
        if is_this_boot and 0 < snooze.until_s - clock.steady_s() <= 60 * MAX_SNOOZE_MINUTES:
            return snooze
    return None


def _stored(home: Home) -> Snooze | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(runtime_file(home, _SNOOZE).read_bytes(), type=Snooze)
    return None
