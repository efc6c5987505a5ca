"""Whether the screen lock can do its work, and on request whether it does."""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress

import click

from gazeward_cli.doctor.finding import Finding
from gazeward_cli.services import locking_command, manager, units
from gazeward_cli.watching.bus import BusError
from gazeward_cli.watching.desktop import NO_LOGIN, current_login
from gazeward_cli.watching.lock.proof import ProofFiles
from gazeward_cli.watching.lock.snooze import current_snooze
from gazeward_cli.watching.notifications import notification_server
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock

_CHECK = "lock"
_REMEDY = (
    "See the lock's messages; a service's are in `journalctl --user -u gazeward-lock`. If your "
    "desktop has no lock of its own, give a locker, as with `-- swaylock` or `-- i3lock -n`."
)


def lock_findings(home: Home, *, prove: bool) -> Iterator[Finding]:
    status = manager.lock_status()
    if "lock" in manager.installed():
        yield from _desktop()
    if status == "failing" and not prove:
        yield Finding(_CHECK, "fail", "Its last try did not lock the screen.", _REMEDY)
    if snooze := current_snooze(home):
        minutes = math.ceil((snooze.until_s - clock.steady_s()) / 60)
        detail = f"{snooze.user} has paused it for another {minutes} min."
        yield Finding(_CHECK, "warn", detail, "`gazeward snooze 0` ends that.")
    if prove:
        yield _proof(home)
    elif status == "running":
        remedy = "`gazeward doctor --lock` locks it once."
        yield Finding(_CHECK, "skip", "Whether it really locks the screen was not tried.", remedy)


def _desktop() -> Iterator[Finding]:
    login = None
    try:
        login = current_login()
    except BusError as error:
        detail = f"logind does not answer ({error}), so an unlock may go unseen."
        yield Finding(_CHECK, "warn", detail, "See `systemctl status systemd-logind`.")
    if login == NO_LOGIN:
        detail = "You are not logged in at this computer's own screen, so the lock is waiting."
        yield Finding(_CHECK, "warn", detail, "Log in there, and run `gazeward doctor` again.")
        return
    if units.has_own_locker(manager.unit_file("lock").read_text()):
        display = manager.display_of(login)
        if not {"DISPLAY", "WAYLAND_DISPLAY"} & display.keys():
            remedy = (
                "Have the desktop run `systemctl --user import-environment DISPLAY "
                "WAYLAND_DISPLAY XAUTHORITY` at each login, and run it now."
            )
            yield Finding(_CHECK, "fail", "Your locker would get no display.", remedy)
    try:
        yield Finding(_CHECK, "ok", f"Warnings are shown by {notification_server()}.")
    except BusError:
        remedy = "Run a notification daemon, such as dunst or mako."
        yield Finding(_CHECK, "warn", "Nothing shows the warning before a lock.", remedy)


def _proof(home: Home) -> Finding:
    proof = ProofFiles(home).ask()
    if proof is None:
        remedy = f"Start one with `gazeward {locking_command()}`, also after an upgrade."
        return Finding(_CHECK, "fail", "No running lock answered.", remedy)
    if proof.has_locked:
        return Finding(_CHECK, "ok", proof.detail)
    if not proof.is_certain and _was_seen():
        detail = "It locks, but gazeward cannot see that, so it repeats the lock and trusts nobody."
        return Finding(_CHECK, "warn", detail, "docs/guide.md lists the locks that it can see.")
    return Finding(_CHECK, "fail", proof.detail, _REMEDY)


def _was_seen() -> bool:
    """Asks the person. No answer, as in a script, is a no."""
    with suppress(click.Abort):
        return sys.stdin.isatty() and click.confirm("Did the screen just lock?", err=True)
    return False
