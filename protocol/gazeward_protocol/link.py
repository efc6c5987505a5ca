"""Keeps a subscribing socket connected, and knows whether it is."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager

import zmq
from zmq.utils.monitor import parse_monitor_message

from gazeward_protocol import clock
from gazeward_protocol.sockets import Socket
from gazeward_protocol.tally import Tally

_WATCHED = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED
_REDIAL_AFTER_S = 0.3


class Link:
    """After an oversize frame or a refused key, libzmq hangs up for good. So this dials again."""

    def __init__(self, socket: Socket, monitor: Socket, address: str, tally: Tally) -> None:
        self.monitor = monitor
        self.up: bool | None = None  # None until the first attempt has ended
        self.redial_at_s = math.inf
        self._socket = socket
        self._address = address
        self._tally = tally
        socket.connect(address)

    def follow(self) -> None:
        """Take in one report from the monitor, which must have one."""
        event = parse_monitor_message(self.monitor.recv_multipart())["event"]
        hung_up = event == zmq.EVENT_DISCONNECTED
        if hung_up and not self.up and self._address.startswith("tcp"):
            detail = f"{self._address} hung up; compare `gazeward keys` on both machines"
            self._tally.add("refused connections", detail)
        self.up = event == zmq.EVENT_HANDSHAKE_SUCCEEDED
        # If libzmq means to try again, its report of that comes next and cancels this.
        self.redial_at_s = clock.steady_s() + _REDIAL_AFTER_S if hung_up else math.inf

    def redial(self) -> None:
        self.redial_at_s = math.inf
        self._tally.add("broken connections", "a bad handshake or an oversize frame; reconnecting")
        self._socket.disconnect(self._address)
        self._socket.connect(self._address)


@contextmanager
def open_link(socket: Socket, address: str, tally: Tally) -> Iterator[Link]:
    with socket.context.socket(zmq.PAIR) as monitor:
        monitor.rcvhwm = 0  # a full monitor would block libzmq's own thread
        socket.monitor("inproc://monitor", _WATCHED)
        monitor.connect("inproc://monitor")
        try:
            yield Link(socket, monitor, address, tally)
        finally:
            socket.disable_monitor()
