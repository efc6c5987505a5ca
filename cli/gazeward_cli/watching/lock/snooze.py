"""A pause of the lock, kept in a file that `gazeward snooze` writes and every lock reads."""

import logging
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from gazeward_agent.lock.policy import MAX_SNOOZE_MINUTES
from gazeward_agent.logbook import AuditLog
from gazeward_cli.watching.lock.runtime import runtime_file
from gazeward_protocol.home import Home, write_private
from gazeward_protocol.tally import Tally
from gazeward_protocol.transport import clock

_SAME_BOOT_S = 30.0  # a reboot moves the start by more, and NTP by less

log = logging.getLogger(__name__)


class Snooze(msgspec.Struct, frozen=True):
    user: str  # who was verified
    until_s: float
    clock: str  # so that it ends with a reboot
    boot_time: float = 0.0  # likewise, on systems whose clock has one name for every boot


def _file(home: Home) -> Path:
    return runtime_file(home, "snooze.json")


def _boot_time() -> float:
    return time.time() - clock.steady_s()


def begin_snooze(home: Home, user: str, seconds: float) -> None:
    """In place of any other. No seconds end it."""
    snooze = Snooze(user, clock.steady_s() + seconds, clock.local_clock(), _boot_time())
    write_private(_file(home), msgspec.json.encode(snooze))
    AuditLog.of(home, Tally(log)).note("snooze", user=user, seconds=seconds)


def forget_snooze(home: Home, user: str) -> None:
    """End this person's pause, and erase their name, which the file keeps after a pause too."""
    if (snooze := _stored(home)) and snooze.user == user:
        if current_snooze(home):
            begin_snooze(home, user, 0.0)  # so that the log says when it ended
        _file(home).unlink(missing_ok=True)


def current_snooze(home: Home) -> Snooze | None:
    if snooze := _stored(home):
        left_s = snooze.until_s - clock.steady_s()
        is_this_boot = (
            snooze.clock == clock.local_clock()
            and abs(snooze.boot_time - _boot_time()) < _SAME_BOOT_S
        )
        if is_this_boot and 0 < left_s <= 60 * MAX_SNOOZE_MINUTES:
            return snooze
    return None


def _stored(home: Home) -> Snooze | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_file(home).read_bytes(), type=Snooze)
    return None
