"""Opens every socket, so that none is ever open to strangers."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from socket import gethostbyname
from typing import TypeAlias

import zmq

from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.home import BusyError, Home, locked
from gazeward_protocol.keys import Keyring, to_z85
from gazeward_protocol.transport import clock
from gazeward_protocol.transport.access import AccessList, Pairing
from gazeward_protocol.transport.endpoints import THIS_MACHINE, Channel, Ipc, Tcp, private_ipc
from gazeward_protocol.transport.wire import MAX_FRAME_BYTES

Socket: TypeAlias = "zmq.Socket[bytes]"

_OWNER = {"samples": "bridge", "events": "agent", "control": "agent"}
_POLLIN = int(zmq.POLLIN)
_LAST_WORDS_MS = 200  # how long a closing publisher tries to deliver what it has queued
_RECONNECT_MS = 200
_UNACKNOWLEDGED_MS = 10_000  # a machine that vanishes closes no connection, so give up on it
_PORT_FREE_S = 0.05  # ZeroMQ closes a port in its own thread
_ZAP = "inproc://zeromq.zap.01"
LOOK_EVERY_S = 1.0

log = logging.getLogger(__name__)


class Listener:
    """A bound socket that nobody else can take over, and that only those allowed can reach."""

    def __init__(
        self,
        socket: Socket,
        channel: Channel,
        place: Ipc | Tcp,
        lock: ExitStack,
        access_list: AccessList | None,
    ) -> None:
        self.socket = socket
        self._place = place
        self._lock = lock
        self._access_list = access_list
        self._busy = (
            f"Another {_OWNER[channel]} is already running at {place}: stop that one first."
        )
        self._faults = Tally(log)
        self._look_at_s = clock.steady_s() + LOOK_EVERY_S
        self._bound = False
        self._bind()

    def tend(self) -> None:
        """Bind again if the socket's file was deleted or the keys changed. Call this often."""
        if (now_s := clock.steady_s()) < self._look_at_s:
            return
        self._look_at_s = now_s + LOOK_EVERY_S
        try:
            if isinstance(self._place, Ipc):
                self._restore(self._place)
            elif not self._bound:
                self._bind()
            elif self._access_list and self._access_list.is_outdated():
                # ZeroMQ cannot hang up on one peer, so all must show their keys again.
                self.socket.unbind(self.socket.get_string(zmq.LAST_ENDPOINT))
                self._bound, self._look_at_s = False, now_s + _PORT_FREE_S
                log.info("The keys have changed: ending the connections to %s.", self._place)
        except (GazewardError, OSError) as error:
            self._faults.add("unreachable sockets", error)

    def _restore(self, place: Ipc) -> None:
        """A logout or a cleaner of temporary files can delete a socket's path."""
        if not (place.path.exists() and _lock_file(place).exists()):
            self._lock.close()
            private_ipc(place.path)
            self._bind()
            self._faults.add("deleted sockets", f"listening at {place} again")

    def _bind(self) -> None:
        place = self._place
        if isinstance(place, Ipc):
            # ZeroMQ would silently replace whatever is at the path, a live socket included.
            if place.path.exists() and not place.path.is_socket():
                raise GazewardError(f"{place.path} exists and is no socket: choose another path.")
            self._lock.enter_context(locked(_lock_file(place), self._busy))
        if self._access_list:
            self.socket.curve_secretkey = to_z85(self._access_list.secret_key)
        try:
            self.socket.bind(_bindable(place))
        except (zmq.ZMQError, OSError, UnicodeError) as error:
            if isinstance(error, zmq.ZMQError) and error.errno == zmq.EADDRINUSE:
                raise BusyError(f"{self._busy} If there is none, choose a free port.") from error
            raise GazewardError(
                f"Cannot listen at {place} ({error}): give an address of this machine."
            ) from error
        self._bound = True


@contextmanager
def listening(kind: int, channel: Channel, place: Ipc | Tcp, home: Home) -> Iterator[Listener]:
    with ExitStack() as lock, ExitStack() as stack:  # the lock outlasts the socket
        context = zmq.Context()
        stack.callback(context.term)
        socket = stack.enter_context(_socket(context, kind, _LAST_WORDS_MS))
        access_list = None
        if isinstance(place, Tcp):
            access_list = AccessList(channel, Keyring(home))
            _admit_by(access_list, socket, channel)
        yield Listener(socket, channel, place, lock, access_list)


@contextmanager
def dialling(kind: int, place: Ipc | Tcp, home: Home) -> Iterator[Socket]:
    """A socket for `place` that accepts only its pinned key; connect it to `address(place)`."""
    with zmq.Context() as context, _socket(context, kind, linger_ms=0) as socket:
        socket.reconnect_ivl = _RECONNECT_MS
        if isinstance(place, Tcp):
            pair(socket, Pairing.of(place.host, Keyring(home)))
            if place.host not in THIS_MACHINE:  # which cannot vanish; and Wine lacks the option
                socket.tcp_maxrt = _UNACKNOWLEDGED_MS
        yield socket


def has_input(socket: Socket) -> bool:
    """Whether a message is waiting. It is quicker than `socket.poll`, which builds a poller."""
    return bool(int(socket.get(zmq.EVENTS)) & _POLLIN)


def pair(socket: Socket, pairing: Pairing) -> None:
    """Set the keys of the next connection."""
    socket.curve_serverkey = to_z85(pairing.its_key)
    socket.curve_secretkey = secret = to_z85(pairing.our_secret)
    socket.curve_publickey = zmq.curve_public(secret)


def address(place: Ipc | Tcp) -> str:
    if isinstance(place, Tcp) and place.host in THIS_MACHINE:
        return str(Tcp("127.0.0.1", place.port))
    return str(place)


def _lock_file(place: Ipc) -> Path:
    return place.path.with_name(f"{place.path.name}.lock")


def _bindable(place: Ipc | Tcp) -> str:
    return str(Tcp(gethostbyname(place.host), place.port) if isinstance(place, Tcp) else place)


def _socket(context: zmq.Context[Socket], kind: int, linger_ms: int) -> Socket:
    socket = context.socket(kind)
    socket.linger = linger_ms
    socket.maxmsgsize = MAX_FRAME_BYTES
    return socket


def _admit_by(access_list: AccessList, socket: Socket, channel: Channel) -> None:
    """Check each peer's key in a thread. pyzmq's own authenticator fails on Windows."""
    socket.curve_server = True
    socket.zap_domain = channel.encode()
    socket.zap_enforce_domain = 1  # without an answer admit nobody, rather than everybody
    requests = _socket(socket.context, zmq.REP, linger_ms=0)
    requests.bind(_ZAP)
    answering = access_list, requests
    threading.Thread(target=_answer, args=answering, name="gazeward-door", daemon=True).start()


def _answer(access_list: AccessList, requests: Socket) -> None:
    """Speaks the ZeroMQ Authentication Protocol, as in its RFC 27."""
    faults = Tally(log)
    with requests, suppress(zmq.ContextTerminated):
        while True:
            version, number, _, _, _, mechanism, *keys = requests.recv_multipart()
            is_admitted = False
            try:
                is_admitted = mechanism == b"CURVE" and access_list.admits(keys[0].hex())
            except Exception as error:  # or one fault would shut everybody out for good
                faults.add("failed admissions", repr(error))
            status = b"200" if is_admitted else b"400"
            requests.send_multipart([version, number, status, b"", b"", b""])
