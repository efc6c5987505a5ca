"""A connection to D-Bus."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from jeepney import DBusErrorResponse
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from gazeward_protocol.errors import GazewardError

PATIENCE_S = 5.0

Ask = Callable[[Any], Any]  # from a message to the body of its answer


class BusError(GazewardError):
    """A bus, or a service on it, does not answer."""


@contextmanager
def open_bus(name: str) -> Iterator[Ask]:
    """Connects to "SYSTEM" or "SESSION"."""
    if sys.platform != "linux":
        raise BusError("it needs Linux")
    try:
        with open_dbus_connection(name) as bus:
            yield lambda message: unwrap_msg(bus.send_and_get_reply(message, timeout=PATIENCE_S))
    # The last three are jeepney's words for a missing or unusable address, and for a refusal.
    except (OSError, DBusErrorResponse, KeyError, RuntimeError, ValueError) as error:
        raise BusError(f"{name.lower()} bus: {error!r}") from error
