"""Checks of the computer around gazeward: its files' permissions, the services and the lock."""

import math
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress

import click

from gazeward_cli.config import Config
from gazeward_cli.doctor import Diagnosis, fail, ok, skip, warn
from gazeward_cli.services import has_services, locking_command, manager, units
from gazeward_cli.watching.desktop import NO_LOGIN, BusError, current_login
from gazeward_cli.watching.lock.files import ProofFiles, current_snooze
from gazeward_cli.watching.lock.locker import display_of
from gazeward_cli.watching.lock.observer import Cue
from gazeward_cli.watching.notifications import notification_server
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock

_ANY_ACCESS, _ANYONE_WRITES = 0o077, 0o002
_REMEDY = (
    "See the lock's messages; a service's are in `journalctl --user -u gazeward-lock`. If your "
    "desktop has no lock of its own, give a locker, as with `-- swaylock` or `-- i3lock -n`."
)


def permissions(home: Home, config: Config) -> list[Diagnosis]:
    """Whether the computer's other users can read gaze, or change who is verified."""
    if sys.platform == "win32":
        return [skip("Windows access lists are not checked.")]
    # Not through the home's properties, which would close a folder before we saw it open.
    folders = "enrolments", "site", "prints", "keys", "logs", "tries", "seat"
    private = [home.data_root / name for name in folders]
    private += [home.cache_root / "cache", home.runtime_root / "sockets"]
    private += filter(None, (config.mqtt.password_file, config.mqtt.key_file))
    model, faults = config.core.model, []
    for path in filter(os.path.exists, private):
        if path.stat().st_uid != os.getuid():
            faults.append((path, "belongs to another user", f"sudo chown -R {os.getuid()}"))
        elif path.stat().st_mode & _ANY_ACCESS:
            faults.append((path, "was found open to other users", "chmod -R go="))
    decisive = {home.config_root, home.data_root, *([model, *model.glob("*")] if model else [])}
    for path in sorted(filter(os.path.exists, decisive)):
        if path.stat().st_mode & _ANYONE_WRITES:
            faults.append((path, "can be changed by every user", "chmod o-w"))
    found = [fail(f"{at} {what}.", f"{mend} {shlex.quote(str(at))}") for at, what, mend in faults]
    return found or [ok("Gaze, keys and sockets are private.")]


def service_findings() -> Iterator[Diagnosis]:
    names = manager.installed()
    for name in names:
        unit = manager.unit_file(name).name
        if manager.is_running(name):
            yield ok(f"{unit} is running.")
        else:
            remedy = f"See `journalctl --user -u {unit}`, then `systemctl --user start {unit}`."
            yield fail(f"{unit} is installed, but not running.", remedy)
    if "lock" not in names and has_services():
        remedy = "Run `gazeward service install --lock`, with --bridge lsl or none if need be."
        yield skip("No service locks the screen.", remedy)


def lock_findings(home: Home, *, prove: bool) -> Iterator[Diagnosis]:
    """Whether the lock can work. With `prove`, the running lock is asked to lock once."""
    status = manager.lock_status()
    if "lock" in manager.installed():
        yield from _desktop()
    if status == "failing" and not prove:
        yield fail("Its last try did not lock the screen.", _REMEDY)
    if snooze := current_snooze(home):
        minutes = math.ceil((snooze.until_s - clock.steady_s()) / 60)
        detail = f"{snooze.user} has paused it for another {minutes} min."
        yield warn(detail, "`gazeward snooze 0` ends that.")
    if prove:
        yield _proof(home)
    elif status in ("running", "paused"):
        yield skip("Whether it really locks was not tried.", "`gazeward doctor --lock` tries it.")


def _desktop() -> Iterator[Diagnosis]:
    login = None
    try:
        login = current_login()
    except BusError as error:
        detail = f"logind does not answer ({error}), so an unlock may go unseen."
        yield warn(detail, "See `systemctl status systemd-logind`.")
    if login == NO_LOGIN:
        detail = "You are not logged in at this computer's own screen, so the lock is waiting."
        yield warn(detail, "Log in there, and run `gazeward doctor` again.")
        return
    if units.has_own_locker(manager.unit_file("lock").read_text()):
        display = display_of(login)
        if not {"DISPLAY", "WAYLAND_DISPLAY"} & display.keys():
            remedy = (
                "Have the desktop run `systemctl --user import-environment DISPLAY "
                "WAYLAND_DISPLAY XAUTHORITY` at each login, and run it now."
            )
            yield fail("Your locker would get no display.", remedy)
    try:
        yield ok(f"Warnings are shown by {notification_server()}.")
    except BusError:
        yield warn("Nothing shows the warning before a lock.", "Run dunst, mako or the like.")


def _proof(home: Home) -> Diagnosis:
    proof = ProofFiles(home).ask()
    if proof is None:
        remedy = f"Start one with `gazeward {locking_command()}`, also after an upgrade."
        return fail("No running lock answered.", remedy)
    outcome, detail = proof
    if outcome == Cue.HELD.name:
        return ok(detail)
    may_ask = outcome == Cue.UNCONFIRMED.name and sys.stdin.isatty()
    with suppress(click.Abort):  # no answer counts as no
        if may_ask and click.confirm("Did the screen just lock?", err=True):
            detail = "It locks, but gazeward cannot see that, so it repeats and trusts nobody."
            return warn(detail, "docs/guide.md lists the locks that it can see.")
    return fail(detail, _REMEDY)
