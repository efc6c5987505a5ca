"""Keeps a subscribing socket connected, and knows whether it is."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import zmq

from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.home import Home
from gazeward_protocol.keys import Keyring
from gazeward_protocol.transport import clock
from gazeward_protocol.transport.access import Pairing
from gazeward_protocol.transport.endpoints import Ipc, Tcp
from gazeward_protocol.transport.sockets import LOOK_EVERY_S, Socket, address, pair

_WATCHED = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED
_REDIAL_AFTER_S = 0.3


class Connection:
    """Dials again where libzmq gives up for good: after an oversize frame or a refused key."""

    def __init__(
        self, socket: Socket, monitor: Socket, place: Ipc | Tcp, home: Home, tally: Tally
    ) -> None:
        self.monitor = monitor
        self.up: bool | None = None  # None until the first attempt has ended
        self.redial_at_s = math.inf
        self._socket = socket
        self._place = place
        self._address = address(place)
        self._home = home
        self._tally = tally
        self._look_at_s = -math.inf
        self._pairing = self._current_pairing()
        self._dialled = False
        self._dial()

    @property
    def is_retrying(self) -> bool:
        """Whether nobody answers, and libzmq keeps trying by itself."""
        return self.up is False and self.redial_at_s == math.inf

    def follow(self) -> None:
        """Take in one report from the monitor, which must have one."""
        # pyzmq's own parser would import asyncio, and with it TLS, into every subscriber.
        event = int.from_bytes(self.monitor.recv_multipart()[0][:2], sys.byteorder)
        hung_up = event == zmq.EVENT_DISCONNECTED
        if hung_up and not self.up and isinstance(self._place, Tcp):
            detail = f"{self._address} hung up; compare `gazeward keys` on both machines"
            self._tally.add("refused connections", detail)
        self.up = event == zmq.EVENT_HANDSHAKE_SUCCEEDED
        # If libzmq means to try again, its report of that comes next and cancels this.
        self.redial_at_s = clock.steady_s() + _REDIAL_AFTER_S if hung_up else math.inf

    def redial(self) -> None:
        self._tally.add("broken connections", "a bad handshake or an oversize frame; reconnecting")
        self._dial()

    def follow_keyring(self) -> None:
        """Hang up on a publisher that was forgotten here, and dial again when a key changes."""
        if (now_s := clock.steady_s()) >= self._look_at_s:
            self._look_at_s = now_s + LOOK_EVERY_S
            if (pairing := self._current_pairing()) != self._pairing:
                self._pairing, self.up = pairing, False
                self._dial()

    def _current_pairing(self) -> Pairing | None:
        if isinstance(self._place, Tcp):
            try:
                return Pairing.of(self._place.host, Keyring(self._home))
            except (GazewardError, OSError) as error:
                self._tally.add("missing keys", error)
        return None

    def _dial(self) -> None:
        self.redial_at_s = math.inf
        if self._dialled:
            self._socket.disconnect(self._address)
        if self._pairing:
            pair(self._socket, self._pairing)
        self._dialled = bool(self._pairing) or isinstance(self._place, Ipc)
        if self._dialled:
            self._socket.connect(self._address)


@contextmanager
def open_connection(
    socket: Socket, place: Ipc | Tcp, home: Home, tally: Tally
) -> Iterator[Connection]:
    with socket.context.socket(zmq.PAIR) as monitor:
        monitor.rcvhwm = 0  # a full monitor would block libzmq's own thread
        socket.monitor("inproc://monitor", _WATCHED)
        monitor.connect("inproc://monitor")
        try:
            yield Connection(socket, monitor, place, home, tally)
        finally:
            socket.disable_monitor()
