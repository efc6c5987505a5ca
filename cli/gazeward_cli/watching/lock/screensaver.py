"""Whether a screen saver is on, for the desktops that tell logind nothing."""

import threading
from contextlib import suppress

from jeepney import DBusAddress, DBusErrorResponse, new_method_call
from jeepney.bus_messages import message_bus

from gazeward_cli.watching.bus import BusError, open_bus

# The last is light-locker's.
_NAMES = {f"org.{maker}.ScreenSaver" for maker in ("cinnamon", "mate", "xfce", "freedesktop")}


def is_screensaver_on() -> bool:
    with suppress(BusError), open_bus("SESSION") as ask:
        # Only those that run, since a question would start the others.
        for name in sorted(_NAMES.intersection(ask(message_bus.ListNames())[0])):
            saver = DBusAddress("/" + name.replace(".", "/"), name, name)
            with suppress(DBusErrorResponse):  # some hold the name only to be kept awake
                if ask(new_method_call(saver, "GetActive"))[0]:
                    return True
    return False


class Screensaver:
    """Asks from a thread, so that a slow bus holds up no lock."""

    def __init__(self) -> None:
        self._is_on = False
        self._asking: threading.Thread | None = None

    def is_on(self) -> bool:
        """Gives the latest answer, and asks again."""
        if not (self._asking and self._asking.is_alive()):
            self._asking = threading.Thread(target=self._ask, daemon=True)
            self._asking.start()
        return self._is_on

    def _ask(self) -> None:
        self._is_on = is_screensaver_on()
