"""Messages that show above a full-screen experiment."""

import logging
import subprocess
import sys
import threading
import time
from contextlib import suppress

from jeepney import DBusAddress, new_method_call

from gazeward_cli.watching.desktop import PATIENCE_S, BusError, open_bus

_SERVER = DBusAddress("/org/freedesktop/Notifications", *["org.freedesktop.Notifications"] * 2)
# GNOME shows no other kind above a full-screen window.
_CRITICAL = {"urgency": ("y", 2), "transient": ("b", True)}
_APPLESCRIPT = """on run {summary, body, shown}
display alert summary message body giving up after (shown as integer)
end run"""

log = logging.getLogger(__name__)


def notify(summary: str, body: str, shown_s: float) -> None:
    """Shows a message from a thread of its own, since a desktop may take its time."""

    def show() -> None:
        try:
            _show(summary, body, shown_s)
        except (BusError, OSError, subprocess.SubprocessError):
            log.warning("The desktop did not show that warning: `gazeward doctor` may say why.")

    threading.Thread(target=show, daemon=True).start()


def _show(summary: str, body: str, shown_s: float) -> None:
    if sys.platform == "win32":
        from gazeward_cli.watching import windows

        windows.show_on_top(summary, body, shown_s)
    elif sys.platform == "darwin":
        command = ["osascript", "-e", _APPLESCRIPT, summary, body, str(max(round(shown_s), 1))]
        subprocess.run(command, check=True, capture_output=True, timeout=shown_s + PATIENCE_S)
    else:
        shown_ms = round(1000 * shown_s)
        fields = "gazeward", 0, "system-lock-screen", summary, body, list[str](), _CRITICAL
        with open_bus("SESSION") as ask:
            number = ask(new_method_call(_SERVER, "Notify", "susssasa{sv}i", (*fields, shown_ms)))
        time.sleep(shown_s)
        # A critical one need not expire. If it has, closing it is an error.
        with suppress(BusError), open_bus("SESSION") as ask:
            ask(new_method_call(_SERVER, "CloseNotification", "u", tuple(number)))


def notification_server() -> str:
    with open_bus("SESSION") as ask:
        return str(ask(new_method_call(_SERVER, "GetServerInformation"))[0])
