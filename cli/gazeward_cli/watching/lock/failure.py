"""Locks the screen when the lock's service has itself failed."""

import logging
import math
from collections.abc import Sequence
from contextlib import suppress

from gazeward_agent.lock.policy import GRACE_S
from gazeward_agent.logbook import AuditLog
from gazeward_cli.watching.bus import BusError
from gazeward_cli.watching.desktop import NO_LOGIN, current_login
from gazeward_cli.watching.lock.holders import Holders
from gazeward_cli.watching.lock.locker import Locker
from gazeward_cli.watching.lock.runtime import runtime_file
from gazeward_protocol.home import Home
from gazeward_protocol.tally import Tally
from gazeward_protocol.transport import clock

FAILURE = "failure"  # as a lock's cause
_STAMP = "lock-failed"
_RESTART_S = 15.0  # by when the service runs again

log = logging.getLogger(__name__)


def lock_after_failure(home: Home, command: Sequence[str]) -> None:
    """At most once in 30 s, so that a service which keeps failing leaves time to put it right."""
    if _since_s(home) < GRACE_S:
        return
    login = None
    with suppress(BusError):
        login = current_login()
    holders = Holders(runtime_file(home, "relayed"))
    if login == NO_LOGIN or holders.look(login, (), 0.0, is_asked=False) or holders.lockers:
        return
    # If this cannot be written, the unit's own fallback locks, and pauses.
    runtime_file(home, _STAMP).write_text(f"{clock.local_clock()} {clock.steady_s()}")
    AuditLog.of(home, Tally(log)).note("lock_service_failed")
    Locker(command, is_service=True).start(login, {"GAZEWARD_CAUSE": FAILURE})


def has_just_failed(home: Home) -> bool:
    return _since_s(home) < _RESTART_S


def _since_s(home: Home) -> float:
    """Since a failure last asked for a lock."""
    with suppress(OSError, ValueError):
        name, at_s = runtime_file(home, _STAMP).read_text().split()
        if name == clock.local_clock():
            return clock.steady_s() - float(at_s)
    return math.inf
