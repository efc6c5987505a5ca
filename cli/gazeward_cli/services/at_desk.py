"""Keeps a service to the time in which its user has the computer's own screen.

The user's systemd also runs for a login over SSH and behind another user's desktop, and
`graphical-session.target` is no way out, since some desktops never start it.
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
def at_desk(*, or_away: bool = False) -> Iterator[None]:
    """Waits for that time. At its end this process gets SIGTERM, to be started again.

    With `or_away` it also runs while the user has no login here, as an account of its own does.
    """

    def may_run() -> bool | None:
        """None if logind does not say."""
        login = logind.login
        return None if login is None else login.is_active or (or_away and login == NO_LOGIN)

    def stop_in_time() -> None:
        while may_run() is not False:
            time.sleep(POLL_S)
        log.info("You no longer have this computer's own screen, so the tracker is let go.")
        os.kill(os.getpid(), signal.SIGTERM)

    with Logind() as logind:
        ready = (True, None) if or_away else (True,)
        if may_run() not in ready:
            log.info("Leaving the tracker alone until you have this computer's own screen.")
        while may_run() not in ready:
            time.sleep(POLL_S)
        threading.Thread(target=stop_in_time, daemon=True).start()
        yield
