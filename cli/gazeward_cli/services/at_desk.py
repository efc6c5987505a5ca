"""Keeps a service to the time in which its user is logged in at the computer itself.

The user's systemd also runs for a login over SSH, and `graphical-session.target` is no way out,
since some desktops never start it.
"""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gazeward_cli.watching.desktop import NO_LOGIN, POLL_S, Logind

log = logging.getLogger(__name__)


@contextmanager
def at_desk() -> Iterator[None]:
    """Waits for such a login. At the logout this process gets SIGTERM, to be started again."""
    with Logind() as logind:
        if logind.login in (None, NO_LOGIN):
            log.info("Leaving the tracker alone until you log in at this computer's own screen.")
        while logind.login in (None, NO_LOGIN):
            time.sleep(POLL_S)
        threading.Thread(target=_stop_at_logout, args=(logind,), daemon=True).start()
        yield


def _stop_at_logout(logind: Logind) -> None:
    while logind.login != NO_LOGIN:
        time.sleep(POLL_S)
    log.info("You have logged out at this computer's own screen, so the tracker is let go.")
    os.kill(os.getpid(), signal.SIGTERM)
