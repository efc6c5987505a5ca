"""Readiness and watchdog messages, as sd_notify(3) defines them. Silent outside systemd."""

import math
import os
import socket
from contextlib import suppress


class SystemdNotifier:
    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        limit_us = int(os.environ.get("WATCHDOG_USEC", "0"))
        self._every_s = limit_us / 4e6
        self._due_s = -math.inf if limit_us else math.inf

    def tell(self, message: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.setblocking(False)
                channel.sendto(message.encode(), self._address)

    def keep_alive(self, now_s: float) -> None:
        """Called from the main loop, so that a hung loop gets the agent restarted."""
        if now_s >= self._due_s:
            self._due_s = now_s + self._every_s
            self.tell("WATCHDOG=1")
